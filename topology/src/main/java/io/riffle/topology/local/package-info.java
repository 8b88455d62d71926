/** A plan run in memory on the calling thread, by the same buckets and operators: for one-off queries, and for tests with no broker. */
@NullMarked
package io.riffle.topology.local;

import org.jspecify.annotations.NullMarked;
