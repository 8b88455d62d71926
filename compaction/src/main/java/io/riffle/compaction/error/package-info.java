/** Why work on a table failed, in terms that can be counted and acted on. */
@NullMarked
package io.riffle.compaction.error;

import org.jspecify.annotations.NullMarked;
