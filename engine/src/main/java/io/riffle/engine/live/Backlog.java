package io.riffle.engine.live;

import io.riffle.core.batch.Batch;
import io.riffle.topology.read.Feed;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A view's latest changes, for subscribers that come back. */
final class Backlog {

    /** A subscriber may be away for a minute, and may have heard last of its epoch some seconds before it left. */
    static final long KEPT_MILLIS = 75_000;

    /** A step in which something changed. */
    record Entry(Feed.Step step, List<Batch> pieces, long bytes, long atMillis) {}

    private final NavigableMap<Long, Entry> entries = new TreeMap<>();
    private final AtomicLong room;

    /** It has all changes after this epoch, up to the next. */
    private long first;

    private long last;
    private long firstErrorCount;

    /** Takes how many more bytes the backlogs of all views may have. */
    Backlog(long epoch, long errorCount, AtomicLong room) {
        this.firstErrorCount = errorCount;
        this.first = epoch;
        this.last = epoch;
        this.room = room;
    }

    synchronized long epoch() {
        return last;
    }

    /** Takes null for pieces that were too many to keep. */
    synchronized void add(Feed.Step step, boolean changed, @Nullable List<Batch> pieces, long nowMillis) {
        last = step.epoch();
        if (pieces == null) {
            forget(Long.MAX_VALUE);
            first = last;
            firstErrorCount = step.errorCount();
        } else if (changed) {
            Entry entry = new Entry(
                    step, pieces, 256 + pieces.stream().mapToLong(Batch::bytes).sum(), nowMillis);
            entries.put(last, entry);
            room.addAndGet(-entry.bytes());
        }
        forget(nowMillis - KEPT_MILLIS);
    }

    /** Drops what is older than some time, and what there is no room for. */
    synchronized void forget(long beforeMillis) {
        while (!entries.isEmpty()
                && (room.get() < 0 || entries.firstEntry().getValue().atMillis() < beforeMillis)) {
            Entry oldest = entries.pollFirstEntry().getValue();
            first = oldest.step().epoch();
            firstErrorCount = oldest.step().errorCount();
            room.addAndGet(oldest.bytes());
        }
    }

    /** Negative if that is not known. */
    synchronized long errorCountAt(long epoch) {
        Map.Entry<Long, Entry> entry = entries.floorEntry(epoch);
        return !covers(epoch)
                ? -1
                : entry == null ? firstErrorCount : entry.getValue().step().errorCount();
    }

    /** Whether it can tell what has changed since an epoch. */
    synchronized boolean covers(long epoch) {
        return epoch >= first
                && epoch <= last
                && after(epoch).stream().limit(1).allMatch(next -> next.step().firstEpoch() > epoch);
    }

    /** All changes since an epoch, if it {@link #covers} that. */
    synchronized Optional<List<Entry>> since(long epoch, int most) {
        return covers(epoch) ? Optional.of(after(epoch).stream().limit(most).toList()) : Optional.empty();
    }

    private Collection<Entry> after(long epoch) {
        return entries.tailMap(epoch, false).values();
    }
}
