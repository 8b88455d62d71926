package io.riffle.kafka;

import org.jspecify.annotations.Nullable;

/** A message to be written. */
public record Outgoing(Partition partition, byte @Nullable [] key, byte @Nullable [] value) {}
