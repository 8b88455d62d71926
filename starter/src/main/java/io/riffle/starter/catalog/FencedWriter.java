package io.riffle.starter.catalog;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.topology.streams.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * The one writer of a topic, across all instances. A change is worked out from what the topic holds and written in a
 * transaction. Taking over the transactional id fences the writer before, so a commit proves that nobody else has
 * written since this one caught up.
 */
public final class FencedWriter implements AutoCloseable {
    private static final int ATTEMPTS = 5;

    private final Cluster cluster;
    private final String topic;
    private final Runnable catchUp;
    private @Nullable KafkaProducer<byte[], byte[]> producer;
    private boolean closed;

    /** Takes what brings the caller's knowledge of the topic up to its end. */
    public FencedWriter(Cluster cluster, String topic, Runnable catchUp) {
        this.cluster = cluster;
        this.topic = topic;
        this.catchUp = catchUp;
    }

    /** Runs work that may {@link #commit}, alone and caught up, and again if another instance got in between. */
    public synchronized <T> T exclusively(Supplier<T> work) {
        for (int attempt = 1; ; attempt++) {
            takeOver();
            try {
                return work.get();
            } catch (SqlException e) {
                if (e.state() != SqlState.SERIALIZATION_FAILURE || attempt == ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    private void takeOver() {
        if (closed) {
            throw SqlState.UNDEFINED_TABLE.error("the table was dropped, or the server is stopping");
        }
        if (producer == null) {
            producer = cluster.transactionalProducer(topic);
            try {
                catchUp.run();
            } catch (RuntimeException e) {
                discard();
                throw e;
            }
        }
    }

    /** Writes all the records or none, and returns for each of their partitions the offset after the last. */
    public synchronized Map<Integer, Long> commit(List<ProducerRecord<byte[], byte[]>> records) {
        KafkaProducer<byte[], byte[]> writer = requireNonNull(producer);
        Map<Integer, Long> ends = new ConcurrentHashMap<>();
        boolean committing = false;
        try {
            writer.beginTransaction();
            for (ProducerRecord<byte[], byte[]> record : records) {
                writer.send(
                        record, (written, error) -> ends.merge(written.partition(), written.offset() + 1, Math::max));
            }
            writer.flush();
            committing = true;
            writer.commitTransaction();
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
