/** Stands in for Kafka Streams, over a cluster in memory. */
@NullMarked
package io.riffle.topology.memory;

import org.jspecify.annotations.NullMarked;
