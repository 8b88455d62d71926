/** Views on one clock, in the tasks of one application. Nothing here knows what runs the tasks. */
@NullMarked
package io.riffle.topology.pool;

import org.jspecify.annotations.NullMarked;
