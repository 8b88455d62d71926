/** Finds the offsets at which a source's transactions are whole. */
@NullMarked
package io.riffle.topology.transaction;

import org.jspecify.annotations.NullMarked;
