package io.riffle.topology.streams;

import io.riffle.core.time.Time;
import io.riffle.topology.pool.Crew;
import io.riffle.topology.pool.Task;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.KafkaClientSupplier;

/** Kafka's own clients for Streams, but that the main consumer's polls come {@linkplain CrewThread#fold folded}, and end when a task is due. */
final class FoldingClients implements KafkaClientSupplier {
    private final Supplier<CrewThread> thread;
    private final Time time;

    FoldingClients(Supplier<CrewThread> thread, Time time) {
        this.thread = thread;
        this.time = time;
    }

    @Override
    public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
        return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
            @Override
            public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
                long due = thread.get().dueAtMillis(runnable());
                long wait = Math.max(0, Math.min(timeout.toMillis(), due - time.millis()));
                ConsumerRecords<byte[], byte[]> records = super.poll(Duration.ofMillis(wait));
                Set<TopicPartition> runnable = runnable();
                return records.nextOffsets().isEmpty() && thread.get().dueAtMillis(runnable) > time.millis()
                        ? records
                        : thread.get().fold(records, runnable);
            }

            private Set<TopicPartition> runnable() {
                Set<TopicPartition> runnable = new HashSet<>(assignment());
                runnable.removeAll(paused());
                return runnable;
            }
        };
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
        throw new UnsupportedOperationException("a pool has no global store");
    }

    /** A store with no transactions hears of no commit. But a thread has one producer, whose commit is that of all its tasks. */
    @Override
    public Producer<byte[], byte[]> getProducer(Map<String, Object> config) {
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer()) {
            @Override
            public void commitTransaction() {
                Crew crew = thread.get().crew();
                if (!crew.isWhole()) {
                    // Streams then drops all that the thread's tasks have not committed, and joins its group again.
                    throw new ProducerFencedException("some tasks have not written their part of the transaction");
                }
                super.commitTransaction();
                if (!StreamsHost.STORES_HAVE_TRANSACTIONS) {
                    crew.tasks().values().forEach(Task::committed);
                }
            }
        };
    }

    @Override
    public Admin getAdmin(Map<String, Object> config) {
        return Admin.create(config);
    }
}
