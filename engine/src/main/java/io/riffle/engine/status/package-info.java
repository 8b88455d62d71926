/** What is told of plans that run: their state and lag, what their operators have done, and their errors. */
@NullMarked
package io.riffle.engine.status;

import org.jspecify.annotations.NullMarked;
