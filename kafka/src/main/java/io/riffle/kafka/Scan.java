package io.riffle.kafka;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Time;
import io.riffle.serdes.Messages;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads stretches of some partitions once, on the caller's thread. */
public final class Scan implements TopicReader.Receiver {
    private static final int MAX_QUEUED_BLOCKS = 4;

    /** The offsets from {@code from} to just before {@code until}. */
    public record Range(Partition partition, long from, long until) {}

    private static final class Stalled extends Exception {
        private static final long serialVersionUID = 1L;

        final String topic;

        Stalled(String topic) {
            this.topic = topic;
        }
    }

    private final TopicReader reader;
    private final Time time;

    /** What is left of each partition that has not been fetched whole. */
    private final Map<Partition, Range> unfetched = new LinkedHashMap<>();

    private final Deque<Block> fetched = new ArrayDeque<>();
    private final Set<Partition> stopped = new LinkedHashSet<>();
    private @Nullable SqlException failure;

    private Scan(Cluster cluster, List<Range> ranges) {
        this.time = cluster.time();
        this.reader = cluster.reader("scan", false, this);
        ranges.forEach(range -> unfetched.put(range.partition(), range));
        stopped.addAll(unfetched.keySet());
    }

    /** All that the first partitions of a topic hold now. */
    public static List<Range> whole(Cluster cluster, String topic, int partitions) {
        return ranges(topic, cluster.startOffsets(topic, partitions), cluster.endOffsets(topic, partitions));
    }

    public static List<Range> ranges(String topic, List<Long> starts, List<Long> ends) {
        return IntStream.range(0, starts.size())
                .mapToObj(index -> new Range(new Partition(topic, index), starts.get(index), ends.get(index)))
                .toList();
    }

    /** Gives each partition's messages in order. It gives up only when nothing has come for as long as its patience. */
    public static void read(Cluster cluster, List<Range> ranges, Duration patience, Consumer<Messages> sink) {
        List<Range> filled =
                ranges.stream().filter(range -> range.from() < range.until()).toList();
        if (filled.isEmpty()) {
            return;
        }
        Map<Partition, Long> ends = filled.stream().collect(Collectors.toMap(Range::partition, Range::until));
        Scan scan = new Scan(cluster, filled);
        try {
            for (Block block = scan.next(patience); block != null; block = scan.next(patience)) {
                long until = requireNonNull(ends.get(block.partition()));
                block.read(piece -> sink.accept(piece.until(until)));
            }
        } catch (Stalled e) {
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "cannot read topic \"%s\" to its end: %s",
                    e.topic, cluster.openTransaction(ends).orElse("nothing more has come in time"));
        } finally {
            scan.reader.close();
        }
    }

    private synchronized @Nullable Block next(Duration patience) throws Stalled {
        if (fetched.size() < MAX_QUEUED_BLOCKS) {
            stopped.forEach(partition -> reader.read(
                    partition, requireNonNull(unfetched.get(partition)).from()));
            stopped.clear();
        }
        Deadline deadline = time.after(patience);
        while (fetched.isEmpty() && !unfetched.isEmpty()) {
            if (failure != null) {
                throw failure;
            }
            if (!deadline.pause(this)) {
                throw new Stalled(unfetched.keySet().iterator().next().topic());
            }
        }
        return fetched.poll();
    }

    @Override
    public synchronized void take(Block block) {
        Partition partition = block.partition();
        Range left = unfetched.get(partition);
        if (left == null || left.from() != block.from()) {
            return;
        }
        fetched.add(block);
        if (block.to() >= left.until()) {
            unfetched.remove(partition);
            stopped.remove(partition);
            reader.stop(partition);
        } else {
            unfetched.put(partition, new Range(partition, block.to(), left.until()));
            if (fetched.size() >= MAX_QUEUED_BLOCKS) {
                stopped.add(partition);
                reader.stop(partition);
            }
        }
        notifyAll();
    }

    @Override
    public synchronized void fail(Partition partition, long offset, SqlException cause) {
        failure = cause;
        notifyAll();
    }
}
