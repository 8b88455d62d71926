/** Reading a view from other threads: all its buckets at one committed epoch. */
@NullMarked
package io.riffle.topology.read;

import org.jspecify.annotations.NullMarked;
