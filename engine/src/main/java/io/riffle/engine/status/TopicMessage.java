package io.riffle.engine.status;

import io.riffle.serdes.Messages;

/** A message of a user's topic, and the partition in which it lies. */
public record TopicMessage(int partition, Messages.Plain message) {}
