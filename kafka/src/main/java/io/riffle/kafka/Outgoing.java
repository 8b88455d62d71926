package io.riffle.kafka;

import io.riffle.serdes.Labels;
import org.jspecify.annotations.Nullable;

/** A message to be written. */
public record Outgoing(Partition partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels) {
    public Outgoing(Partition partition, byte @Nullable [] key, byte @Nullable [] value) {
        this(partition, key, value, Labels.NONE);
    }
}
