/** Iceberg tables as the targets of sinks, and the compaction worker that looks after them. */
@NullMarked
package io.riffle.app.lake;

import org.jspecify.annotations.NullMarked;
