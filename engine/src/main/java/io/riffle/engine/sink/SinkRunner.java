package io.riffle.engine.sink;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.topology.read.Anchor;
import io.riffle.topology.read.Census;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one sink's target equal to its view, while the view's bucket 0 is on this instance.
 *
 * <p>The runner leases the epoch that the target has. The view then keeps all that has changed since in runs of their
 * own, which merge among themselves, so a commit reads the net change and a pause of any length costs no more space
 * than that.
 */
public final class SinkRunner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SinkRunner.class);
    private static final Duration WAIT = Duration.ofMillis(250);
    private static final Duration FIRST_RETRY = Duration.ofMillis(500);
    private static final Duration LAST_RETRY = Duration.ofSeconds(10);

    private final ViewState view;
    private final Supplier<Map<String, List<Long>>> inputEnds;
    private final LongFunction<Optional<ViewState>> formerViews;
    private final SinkTargets targets;
    private final Anchor anchor;
    private final Thread thread;
    private volatile SinkSpec spec;
    private volatile long epoch;
    private volatile @Nullable String failure;
    private volatile SinkTargets.@Nullable Target target;
    private volatile long levelAtNanos = System.nanoTime();
    private volatile boolean closed;
    private final AtomicLong commits = new AtomicLong();
    private final AtomicLong rowsOut = new AtomicLong();
    private @Nullable SinkSpec opened;
    private long term;
    private @Nullable Lease committed;

    /** The epoch of a commit whose outcome is not known yet. */
    private @Nullable Lease begun;

    /** Until the first commit, keeps a forgetful view from forgetting. */
    private @Nullable Lease origin;

    private long dueAtNanos;

    /** How far the view must have read before its content may replace the target's rows. */
    private @Nullable Map<String, List<Long>> mustCover;

    /** Takes a way to ask where the view's inputs end, and one to find the replaced definition that an epoch is of. */
    public SinkRunner(
            SinkSpec spec,
            ViewState view,
            Supplier<Map<String, List<Long>>> inputEnds,
            LongFunction<Optional<ViewState>> formerViews,
            SinkTargets targets) {
        this.spec = spec;
        this.view = view;
        this.inputEnds = inputEnds;
        this.formerViews = formerViews;
        this.targets = targets;
        this.anchor = view.anchor();
        this.thread = new Thread(this::run, "riffle-sink");
        thread.setDaemon(true);
        thread.start();
    }

    public SinkSpec spec() {
        return spec;
    }

    public ViewState view() {
        return view;
    }

    public void update(SinkSpec changed) {
        spec = changed;
    }

    /** The target holds all changes up to this epoch. */
    public long epoch() {
        return epoch;
    }

    /** How long ago the target last held all that the view did. */
    public Duration behindFor() {
        return epoch >= view.epoch() ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - levelAtNanos);
    }

    public boolean isFailing() {
        return failure != null;
    }

    /** The commits that this instance has made. */
    public long commits() {
        return commits.get();
    }

    /** The diffs that these have read. */
    public long rowsOut() {
        return rowsOut.get();
    }

    /** As far as this instance knows. */
    public SinkStatus status() {
        // Read before the files, so that those hold at least this epoch.
        long reached = epoch;
        String cause = Optional.ofNullable(failure)
                .or(() -> view.failure().map("its view is failing: "::concat))
                .orElse(null);
        Optional<SinkTargets.Files> files = Optional.empty();
        try {
            files = Optional.ofNullable(target).flatMap(SinkTargets.Target::files);
        } catch (SqlException e) {
            cause = Objects.requireNonNullElse(cause, e.detail());
        }
        Map<String, String> options = new TreeMap<>(spec.options());
        String from = requireNonNull(options.remove(SinkSpec.VIEW));
        Census census = view.census().orElse(Census.NONE);
        return new SinkStatus(
                spec.name(),
                spec.sql(),
                from,
                options,
                cause != null ? "failing" : reached == 0 || view.term() == 0 ? "starting" : "running",
                cause,
                reached,
                census.errors(),
                spec.computes() ? census.bytes() : 0,
                files.map(SinkTargets.Files::metadataLocation).orElse(null),
                files.map(SinkTargets.Files::dataFileCount).orElse(null));
    }

    /** Commits what is pending, and then rewrites the whole table. */
    public void compact() {
        SinkTargets.Target table;
        synchronized (this) {
            table = open();
            if (table == null) {
                throw SqlState.CANNOT_CONNECT_NOW.error("sink \"%s\" is moving to another instance", spec.name());
            }
            advance(table, true);
        }
        table.compact();
    }

    private void run() {
        Duration retry = FIRST_RETRY;
        try {
            while (!closed) {
                try {
                    Duration pause = poll();
                    if (pause.isZero()) {
                        view.reaches(epoch + 1, Instant.now().plus(WAIT));
                    } else {
                        TimeUnit.NANOSECONDS.sleep(pause.toNanos());
                    }
                    retry = FIRST_RETRY;
                } catch (RuntimeException e) {
                    fail(e);
                    Thread.sleep(retry.toMillis());
                    retry = Collections.min(List.of(retry.multipliedBy(2), LAST_RETRY));
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("Sink \"{}\" has stopped", spec.name());
        }
    }

    /** Does what is due, and returns how long to pause; zero to wait for the view's next epoch. */
    private synchronized Duration poll() {
        SinkTargets.Target open = open();
        if (open == null) {
            failure = null;
        }
        if (open == null || view.buckets().isEmpty()) {
            return WAIT;
        }
        long now = System.nanoTime();
        long early = dueAtNanos - now;
        boolean reached = advance(open, early <= 0);
        if (reached) {
            levelAtNanos = now;
        }
        failure = null;
        return reached ? Duration.ZERO : early > 0 && early < WAIT.toNanos() ? Duration.ofNanos(early) : WAIT;
    }

    private synchronized void fail(RuntimeException error) {
        if (opened == null) {
            replaceTarget(null);
        }
        if (view.buckets().isEmpty()) {
            // Buckets are moving, or the view says itself why it fails.
            return;
        }
        String cause = error instanceof SqlException known ? known.detail() : error.toString();
        if (!cause.equals(failure) && !closed && view.term() != 0) {
            LOG.error("Sink \"{}\" is failing: {}", spec.name(), cause, error instanceof SqlException ? null : error);
        }
        failure = cause;
    }

    /** The target, with the leases that it needs; or null if the sink runs elsewhere. */
    private SinkTargets.@Nullable Target open() {
        long now = closed || view.isRetired() ? 0 : view.term();
        SinkSpec wanted = spec;
        if (now == 0) {
            standDown();
        } else if (now != term || !wanted.equals(opened)) {
            replaceTarget(null);
            try {
                SinkTargets.Target fresh = targets.open(wanted);
                replaceTarget(fresh);
                follow(fresh);
                opened = wanted;
                term = now;
                dueAtNanos = System.nanoTime();
            } finally {
                if (term == now || wanted.canStartOver()) {
                    anchor.settle(now);
                }
            }
        }
        return target;
    }

    private void follow(SinkTargets.Target open) {
        OptionalLong at = open.committedEpoch();
        OptionalLong half = open.begunEpoch();
        if (at.isEmpty() && origin == null) {
            origin = view.leaseAgain(view.base());
        }
        hold(
                at.isPresent() ? leaseAgain(at.getAsLong()) : null,
                half.isPresent() ? leaseAgain(half.getAsLong()) : null);
        epoch = committed == null ? 0 : committed.epoch();
        mustCover = committed == null && open.hasRowsToReplace() ? inputEnds.get() : null;
    }

    private @Nullable Lease leaseAgain(long wanted) {
        Optional<ViewState> holder = wanted > view.base() ? Optional.of(view) : formerViews.apply(wanted);
        if (holder.isEmpty()) {
            loseEpoch(wanted);
        }
        return holder.map(found -> found.leaseAgain(wanted)).orElse(null);
    }

    private void loseEpoch(long lost) {
        if (!spec.canStartOver()) {
            throw SqlState.SNAPSHOT_TOO_OLD.error(
                    "%s; create the sink again",
                    lost == 0
                            ? "its table has rows, but no longer says which"
                            : "its view no longer holds epoch " + lost);
        }
        LOG.warn("Sink \"{}\" will write its table anew, as its view no longer holds the table's epoch", spec.name());
    }

    /** Returns whether the target has reached the epoch that the view had. */
    private boolean advance(SinkTargets.Target open, boolean commitIsDue) {
        if (view.epoch() <= epoch) {
            return true;
        }
        if (mustCover != null) {
            if (view.lag(mustCover) > 0) {
                return false;
            }
            view.awaitOffsets(mustCover, Instant.now().plus(LAST_RETRY));
            mustCover = null;
        }
        try (Lease now = begun != null ? begun.copy() : view.lease(Instant.now().plus(LAST_RETRY))) {
            Changes changes = changesUpTo(now);
            long records = changes.records();
            if (committed == null || changes.crossesViews() || (records > 0 && commitIsDue)) {
                return commit(open, changes, records);
            }
            if (records == 0) {
                epoch = now.epoch();
            }
            return records == 0;
        }
    }

    private Changes changesUpTo(Lease now) {
        try {
            Changes changes = new Changes(committed, now);
            changes.records();
            return changes;
        } catch (SqlException e) {
            if (e.state() != SqlState.SNAPSHOT_TOO_OLD || committed == null) {
                throw e;
            }
            loseEpoch(committed.epoch());
            hold(null, null);
            return new Changes(null, now);
        }
    }

    private boolean commit(SinkTargets.Target open, Changes changes, long records) {
        // A commit that throws may have gone through all the same. Then the target is opened and asked again.
        SinkSpec current = opened;
        opened = null;
        hold(committed, changes.now().copy());
        if (open.commit(changes)) {
            commits.incrementAndGet();
            rowsOut.addAndGet(records);
            hold(begun, null);
            releaseOrigin();
        } else if (committed != null && open.committedEpoch().equals(changes.after())) {
            hold(committed, null);
        } else {
            return false;
        }
        opened = current;
        // A new view's first epoch is often empty, and its first rows should not wait a whole interval for that.
        dueAtNanos =
                System.nanoTime() + (records == 0 ? 0 : spec.commitInterval().toNanos());
        epoch = changes.now().epoch();
        return true;
    }

    private void hold(@Nullable Lease newCommitted, @Nullable Lease newBegun) {
        Stream.of(committed, begun)
                .filter(Objects::nonNull)
                .filter(lease -> !lease.equals(newCommitted))
                .forEach(Lease::close);
        committed = newCommitted;
        begun = newBegun;
    }

    private void releaseOrigin() {
        if (origin != null) {
            origin.close();
            origin = null;
        }
    }

    private void replaceTarget(SinkTargets.@Nullable Target next) {
        SinkTargets.Target before = target;
        target = next;
        if (before != null) {
            before.close();
        }
    }

    private void standDown() {
        term = 0;
        replaceTarget(null);
        hold(null, null);
        releaseOrigin();
    }

    /** A commit in progress is interrupted. */
    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        synchronized (this) {
            standDown();
            anchor.close();
        }
    }
}
