package io.riffle.topology.streams;

import io.riffle.core.time.Time;
import io.riffle.state.streams.EntryStore;
import io.riffle.topology.pool.Crew;
import io.riffle.topology.pool.PoolSpec;
import io.riffle.topology.pool.Task;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;

/** Runs a {@link Task} as one of Streams'. Its output is envelopes for the exchange topic, keyed by their destination. */
final class TaskProcessor implements Processor<byte[], byte[], Integer, byte[]> {
    private final Time time;
    private final Supplier<CrewThread> current;
    private Runnable onRecord = () -> {};
    private Runnable onClose = () -> {};

    TaskProcessor(Time time, Supplier<CrewThread> current) {
        this.time = time;
        this.current = current;
    }

    @Override
    public void init(ProcessorContext<Integer, byte[]> context) {
        EntryStore store = context.getStateStore(PoolSpec.STORE);
        CrewThread thread = current.get();
        Task task = thread.open(context.taskId().partition(), store);
        Consumer<Crew.Envelope> send =
                envelope -> context.forward(new Record<>(envelope.task(), envelope.bytes(), time.wallMillis()));
        store.afterCommit(task::committed);
        onRecord = () -> {
            if (thread.visit(task, send)) {
                context.commit();
            }
        };
        onClose = () -> {
            store.afterCommit(() -> {});
            thread.close(task);
        };
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        onRecord.run();
    }

    @Override
    public void close() {
        onClose.run();
        onClose = () -> {};
    }
}
