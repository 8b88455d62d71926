package io.riffle.topology.streams;

import static java.util.Objects.requireNonNull;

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

    private final Supplier<Map<Integer, Task>> tasksOfThread;
    private @Nullable Task task;
    private Runnable onClose = () -> {};

    TaskProcessor(Pool pool, Supplier<Map<Integer, Task>> tasksOfThread) {
        this.pool = pool;

        this.tasksOfThread = tasksOfThread;
    }

    @Override
    public void init(ProcessorContext<Integer, byte[]> context) {
        int index = context.taskId().partition();
        EntryStore store = context.getStateStore(PoolSpec.STORE);

        Task opened = new Task(pool, index, store, new Task.Host() {
            @Override
            public void send(int destination, byte[] envelope) {
                context.forward(new Record<>(
                        destination, envelope, pool.resources().time().wallMillis()));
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
