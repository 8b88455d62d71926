/** How buckets agree on epochs: ticks, seals and the messages that carry them. Nothing here knows Kafka, so the whole protocol also runs in memory. */
@NullMarked
package io.riffle.topology.epoch;

import org.jspecify.annotations.NullMarked;
