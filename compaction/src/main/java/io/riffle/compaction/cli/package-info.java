/** The {@code riffle compact} command. */
@NullMarked
package io.riffle.compaction.cli;

import org.jspecify.annotations.NullMarked;
