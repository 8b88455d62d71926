package io.riffle.core.plan;

/** How a topic's messages seem to be written. An envelope that they do not show is {@link Table.Envelope#APPEND}. */
public record TopicLook(Reading.Format format, Table.Envelope envelope) {}
