package io.riffle.topology.input;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Time;
import io.riffle.kafka.Block;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.LargeValues;
import io.riffle.kafka.Partition;
import io.riffle.kafka.TopicReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Follows the ends of partitions with one reader, and keeps what comes for a short while and within a budget. */
final class Tails implements TopicReader.Receiver, AutoCloseable {
    private static final long KEEP_MILLIS = 10_000;
    private static final int BLOCK_OVERHEAD_BYTES = 200;

    private record Kept(Tail tail, long bytes, long atMillis) {}

    private final Time time;
    private final long maxBytes;
    private final Runnable onGrowth;
    private final Runnable onFailure;
    private final TopicReader reader;
    private final Map<Partition, Input> inputs = new HashMap<>();
    private final Map<Input, Tail> tails = new HashMap<>();
    private final Map<Input, SqlException> failures = new HashMap<>();
    private final Deque<Kept> kept = new ArrayDeque<>();
    private long bytes;

    Tails(Cluster cluster, Predicate<String> isOwn, long maxBytes, Runnable onGrowth, Runnable onFailure) {
        this.time = cluster.time();
        this.maxBytes = maxBytes;
        this.onGrowth = onGrowth;
        this.onFailure = onFailure;
        this.reader = new LargeValues(parts -> cluster.reader("tails", true, parts), isOwn, this);
    }

    synchronized boolean has(Input input) {
        return tails.containsKey(input);
    }

    synchronized void follow(Input input, long from) {
        tails.remove(inputs.put(input.partition(), input));
        tails.put(input, new Tail(from));
        reader.read(input.partition(), from);
    }

    /** Stops following all others, and forgets what has grown old. */
    synchronized void keepOnly(Set<Input> wanted) {
        for (Input input : List.copyOf(tails.keySet())) {
            if (!wanted.contains(input)) {
                tails.remove(input);
                inputs.remove(input.partition());
                reader.stop(input.partition());
            }
        }
        failures.keySet().retainAll(wanted);
        evict();
    }

    synchronized SortedMap<Input, Long> ends() {
        SortedMap<Input, Long> ends = new TreeMap<>();
        tails.forEach((input, tail) -> ends.put(input, tail.end()));
        return ends;
    }

    /** Looks at a partition's tail, if it has one. */
    synchronized <T> Optional<T> ask(Input input, Function<Tail, @Nullable T> question) {
        return Optional.ofNullable(tails.get(input)).map(question);
    }

    /** Why a partition cannot be followed, if its last try has failed. */
    synchronized Optional<SqlException> failure(Input input) {
        return Optional.ofNullable(failures.get(input));
    }

    @Override
    public void take(Block block) {
        synchronized (this) {
            Input input = inputs.get(block.partition());
            Tail tail = tails.get(input);
            if (tail == null || !tail.add(block, time.wallMillis())) {
                return;
            }
            failures.remove(input);
            kept.add(new Kept(tail, block.batches().length + BLOCK_OVERHEAD_BYTES, time.millis()));
            bytes += kept.getLast().bytes();
            evict();
        }
        onGrowth.run();
    }

    private void evict() {
        while (!kept.isEmpty()
                && (bytes > maxBytes || time.millis() - kept.element().atMillis() > KEEP_MILLIS)) {
            Kept oldest = kept.remove();
            oldest.tail().forgetOldest();
            bytes -= oldest.bytes();
        }
    }

    /** A tail that has fallen behind its topic begins again at the end. The views find out themselves what they have lost. */
    @Override
    public void fail(Partition partition, long offset, SqlException cause) {
        synchronized (this) {
            Input input = inputs.remove(partition);
            tails.remove(input);
            if (input != null && cause.state() != SqlState.SNAPSHOT_TOO_OLD) {
                failures.put(input, cause);
            }
        }
        onFailure.run();
    }

    @Override
    public void close() {
        reader.close();
    }
}
