/** Sinks: what keeps a table elsewhere equal to a view. How such a table is written is left to a {@link io.riffle.engine.sink.SinkTargets} bean. */
@NullMarked
package io.riffle.engine.sink;

import org.jspecify.annotations.NullMarked;
