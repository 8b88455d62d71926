/** Runs a plan once, for a one-off query. */
@NullMarked
package io.riffle.topology.local;

import org.jspecify.annotations.NullMarked;
