package io.riffle.topology.streams;

import io.riffle.core.time.Time;
import io.riffle.topology.pool.Task;
import java.time.Duration;
import java.util.HashMap;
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
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.KafkaClientSupplier;

/**
 * Kafka's own clients for Streams, but that the main consumer's polls come {@linkplain Folding folded}, and end when a task
 * is due. That task then gets an empty fold. Streams fences a zombie through its offset commit, and so only if it has
 * consumed a record: this way a task never works without having done so.
 */
final class FoldingClients implements KafkaClientSupplier {
    private final Supplier<Map<Integer, Task>> tasksOfThread;
    private final Time time;

    FoldingClients(Supplier<Map<Integer, Task>> tasksOfThread, Time time) {
        this.tasksOfThread = tasksOfThread;
        this.time = time;
    }

    @Override
    public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
        return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
            @Override
            public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
                long due = runnable().values().stream()
                        .mapToLong(Task::dueAtMillis)
                        .min()
                        .orElse(Time.NEVER);
                long wait = Math.max(0, Math.min(timeout.toMillis(), due - time.millis()));
                ConsumerRecords<byte[], byte[]> records = super.poll(Duration.ofMillis(wait));
                Map<TopicPartition, Long> positions = new HashMap<>();
                runnable().forEach((partition, task) -> {
                    if (task.dueAtMillis() <= time.millis()) {
                        positions.put(partition, task.exchangeOffset());
                    }
                });
                return Folding.fold(records, positions);
            }

            /** The tasks that have no fold waiting. */
            private Map<TopicPartition, Task> runnable() {
                Map<TopicPartition, Task> runnable = new HashMap<>();
                Set<TopicPartition> paused = paused();
                for (TopicPartition partition : assignment()) {
                    Task task = tasksOfThread.get().get(partition.partition());
                    if (task != null && !paused.contains(partition)) {
                        runnable.put(partition, task);
                    }
                }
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
                super.commitTransaction();
                if (!StreamsHost.STORES_HAVE_TRANSACTIONS) {
                    tasksOfThread.get().values().forEach(Task::committed);
                }
            }
        };
    }

    @Override
    public Admin getAdmin(Map<String, Object> config) {
        return Admin.create(config);
    }
}
