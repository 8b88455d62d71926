package io.riffle.kafka;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TopicAuthorizationException;

/** Transactions of one of Kafka's producers. */
record ProducerTransactions(KafkaProducer<byte[], byte[]> producer) implements Transactions {
    private static final int MAX_UNSENT_BYTES = 8 << 20;

    @Override
    public Map<Partition, Long> commit(Iterable<Outgoing> messages) {
        Map<Partition, Long> ends = new ConcurrentHashMap<>();
        boolean committing = false;
        long unsent = 0;
        try {
            producer.beginTransaction();
            for (Outgoing message : messages) {
                producer.send(
                        KafkaCluster.record(message),
                        (written, error) -> ends.merge(message.partition(), written.offset() + 1, Math::max));
                byte[] value = message.value();
                unsent += value == null ? 0 : value.length;
                if (unsent > MAX_UNSENT_BYTES) {
                    producer.flush();
                    unsent = 0;
                }
            }
            producer.flush();
            committing = true;
            producer.commitTransaction();
            return ends;
        } catch (KafkaException e) {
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
                        "Riffle's topics must take messages of Kafka's default size, 1 MB; raise their max.message.bytes");
            }
            if (cause instanceof TopicAuthorizationException || cause instanceof InvalidTimestampException) {
                return Requests.writeFailure(cause);
            }
        }
        return committing
                ? SqlState.STATEMENT_COMPLETION_UNKNOWN.error(
                        "Kafka did not confirm the commit, so the statement may or may not have taken effect: %s",
                        error.toString())
                : Requests.failure(error);
    }

    @Override
    public void close() {
        producer.close(Duration.ofSeconds(1));
    }
}
