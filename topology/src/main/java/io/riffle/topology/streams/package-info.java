/** Runs a pool as a Kafka Streams application. */
@NullMarked
package io.riffle.topology.streams;

import org.jspecify.annotations.NullMarked;
