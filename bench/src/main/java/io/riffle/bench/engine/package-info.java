/** Benchmarks of the engine. Each checks its result before it reports a figure. */
@NullMarked
package io.riffle.bench.engine;

import org.jspecify.annotations.NullMarked;
