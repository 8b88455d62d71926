package io.riffle.topology.input;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Time;
import io.riffle.kafka.Block;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.LargeValues;
import io.riffle.kafka.Partition;
import io.riffle.kafka.TopicReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Fetches for the views that are behind the {@link Tails}. Those of one partition take turns, and share what they can. */
final class Backlog implements TopicReader.Receiver, AutoCloseable {
    private static final int BLOCKS_AHEAD = 2;

    /** When the budget is spent, a cursor that has not been read for this long gives up its blocks. */
    private static final long STALE_MILLIS = 2000;

    /** One view's way through one partition. */
    final class Cursor implements AutoCloseable {
        private final Partition partition;
        private final Deque<Block> blocks = new ArrayDeque<>();
        private long next = -1;
        private long until;
        private long readAtMillis;
        private @Nullable SqlException failure;

        Cursor(Partition partition) {
            this.partition = partition;
        }

        /** The block that has an offset, or null until it has been fetched. Those up to another offset are fetched ahead. */
        @Nullable
        Block read(long from, long wantedUntil) {
            synchronized (Backlog.this) {
                if (failure != null) {
                    throw failure;
                }
                dropBefore(from);
                if (blocks.isEmpty()) {
                    next = from;
                }
                until = wantedUntil;
                readAtMillis = time.millis();
                cursors.computeIfAbsent(partition, unused -> new LinkedHashSet<>())
                        .add(this);
                plan(partition);
                return blocks.peek();
            }
        }

        /** The messages before an offset have been taken. */
        void pass(long offset) {
            synchronized (Backlog.this) {
                dropBefore(offset);
                plan(partition);
            }
        }

        private void dropBefore(long offset) {
            while (!blocks.isEmpty() && blocks.element().to() <= offset) {
                bytes -= blocks.remove().batches().length;
            }
        }

        private boolean wantsMore() {
            return failure == null && next < until && blocks.size() < BLOCKS_AHEAD;
        }

        @Override
        public void close() {
            synchronized (Backlog.this) {
                dropBefore(Long.MAX_VALUE);
                cursors.computeIfPresent(partition, (unused, all) -> all.remove(this) && all.isEmpty() ? null : all);
                plan(partition);
            }
        }
    }

    private final Time time;
    private final long maxBytes;
    private final TopicReader reader;

    /** For each partition, in the order of their turns. */
    private final Map<Partition, Set<Cursor>> cursors = new LinkedHashMap<>();

    /** Where the reader is in each partition that it is reading. */
    private final Map<Partition, Long> reading = new HashMap<>();

    private long bytes;

    Backlog(Cluster cluster, Predicate<String> isOwn, long maxBytes) {
        this.time = cluster.time();
        this.maxBytes = maxBytes;
        this.reader = new LargeValues(parts -> cluster.reader("backlog", false, parts), isOwn, this);
    }

    private void plan(Partition partition) {
        if (bytes >= maxBytes) {
            cursors.values().stream()
                    .flatMap(Set::stream)
                    .filter(cursor -> time.millis() - cursor.readAtMillis > STALE_MILLIS)
                    .forEach(cursor -> {
                        cursor.dropBefore(Long.MAX_VALUE);
                        cursor.until = 0;
                    });
        }
        List<Long> wanted = cursors.getOrDefault(partition, Set.of()).stream()
                .filter(cursor -> bytes < maxBytes && cursor.wantsMore())
                .map(cursor -> cursor.next)
                .toList();
        Long current = reading.get(partition);
        if (wanted.isEmpty() && current != null) {
            reading.remove(partition);
            reader.stop(partition);
        } else if (!wanted.isEmpty() && (current == null || !wanted.contains(current))) {
            reading.put(partition, wanted.get(0));
            reader.read(partition, wanted.get(0));
        }
    }

    @Override
    public synchronized void take(Block block) {
        Partition partition = block.partition();
        Set<Cursor> all = cursors.getOrDefault(partition, new HashSet<>());
        for (Cursor cursor : List.copyOf(all)) {
            if (cursor.wantsMore() && cursor.next >= block.from() && cursor.next < block.to()) {
                cursor.blocks.add(block);
                cursor.next = block.to();
                bytes += block.batches().length;
                all.remove(cursor);
                all.add(cursor);
            }
        }
        // The turn passes on, wherever the reader is now.
        reading.put(partition, -1L);
        plan(partition);
    }

    @Override
    public synchronized void fail(Partition partition, long offset, SqlException cause) {
        reading.remove(partition);
        cursors.getOrDefault(partition, Set.of()).stream()
                .filter(cursor -> cursor.next == offset)
                .forEach(cursor -> cursor.failure = cause);
        plan(partition);
    }

    @Override
    public void close() {
        reader.close();
    }
}
