/** Time, waiting and background work, behind an interface so that a simulation can stand in for them. */
@NullMarked
package io.riffle.core.time;

import org.jspecify.annotations.NullMarked;
