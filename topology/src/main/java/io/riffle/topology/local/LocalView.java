package io.riffle.topology.local;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Plan;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.state.Horizon;
import io.riffle.state.MemoryEntries;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Bucket;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.read.ViewState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** All buckets of a plan in memory, with a clock of their own. Nothing happens until they are told to work. */
public final class LocalView {
    private final Plan plan;
    private final Sizes sizes;

    private final ChunkCache cache;
    private final ViewState state;
    private final Registry registry;
    private final List<MemoryEntries> stores = new ArrayList<>();
    private final List<Bucket> buckets = new ArrayList<>();
    private final List<Partition> exchange = new ArrayList<>();
    private final Map<String, List<Partition>> topics = new TreeMap<>();
    private long nowMillis;
    private long clockMillis;
    /** A call that fails leaves its bucket half changed, and there is no transaction to undo that. So the view stops. */
    private @Nullable SqlException failure;

    /** Each bucket may store up to {@code maxBytes}. */
    public LocalView(Plan plan, Sizes sizes, long maxBytes) {
        this(plan, sizes, maxBytes, Registry.NONE);
    }

    public LocalView(Plan plan, Sizes sizes, long maxBytes, Registry registry) {
        this.registry = registry;
        this.plan = plan;
        this.sizes = sizes;

        this.cache = new ChunkCache(64L * sizes.chunkBytes());
        this.state = new ViewState("query", plan, 0);
        for (int index = 0; index < plan.buckets(); index++) {
            stores.add(new MemoryEntries(maxBytes));
            exchange.add(new Partition("exchange", index));
            buckets.add(open(index));
        }
    }

    public ViewState state() {
        return state;
    }

    /** Appends a message to an input topic. */
    public void produce(String topic, int partition, byte @Nullable [] key, byte @Nullable [] value) {
        produce(topic, partition, Messages.NO_TIMESTAMP, key, value);
    }

    public void produce(
            String topic, int partition, long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {
        topics.computeIfAbsent(
                        topic,
                        name -> IntStream.range(0, plan.buckets())
                                .mapToObj(index -> new Partition(name, index))
                                .toList())
                .get(partition)
                .append(timestampMillis, key, value);
    }

    private void input(Messages messages, boolean moreIsWaiting) {
        call(messages.partition(), bucket -> bucket.input(messages, moreIsWaiting));
    }

    /** Hands rows that were read elsewhere to a source in the first bucket at once. */
    public void input(int source, Decoder.Decoded rows) {
        call(0, bucket -> bucket.input(source, rows));
    }

    /** Sets what {@code now()} is. It stands still in between, and may be set back, as another machine's clock may be. */
    public void setClock(Instant now) {
        clockMillis = now.toEpochMilli();
    }

    /** Replaces a bucket by one that knows only what it stored, as after a crash. */
    public void restart(int bucket) {
        buckets.set(bucket, open(bucket));
    }

    /**
     * Does one of the things that could happen next.
     *
     * @param choose picks a number below the one that it is given
     * @return false if there was nothing to do
     */
    public boolean step(IntUnaryOperator choose) {
        if (failure != null) {
            throw failure;
        }
        List<Runnable> choices = new ArrayList<>();
        for (Partition partition : exchange) {
            if (partition.hasUnread()) {
                choices.add(() -> call(
                        partition.partition(), bucket -> bucket.receive(partition.poll(1 + choose.applyAsInt(4)))));
            }
        }
        topics.values().stream()
                .flatMap(List::stream)
                .filter(Partition::hasUnread)
                .forEach(partition -> choices.add(() -> input(
                        partition.poll(1 + choose.applyAsInt(sizes.sliceRows())),
                        partition.hasUnread() && choose.applyAsInt(4) == 0)));
        for (int index = 0; index < buckets.size(); index++) {
            int bucket = index;
            long dueAt = buckets.get(bucket).workDueAtMillis();
            if (dueAt != Bucket.NEVER) {
                choices.add(() -> {
                    nowMillis = Math.max(nowMillis, dueAt);
                    call(bucket, Bucket::work);
                });
            }
        }
        if (!choices.isEmpty()) {
            choices.get(choose.applyAsInt(choices.size())).run();
        }
        return !choices.isEmpty();
    }

    private void call(int index, Consumer<Bucket> action) {
        try {
            action.accept(buckets.get(index));
        } catch (SqlException e) {
            failure = e;
            throw e;
        }
        state.publish(index, buckets.get(index).state(stores.get(index)));
    }

    private Bucket open(int index) {
        return new Bucket(
                plan,
                index,
                Map.of(),
                new Dataflow.Memory(stores.get(index), cache, sizes),
                Pace.SLICED,
                new Bucket.Host() {
                    @Override
                    public void send(int bucket, byte[] envelope) {
                        exchange.get(bucket).append(nowMillis, null, envelope);
                    }

                    @Override
                    public void commitSoon() {
                        // Every call is its own transaction.
                    }

                    @Override
                    public long nowMillis() {
                        return nowMillis;
                    }

                    @Override
                    public long clockMillis() {
                        return clockMillis;
                    }

                    @Override
                    public Horizon readers() {
                        return state.horizon(index);
                    }

                    @Override
                    public Registry registry() {
                        return registry;
                    }
                });
    }
}
