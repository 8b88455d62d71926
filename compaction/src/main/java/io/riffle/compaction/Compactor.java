package io.riffle.compaction;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import io.riffle.compaction.sort.Crew;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.compaction.table.EpochMark;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The compaction worker, for any number of tables. It has no schedule: call {@link #compact} as often as you like, for
 * it writes nothing when nothing is due. Calls take turns, so that the memory budget holds for the whole process.
 */
public final class Compactor {
    private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);

    private final CompactionOptions options;
    private final SpillSpace space;
    private final InstantSource clock;
    private final Backoff backoff;
    private final Map<Reason, Long> failureCounts = new ConcurrentHashMap<>();
    private final Lock turn = new ReentrantLock(true);

    public Compactor(CompactionOptions options, SpillSpace space) {
        this(options, space, InstantSource.system());
    }

    Compactor(CompactionOptions options, SpillSpace space, InstantSource clock) {
        this.options = options;
        this.space = space;
        this.clock = clock;
        backoff = new Backoff(options.backoff(), clock);
    }

    /** A dry run: the groups that {@link #compact} would rewrite now. */
    public List<FileGroup> plan(Table table, Scope scope) {
        table.refresh();
        return new Planner(table, options).plan(scope, backoff::holds);
    }

    public List<Outcome> compact(Table table, Scope scope) {
        return compact(table, scope, progress -> {});
    }

    /**
     * Rewrites and commits group by group. A group that fails does not stop the others.
     *
     * @throws CancellationException if the thread is interrupted; the group in hand is cleaned up
     */
    public List<Outcome> compact(Table table, Scope scope, Consumer<Progress> listener) {
        awaitTurn();
        try {
            List<FileGroup> groups = plan(table, scope);
            List<Outcome> outcomes = new ArrayList<>();
            for (FileGroup group : groups) {
                outcomes.add(rewrite(table, group, new Meter(outcomes.size() + 1, groups.size(), listener)));
            }
            return outcomes;
        } finally {
            turn.unlock();
        }
    }

    /**
     * Removes the snapshots older than the given age, and the files that only they use. The current snapshot, tags and
     * the heads of branches stay.
     *
     * @return how many were removed
     */
    public int expireSnapshots(Table table, Duration age) {
        if (age.isNegative()) {
            throw new IllegalArgumentException("the age of snapshots to expire cannot be negative: " + age);
        }
        awaitTurn();
        try {
            table.refresh();
            long cutoffMillis = clock.instant().minus(age).toEpochMilli();
            List<Snapshot> old =
                    table.expireSnapshots().expireOlderThan(cutoffMillis).apply();
            if (!old.isEmpty()) {
                EpochMark.preserve(table);
                // Naming them makes Iceberg check what is still reachable. Otherwise it deletes the file of every
                // replaced deletion vector, which other writers share among many vectors.
                ExpireSnapshots expiry = table.expireSnapshots().expireOlderThan(cutoffMillis);
                old.forEach(snapshot -> expiry.expireSnapshotId(snapshot.snapshotId()));
                expiry.commit();
            }
            return old.size();
        } finally {
            turn.unlock();
        }
    }

    /** The groups that have failed for this reason since the worker was made. */
    public long failureCount(Reason reason) {
        return failureCounts.getOrDefault(reason, 0L);
    }

    private Outcome rewrite(Table table, FileGroup group, Meter meter) {
        try {
            return new GroupRewrite(table, group, options, space, meter).run();
        } catch (RuntimeException | OutOfMemoryError thrown) {
            // An interrupt shows as whatever failure the interrupted read or write makes of it.
            Crew.checkInterrupt();
            LakeException failure = LakeException.of(thrown);
            LOG.debug("A group of {} failed", table.name(), thrown);
            failureCounts.merge(failure.reason(), 1L, Long::sum);
            // If one data file is at fault, the others can go on without it.
            backoff.failed(failure.file()
                    .filter(group.locations()::contains)
                    .map(List::of)
                    .orElseGet(group::locations));
            return new Outcome.Failed(group, failure.reason(), failure.detail());
        }
    }

    private void awaitTurn() {
        try {
            turn.lockInterruptibly();
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new CancellationException("interrupted");
        }
    }
}
