package io.riffle.kafka;

import java.util.Map;

/** The one writer that has a transactional id. Once it has failed it is of no more use. */
public interface Transactions extends AutoCloseable {
    /**
     * Writes all the messages or none, and returns for each of their partitions the offset after the last. It fails with
     * {@link SqlState#SERIALIZATION_FAILURE} if another writer has taken the id.
     */
    Map<Partition, Long> commit(Iterable<Outgoing> messages);

    @Override
    void close();
}
