package io.riffle.topology.streams;

import io.riffle.kafka.WholeFetches;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.KafkaClientSupplier;

/** Kafka's own clients for Streams, but that the main consumer's polls come {@linkplain Folding folded}. */
public final class FoldingClients implements KafkaClientSupplier {
    private final Map<TopicPartition, Long> resumedAt;

    /** Takes a live map of the offset up to which each bucket had read its inputs when it started. */
    public FoldingClients(Map<TopicPartition, Long> resumedAt) {
        this.resumedAt = resumedAt;
    }

    @Override
    public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
        KafkaConsumer<byte[], byte[]> consumer =
                new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
                    @Override
                    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
                        try {
                            return Folding.fold(
                                    super.poll(timeout),
                                    partition -> currentLag(partition).orElse(0) > 0);
                        } catch (OffsetOutOfRangeException e) {
                            // The group's offset can lie before the bucket's own, and then nothing unread need be gone.
                            e.offsetOutOfRangePartitions().forEach((partition, offset) -> {
                                long read = resumedAt.getOrDefault(partition, offset);
                                if (read <= offset) {
                                    throw e;
                                }
                                seek(partition, read);
                            });
                            return ConsumerRecords.empty();
                        }
                    }
                };
        WholeFetches.install(consumer);
        return consumer;
    }

    /**
     * A task is restored only after a poll, and a request for its offsets queues behind the fetch before it. So this
     * consumer waits no longer than it lets the broker.
     */
    @Override
    public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> config) {
        Duration wait =
                Duration.ofMillis(Long.parseLong(String.valueOf(config.get(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG))));
        return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
            @Override
            public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
                return super.poll(timeout.compareTo(wait) < 0 ? timeout : wait);
            }
        };
    }

    @Override
    public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> config) {
        throw new UnsupportedOperationException("a view has no global store");
    }

    @Override
    public Producer<byte[], byte[]> getProducer(Map<String, Object> config) {
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    @Override
    public Admin getAdmin(Map<String, Object> config) {
        return Admin.create(config);
    }
}
