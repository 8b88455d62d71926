package io.riffle.topology.streams;

import static java.util.Objects.requireNonNull;

import io.riffle.kafka.Cluster;
import io.riffle.kafka.KafkaCluster;
import io.riffle.kafka.Partition;
import io.riffle.state.streams.EntryStore;
import io.riffle.topology.pool.Pool;
import io.riffle.topology.pool.PoolSpec;
import io.riffle.topology.pool.Task;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Task} as one of Streams'. Its output is envelopes for the exchange topic, keyed by their destination. */
final class TaskProcessor implements Processor<byte[], byte[], Integer, byte[]> {
    private final Pool pool;
    private final KafkaCluster cluster;
    private final Supplier<Map<Integer, Task>> tasksOfThread;
    private @Nullable Task task;
    private Runnable onClose = () -> {};

    TaskProcessor(Pool pool, KafkaCluster cluster, Supplier<Map<Integer, Task>> tasksOfThread) {
        this.pool = pool;
        this.cluster = cluster;
        this.tasksOfThread = tasksOfThread;
    }

    @Override
    public void init(ProcessorContext<Integer, byte[]> context) {
        int index = context.taskId().partition();
        EntryStore store = context.getStateStore(PoolSpec.STORE);
        checkNothingLost(index, Task.offsetOf(store.get(Task.OFFSET_KEY)));
        Task opened = new Task(pool, index, store, new Task.Host() {
            @Override
            public void send(int destination, byte[] envelope) {
                context.forward(
                        new Record<>(destination, envelope, cluster.time().wallMillis()));
            }

            @Override
            public void commitSoon() {
                context.commit();
            }
        });
        Map<Integer, Task> tasks = tasksOfThread.get();
        task = opened;
        tasks.put(index, opened);
        store.afterCommit(opened::committed);
        onClose = () -> {
            store.afterCommit(() -> {});
            tasks.remove(index, opened);
            opened.close();
        };
    }

    /**
     * Streams makes a lost changelog again, empty, and goes on. A task would then skip the letters that only its lost state
     * had seen. With a lost exchange topic it would pass over new letters as seen before.
     */
    private void checkNothingLost(int index, long offset) {
        PoolSpec spec = pool.spec();
        Partition exchange = spec.exchange(index);
        if (offset == 0 && cluster.committedOffset(spec.applicationId(), exchange) > 0) {
            throw PoolSpec.lost(spec.changelogTopic());
        }
        if (offset < cluster.offset(exchange, Cluster.Bound.START)
                || offset > cluster.offset(exchange, Cluster.Bound.END)) {
            throw PoolSpec.lost(offset == 0 ? spec.changelogTopic() : spec.exchangeTopic());
        }
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        Folding.unfold(record.value(), requireNonNull(task)::call);
    }

    @Override
    public void close() {
        onClose.run();
        onClose = () -> {};
        task = null;
    }
}
