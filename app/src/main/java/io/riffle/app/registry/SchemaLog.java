package io.riffle.app.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.PlanJson;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.CompactedTopic;
import io.riffle.kafka.FencedWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The compacted topic that holds the registry. It is made and read when it is first needed, and read on only when somebody
 * asks, so an unused registry costs nothing. Changes go through a {@link FencedWriter}, which keeps ids unique across instances.
 */
final class SchemaLog implements AutoCloseable {
    private static final int FORMAT = 1;
    private static final Duration CATCH_UP_TIMEOUT = Duration.ofSeconds(4);

    /**
     * A message: a version of a subject, or else that subject's level.
     *
     * @param version of this format
     */
    record Change(
            int version,
            String subject,
            @Nullable Version schema,
            @Nullable Compatibility level) {
        static Change of(Version version) {
            return new Change(FORMAT, version.subject(), version, null);
        }

        static Change ofLevel(String subject, @Nullable Compatibility level) {
            return new Change(FORMAT, subject, null, level);
        }

        byte[] key() {
            return ((schema == null ? "level" : schema.number()) + " " + subject).getBytes(UTF_8);
        }
    }

    private final Cluster cluster;
    private final TopicPartition partition;
    private final FencedWriter writer;
    private final Subjects subjects = new Subjects();
    private @Nullable KafkaConsumer<byte[], byte[]> consumer;
    private long position;

    SchemaLog(Cluster cluster, String topic) {
        this.cluster = cluster;
        this.partition = new TopicPartition(topic, 0);
        this.writer = new FencedWriter(cluster, topic, this::current);
    }

    /** What has been read so far. */
    Subjects known() {
        return subjects;
    }

    /** With all that any instance has written before this call. */
    Subjects current() {
        open();
        readTo(cluster.endOffsets(partition.topic(), 1).get(0));
        return subjects;
    }

    /** Runs work that may {@link #commit}, and during which nobody else changes the registry. */
    <T> T exclusively(Supplier<T> work) {
        open();
        return writer.exclusively(() -> {
            current();
            return work.get();
        });
    }

    void commit(List<Change> changes) {
        readTo(writer.commit(changes.stream()
                        .map(change -> new ProducerRecord<>(partition.topic(), 0, change.key(), PlanJson.write(change)))
                        .toList())
                .getOrDefault(0, 0L));
    }

    private synchronized KafkaConsumer<byte[], byte[]> open() {
        if (consumer == null) {
            consumer = CompactedTopic.open(cluster, partition.topic());
        }
        return consumer;
    }

    private synchronized void readTo(long end) {
        Instant deadline = Instant.now().plus(CATCH_UP_TIMEOUT);
        try {
            while (position < end) {
                if (Instant.now().isAfter(deadline)) {
                    throw SqlState.CANNOT_CONNECT_NOW.error(
                            "waiting for the Schema Registry: cannot read topic %s to its end", partition.topic());
                }
                ConsumerRecords<byte[], byte[]> records = open().poll(Duration.ofMillis(200));
                records.forEach(record -> apply(PlanJson.read(record.value(), Change.class, FORMAT)));
                records.nextOffsets().values().forEach(next -> position = next.offset());
            }
        } catch (KafkaException e) {
            throw Cluster.failure(e);
        } finally {
            if (position < end) {
                // A message that could not be applied must not be passed over by the next call.
                open().seek(partition, position);
            }
        }
    }

    private void apply(Change change) {
        if (change.schema() == null) {
            subjects.setLevel(change.subject(), change.level());
        } else {
            subjects.put(change.schema());
        }
    }

    @Override
    public void close() {
        writer.close();
        synchronized (this) {
            if (consumer != null) {
                consumer.close(CloseOptions.timeout(Duration.ZERO));
            }
        }
    }
}
