/** Measures the compaction worker and the sink's writer, and drives them for the checks with outside readers. */
@NullMarked
package io.riffle.bench.lake;

import org.jspecify.annotations.NullMarked;
