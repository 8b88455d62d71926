package io.riffle.starter.sink;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one sink's table equal to its view.
 *
 * <p>The runner leases the epoch that the table has. The view then keeps all that has changed since in runs of their
 * own, which merge among themselves, so a commit reads the net change and a pause of any length costs no more space
 * than that. If the epoch has been merged away all the same, the table's content is replaced.
 */
public final class SinkRunner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SinkRunner.class);
    private static final long POLL_MILLIS = 250;
    private static final Duration RETRY = Duration.ofSeconds(10);
    private static final Duration VIEW_TIMEOUT = Duration.ofSeconds(30);

    private final ViewState view;
    private final SinkTargets targets;
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(work -> {
        Thread created = new Thread(work, "riffle-sink");
        created.setDaemon(true);
        return created;
    });

    private volatile SinkSpec spec;
    private volatile long epoch;
    private volatile @Nullable String failure;
    private volatile SinkTargets.@Nullable Target target;

    /** Keeps the view's epochs apart until the first look at the table has said which one is needed. */
    private final Lease holdAll;

    private @Nullable SinkSpec opened;
    private @Nullable Lease committed;
    private Instant committedAt = Instant.EPOCH;
    private Instant retryAt = Instant.EPOCH;
    /** The last epoch whose diffs have been read, whether or not they came to anything. */
    private long examined;

    private boolean closed;

    public SinkRunner(SinkSpec spec, ViewState view, SinkTargets targets) {
        this.spec = spec;
        this.view = view;
        this.targets = targets;
        this.holdAll = view.holdAll();
        thread.scheduleWithFixedDelay(this::poll, 0, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }

    public SinkSpec spec() {
        return spec;
    }

    public void update(SinkSpec changed) {
        spec = changed;
    }

    /** The table holds all changes up to this epoch. */
    public long epoch() {
        return epoch;
    }

    public @Nullable String failure() {
        return failure;
    }

    public Optional<SinkTargets.Files> files() {
        SinkTargets.Target table = target;
        return table == null ? Optional.empty() : Optional.of(table.files());
    }

    /** Commits what is pending, and then rewrites the whole table. */
    public void compact() {
        SinkTargets.Target table;
        synchronized (this) {
            table = open();
            advance(table, true);
        }
        table.compact();
    }

    private synchronized void poll() {
        if (closed || Instant.now().isBefore(retryAt)) {
            return;
        }
        try {
            SinkTargets.Target table = open();
            if (view.buckets().isPresent()) {
                advance(table, committed == null || Instant.now().isAfter(committedAt.plus(spec.commitInterval())));
            }
            failure = null;
        } catch (RuntimeException e) {
            String cause = e instanceof SqlException known ? known.detail() : e.toString();
            if (!cause.equals(failure) && !thread.isShutdown()) {
                LOG.error("Sink \"{}\" is failing: {}", spec.name(), cause, e instanceof SqlException ? null : e);
            }
            failure = cause;
            retryAt = Instant.now().plus(RETRY);
            // The commit may have gone through all the same, so the table is asked again.
            opened = null;
        }
    }

    private SinkTargets.Target open() {
        if (closed) {
            throw SqlState.UNDEFINED_TABLE.error("sink \"%s\" was dropped", spec.name());
        }
        SinkSpec wanted = spec;
        SinkTargets.Target table = target;
        try {
            if (table == null || !wanted.equals(opened)) {
                table = targets.open(wanted);
                replaceTarget(table);
                followTable(table);
                opened = wanted;
            }
            return table;
        } finally {
            holdAll.close();
        }
    }

    private void followTable(SinkTargets.Target table) {
        OptionalLong at = table.committedEpoch();
        hold(at.isPresent() ? view.leaseAgain(at.getAsLong()) : null);
        epoch = at.orElse(0);
        examined = epoch;
    }

    private void advance(SinkTargets.Target table, boolean commitIsDue) {
        if (view.epoch() <= examined && committed != null) {
            return;
        }
        try (Lease now = view.lease(Instant.now().plus(VIEW_TIMEOUT))) {
            Lease base = readableBase(now);
            if (base != null && !now.hasChangesSince(base)) {
                epoch = now.epoch();
                examined = epoch;
            } else if (commitIsDue) {
                commit(table, base, now);
            }
        }
    }

    private @Nullable Lease readableBase(Lease now) {
        try {
            if (committed != null) {
                now.hasChangesSince(committed);
            }
            return committed;
        } catch (SqlException e) {
            if (e.state() != SqlState.SNAPSHOT_TOO_OLD) {
                throw e;
            }
            LOG.warn(
                    "Sink \"{}\" will write its table anew, as its view no longer holds the table's epoch",
                    spec.name());
            hold(null);
            return null;
        }
    }

    private void commit(SinkTargets.Target table, @Nullable Lease base, Lease now) {
        List<Integer> shown = spec.view().shown();
        AtomicBoolean any = new AtomicBoolean();
        boolean done =
                table.commit(base == null ? OptionalLong.empty() : OptionalLong.of(base.epoch()), now.epoch(), sink -> {
                    Consumer<Batch> rows = batch -> {
                        any.set(true);
                        sink.accept(batch.project(shown));
                    };
                    if (base == null) {
                        now.scan(Lease.Part.ROWS, Batch.EMPTY, rows);
                    } else {
                        now.scanChangesSince(base, rows);
                    }
                });
        committedAt = Instant.now();
        if (done) {
            hold(now.copy());
        } else if (base == null || any.get()) {
            followTable(table);
            return;
        }
        epoch = now.epoch();
        examined = epoch;
    }

    private void hold(@Nullable Lease lease) {
        if (committed != null) {
            committed.close();
        }
        committed = lease;
    }

    private void replaceTarget(SinkTargets.@Nullable Target table) {
        SinkTargets.Target before = target;
        target = table;
        if (before != null) {
            before.close();
        }
    }

    /** A commit in progress is interrupted, and then either stands whole or not at all. */
    @Override
    public void close() {
        thread.shutdownNow();
        synchronized (this) {
            closed = true;
            replaceTarget(null);
            hold(null);
            holdAll.close();
        }
    }
}
