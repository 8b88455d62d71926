/** The engine on a cluster in memory. */
@NullMarked
package io.riffle.engine.memory;

import org.jspecify.annotations.NullMarked;
