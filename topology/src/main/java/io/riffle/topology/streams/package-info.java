/** A view as a Kafka Streams application: one task for each bucket, exactly once. */
@NullMarked
package io.riffle.topology.streams;

import org.jspecify.annotations.NullMarked;
