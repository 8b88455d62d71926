/** The same workloads on Riffle and on its peers. */
@NullMarked
package io.riffle.bench.speed;

import org.jspecify.annotations.NullMarked;
