/** Copies buckets into a new generation of a pool: to resize it, and to bring in what the first release stored. */
@NullMarked
package io.riffle.topology.move;

import org.jspecify.annotations.NullMarked;
