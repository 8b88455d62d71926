package io.riffle.kafka;

import io.riffle.serdes.Labels;
import org.jspecify.annotations.Nullable;

/** The one writer that has a transactional id, for very many messages to one topic. Not for use by several threads. */
public interface TopicWriter extends AutoCloseable {
    /** Starts a transaction, in which the topic has so many partitions. */
    void begin(int partitions);

    /** A message with no partition goes where Kafka's producer would put it. */
    void send(@Nullable Integer partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels);

    /** Takes one of the few messages for other topics. */
    void sendElsewhere(Outgoing message);

    void commit();

    /** Aborts an open transaction, which would else hold up the topic's consumers. */
    @Override
    void close();
}
