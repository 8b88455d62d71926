package io.riffle.engine;

import io.riffle.core.batch.Allowance;
import io.riffle.core.time.Time;
import io.riffle.state.Entries;
import io.riffle.state.Scratch;
import io.riffle.state.Sizes;
import io.riffle.state.SliceLimit;
import io.riffle.state.SpillingEntries;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The memory that all one-off queries share. Each begins in one of many small places. One that outgrows that takes one of a few large
 * ones, or else drops its work and queues for one, so that it keeps no small query waiting. What does not fit there either goes to the disk.
 */
final class QueryRoom {
    /** The most that a query keeps with no large place, as state or as its answer. */
    static final long SMALL_BYTES = 1 << 20;

    /** The {@link Allowance} of a small query. */
    static final long SMALL_ALLOWANCE = 4 << 20;

    private static final long HEAP_FOR_SMALL_PLACE = 64 << 20;
    private static final long HEAP_FOR_LARGE_PLACE = 384 << 20;
    private static final long LARGE_BYTES = 32 << 20;
    private static final long CHECK_MILLIS = 100;

    /** Some places, and a queue for them. */
    private final class Places {
        private final Deque<Object> queue = new ArrayDeque<>();
        private long free;

        Places(long count) {
            free = count;
        }

        synchronized void take(Runnable check) {
            Object ticket = new Object();
            queue.add(ticket);
            try {
                while (free == 0 || queue.peek() != ticket) {
                    check.run();
                    time.waitOn(this, time.millis() + CHECK_MILLIS);
                }
                free--;
            } finally {
                queue.remove(ticket);
                notifyAll();
            }
        }

        synchronized boolean tryTake() {
            boolean isFree = free > 0 && queue.isEmpty();
            free -= isFree ? 1 : 0;
            return isFree;
        }

        synchronized void give() {
            free++;
            notifyAll();
        }
    }

    /** The state of one try, which has a place until it is closed. */
    private final class Desk implements Entries.Writable, AutoCloseable {
        private final SpillingEntries entries = new SpillingEntries(newPath(), LARGE_BYTES);
        private final Runnable check;
        private Places held;
        private long bytes;

        Desk(Places places, Runnable check) {
            places.take(check);
            this.check = check;
            held = places;
        }

        @Override
        public byte @Nullable [] get(byte[] key) {
            return entries.get(key);
        }

        @Override
        public void put(byte[] key, byte[] value) {
            bytes += value.length;
            if (held == small && bytes > SMALL_BYTES) {
                if (!large.tryTake()) {
                    throw new Allowance.Exceeded(bytes);
                }
                small.give();
                held = large;
            }
            if (bytes > LARGE_BYTES) {
                // A long merge writes all the time, and is no step of the query.
                check.run();
            }
            entries.put(key, value);
        }

        @Override
        public void delete(byte[] key) {
            entries.delete(key);
        }

        @Override
        public void close() {
            held.give();
            entries.close();
        }
    }

    private final Time time;
    private final Scratch.Space space;
    private final Places small;
    private final Places large;

    QueryRoom(Time time, Scratch.Space space, long heapBytes) {
        this.time = time;
        this.space = space;
        this.small = new Places(Math.max(4, heapBytes / HEAP_FOR_SMALL_PLACE));
        this.large = new Places(Math.max(1, heapBytes / HEAP_FOR_LARGE_PLACE));
    }

    Time time() {
        return time;
    }

    /** A name for a scratch file or directory. */
    Path newPath() {
        return space.directory().resolve(UUID.randomUUID().toString());
    }

    /** Runs work, which may be dropped and run again. Takes what throws once it has waited too long, or is canceled. */
    <T> T run(Runnable check, BiFunction<Entries.Writable, Sizes, T> work) {
        try {
            return attempt(small, new SliceLimit(Sizes.DEFAULT, SMALL_ALLOWANCE), check, work);
        } catch (Allowance.Exceeded tooLarge) {
            SliceLimit limit = SliceLimit.of(Sizes.DEFAULT);
            while (true) {
                try {
                    return attempt(large, limit, check, work);
                } catch (OutOfMemoryError lack) {
                    limit = limit.next().orElseThrow(() -> SliceLimit.explain(lack));
                }
            }
        }
    }

    private <T> T attempt(
            Places places, SliceLimit limit, Runnable check, BiFunction<Entries.Writable, Sizes, T> work) {
        try (Desk desk = new Desk(places, check)) {
            return Allowance.during(limit.allowance(), () -> work.apply(desk, limit.sizes()));
        }
    }
}
