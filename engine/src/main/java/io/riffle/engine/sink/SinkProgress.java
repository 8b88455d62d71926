package io.riffle.engine.sink;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.PlanJson;
import io.riffle.kafka.Cluster;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * How far a Kafka sink has got. It is the last message of the sink's own topic, written in the same transaction as the
 * messages that it counts.
 *
 * @param epoch the last whose messages are all written, or 0
 * @param begun an epoch too large for one transaction that is partly written, or 0
 * @param written how many of its messages are
 */
public record SinkProgress(int version, long epoch, long begun, long written) {
    public static final int VERSION = 1;
    static final SinkProgress NONE = at(0);

    private static final byte[] KEY = {0};
    private static final int TAIL = 64;

    static SinkProgress at(long epoch) {
        return new SinkProgress(VERSION, epoch, 0, 0);
    }

    /** Records that a new sink has written nothing, so that a topic with no progress in it is known to have lost that. */
    static void begin(Cluster cluster, String topic) {
        try (KafkaProducer<byte[], byte[]> producer = cluster.producer()) {
            Cluster.get(producer.send(NONE.asMessage(topic)));
        }
    }

    ProducerRecord<byte[], byte[]> asMessage(String topic) {
        return new ProducerRecord<>(topic, 0, KEY, PlanJson.write(this));
    }

    /** The topic must have no open transaction. */
    static Optional<SinkProgress> read(Cluster cluster, String topic) {
        long start = cluster.startOffsets(topic, 1).get(0);
        long end = cluster.endOffsets(topic, 1).get(0);
        return last(cluster, topic, Math.max(start, end - TAIL), end).or(() -> last(cluster, topic, start, end));
    }

    private static Optional<SinkProgress> last(Cluster cluster, String topic, long from, long end) {
        if (from >= end) {
            return Optional.empty();
        }
        TopicPartition partition = new TopicPartition(topic, 0);
        Instant deadline = Instant.now().plusSeconds(30);
        KafkaConsumer<byte[], byte[]> consumer = cluster.consumer();
        try {
            consumer.assign(List.of(partition));
            consumer.seek(partition, from);
            byte[] last = null;
            while (consumer.position(partition) < end) {
                if (Instant.now().isAfter(deadline)) {
                    throw SqlState.CANNOT_CONNECT_NOW.error("cannot read topic %s to its end", topic);
                }
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(100))) {
                    last = record.value();
                }
            }
            return Optional.ofNullable(last).map(json -> PlanJson.read(json, SinkProgress.class, VERSION));
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }
}
