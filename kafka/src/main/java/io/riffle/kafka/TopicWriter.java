package io.riffle.kafka;

import io.riffle.serdes.Labels;
import org.jspecify.annotations.Nullable;

/** The one writer that has a transactional id, for very many messages to one topic. Not for use by several threads. */
public interface TopicWriter extends AutoCloseable {
    /** Messages that are sent together. Another thread than the writer's may add and pack them. */
    interface Bundle {
        /** A message with no partition goes where Kafka's producer would put it. */
        void add(@Nullable Integer partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels);

        /** Does now the work that would else be left to {@link #send}. */
        default void pack() {}

        /** Puts the messages into the open transaction, after those of the bundles that were sent before. */
        void send();
    }

    /** Takes how many partitions the topic has. */
    Bundle bundle(int partitions);

    /** Starts a transaction. */
    void begin();

    /** Takes one of the few messages for other topics. */
    void sendElsewhere(Outgoing message);

    void commit();

    /** Aborts an open transaction, which would else hold up the topic's consumers. */
    @Override
    void close();
}
