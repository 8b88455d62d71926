package io.riffle.kafka;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * The one writer of a topic, across all instances. A change is worked out from what the topic holds and written in a
 * transaction. Taking over the transactional id fences the writer before, so a commit proves that nobody else has
 * written since this one caught up. Work that commits nothing has no such proof, and the topic's end is checked instead.
 */
public final class FencedWriter implements AutoCloseable {
    private static final int ATTEMPTS = 10;
    private static final int MAX_UNSENT_BYTES = 8 << 20;
    private static final long BACKOFF_NANOS = Duration.ofMillis(50).toNanos();

    private final Cluster cluster;
    private final String topic;
    private final Runnable catchUp;
    private @Nullable KafkaProducer<byte[], byte[]> producer;
    private Map<String, Object> settings;
    private boolean closed;
    private long commits;

    /** For each partition, its end if nobody else has written since this writer took over. */
    private long[] knownEnds = {};

    /** Takes what brings the caller's knowledge of the topic up to its end. */
    public FencedWriter(Cluster cluster, String topic, Runnable catchUp) {
        this(cluster, topic, catchUp, Map.of());
    }

    public FencedWriter(Cluster cluster, String topic, Runnable catchUp, Map<String, Object> settings) {
        this.cluster = cluster;
        this.topic = topic;
        this.catchUp = catchUp;
        this.settings = settings;
    }

    /** Runs work that may {@link #commit}, alone and caught up, and again if another instance got in between. */
    public synchronized <T> T exclusively(Supplier<T> work) {
        for (int attempt = 1; ; attempt++) {
            boolean justCaughtUp = producer == null;
            takeOver();
            long before = commits;
            try {
                T result = work.get();
                if (justCaughtUp || commits != before || isCurrent()) {
                    return result;
                }
            } catch (SqlException e) {
                boolean overtaken = e.state() == SqlState.SERIALIZATION_FAILURE
                        || (!justCaughtUp && commits == before && producer != null && !isCurrent());
                if (!overtaken || attempt >= ATTEMPTS) {
                    throw e;
                }
                // Two instances that try again at once would only fence each other again.
                LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(attempt * BACKOFF_NANOS));
            }
            discard();
        }
    }

    /** The same, for work whose transaction may take longer than usual. It catches up before and after. */
    public synchronized <T> T exclusively(Duration transactionTimeout, Supplier<T> work) {
        Map<String, Object> usual = settings;
        settings = new HashMap<>(usual);
        settings.put(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, (int) transactionTimeout.toMillis());
        discard();
        try {
            return exclusively(work);
        } finally {
            settings = usual;
            discard();
        }
    }

    private boolean isCurrent() {
        List<Long> ends = cluster.endOffsets(topic, knownEnds.length);
        return IntStream.range(0, knownEnds.length).allMatch(partition -> ends.get(partition) <= knownEnds[partition]);
    }

    /** Ends a transaction that a writer before this one left open, which would hold up all who read the topic. */
    public synchronized void endAbandoned() {
        if (producer == null && !closed) {
            cluster.abortTransaction(topic);
        }
    }

    private void takeOver() {
        if (closed) {
            throw SqlState.UNDEFINED_TABLE.error("the table was dropped, or the server is stopping");
        }
        if (producer == null) {
            // A producer would have the broker make a missing topic, empty and with a retention.
            int partitions = cluster.partitionCount(topic)
                    .orElseThrow(() -> SqlState.CANNOT_CONNECT_NOW.error("topic \"%s\" does not exist", topic));
            producer = cluster.transactionalProducer(topic, settings);
            try {
                knownEnds = cluster.endOffsets(topic, partitions).stream()
                        .mapToLong(Long::longValue)
                        .toArray();
                catchUp.run();
            } catch (RuntimeException e) {
                discard();
                throw e;
            }
        }
    }

    /** Writes all the records or none, and returns for each of their partitions the offset after the last. */
    public synchronized Map<Integer, Long> commit(Iterable<ProducerRecord<byte[], byte[]>> records) {
        KafkaProducer<byte[], byte[]> writer = requireNonNull(producer);
        Map<Integer, Long> ends = new ConcurrentHashMap<>();
        boolean committing = false;
        long unsent = 0;
        try {
            writer.beginTransaction();
            for (ProducerRecord<byte[], byte[]> record : records) {
                writer.send(
                        record, (written, error) -> ends.merge(written.partition(), written.offset() + 1, Math::max));
                unsent += record.value() == null ? 0 : record.value().length;
                if (unsent > MAX_UNSENT_BYTES) {
                    writer.flush();
                    unsent = 0;
                }
            }
            writer.flush();
            committing = true;
            writer.commitTransaction();
            commits++;
            // The transaction's marker takes an offset too.
            ends.forEach((partition, end) -> knownEnds[partition] = end + 1);
            return ends;
        } catch (KafkaException e) {
            discard();
            throw explain(e, committing);
        }
    }

    private static SqlException explain(KafkaException error, boolean committing) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof ProducerFencedException
                    || cause instanceof InvalidProducerEpochException
                    || cause instanceof InvalidTxnStateException
                    || cause instanceof InvalidPidMappingException) {
                return SqlState.SERIALIZATION_FAILURE.error("another instance is writing too; nothing was changed");
            }
            if (cause instanceof RecordTooLargeException) {
                return SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                        "a row or definition is larger than %s MB", Cluster.MAX_MESSAGE_BYTES >> 20);
            }
        }
        return committing
                ? SqlState.STATEMENT_COMPLETION_UNKNOWN.error(
                        "Kafka did not confirm the commit, so the statement may or may not have taken effect: %s",
                        error.toString())
                : Cluster.failure(error);
    }

    private void discard() {
        if (producer != null) {
            producer.close(Duration.ofSeconds(1));
            producer = null;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        discard();
    }
}
