package io.riffle.engine.sink;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Allowance;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.engine.status.Acknowledged;
import io.riffle.kafka.Partition;
import io.riffle.state.SliceLimit;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.input.Claim;
import io.riffle.topology.read.Census;
import io.riffle.topology.read.ViewState;
import io.riffle.topology.time.Watermark;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one sink's target equal to its view, while the view's bucket 0 is on this instance. It decides when to try. */
public final class SinkRunner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SinkRunner.class);
    private static final long FIRST_RETRY_MILLIS = 500;
    private static final long LAST_RETRY_MILLIS = 10_000;

    /**
     * The view that a sink reads.
     *
     * @param formerViews finds the replaced definition that an epoch is of
     * @param hints tells the view's buckets
     */
    public record Source(
            ViewState view,
            Supplier<Map<Partition, Long>> inputEnds,
            LongFunction<Optional<ViewState>> formerViews,
            Consumer<Message.Keep> hints) {}

    /** Whether a sink may write. */
    public enum Mode {
        RUNNING,
        PAUSED,
        /** Its progress has yet to be brought along from the first release. */
        WAITING
    }

    private final SinkSpec spec;
    private final Source source;
    private final ViewState view;
    private final SinkTargets targets;
    private final Time time;
    private final Mode mode;
    private final Job job;
    private final Runnable stopListening;
    private final AtomicLong commits = new AtomicLong();
    private final AtomicLong rowsOut = new AtomicLong();
    private volatile long epoch;
    private volatile @Nullable String failure;
    private volatile @Nullable Session session;
    private volatile long levelAtMillis;
    private volatile boolean closed;
    private boolean waitsForView;
    private long commitAtMillis;
    private long retryAtMillis;
    private long retryMillis = FIRST_RETRY_MILLIS;

    /** Takes the epoch that the target is known to have, or 0. */
    public SinkRunner(SinkSpec spec, Source source, SinkTargets targets, Time time, Mode mode, long epoch) {
        this.spec = spec;
        this.source = source;
        this.view = source.view();
        this.targets = targets;
        this.time = time;
        this.mode = mode;
        this.epoch = epoch;
        this.levelAtMillis = time.millis();
        this.job = time.job("Sink " + spec.name(), Job.Kind.SINK, this::step);
        this.stopListening = view.listen(job::wake);
        job.wake();
    }

    public SinkSpec spec() {
        return spec;
    }

    public ViewState view() {
        return view;
    }

    /** The target holds all changes up to this epoch. */
    public long epoch() {
        return epoch;
    }

    /** How long ago the target last held all that the view did. */
    public Duration behindFor() {
        return Duration.ofMillis(epoch >= view.epoch() ? 0 : time.millis() - levelAtMillis);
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
                .or(this::failureOfOwnPlan)
                .or(() -> view.failure().map("its view is failing: "::concat))
                .orElse(null);
        Optional<SinkTargets.Files> files = Optional.empty();
        try {
            files = Optional.ofNullable(session).flatMap(open -> open.target().files());
        } catch (SqlException e) {
            cause = Objects.requireNonNullElse(cause, e.detail());
        }
        Map<String, String> options = new TreeMap<>(spec.options());
        String from = requireNonNull(options.remove(SinkSpec.VIEW));
        options.remove(Acknowledged.OPTION);
        Census census = view.censusSoFar();
        String phase = mode == Mode.PAUSED ? "paused" : reached == 0 || !view.leads() ? "starting" : "running";
        return new SinkStatus(
                spec.name(),
                spec.sql(),
                from,
                options,
                cause != null ? "failing" : phase,
                cause,
                census.watermark().flatMap(Watermark::text).orElse(null),
                census.watermark().map(Watermark::heldBy).orElse(null),
                reached,
                behindFor().toMillis() / 1000.0,
                census.errors(),
                spec.computes() ? census.bytes() : 0,
                files.map(SinkTargets.Files::metadataLocation).orElse(null),
                files.map(SinkTargets.Files::dataFileCount).orElse(null));
    }

    /** Commits what is pending, and then rewrites the whole table. */
    public void compact() {
        SinkTargets.Target table;
        synchronized (this) {
            if (!runsHere()) {
                throw SqlState.CANNOT_CONNECT_NOW.error(
                        "sink \"%s\" is %s",
                        spec.name(), mode == Mode.PAUSED ? "paused" : "moving to another instance");
            }
            try {
                table = advance(true).target();
            } catch (RuntimeException e) {
                endSession();
                throw e;
            }
        }
        table.compact();
    }

    private boolean runsHere() {
        return !closed && mode == Mode.RUNNING && view.leads() && !view.isRetired();
    }

    private synchronized long step() {
        if (!runsHere()) {
            endSession();
            failure = null;
            return Time.NEVER;
        }
        if (time.millis() < retryAtMillis) {
            return retryAtMillis - time.millis();
        }
        if (view.buckets().isEmpty() || view.failure().isPresent()) {
            return Time.NEVER;
        }
        try {
            Session open = Allowance.during(SliceLimit.MOST_BYTES, () -> advance(false));
            failure = null;
            retryMillis = FIRST_RETRY_MILLIS;
            long untilCommit = epoch >= view.epoch() ? Time.NEVER : Math.max(1, commitAtMillis - time.millis());
            return Math.min(open.release(), waitsForView ? Time.NEVER : untilCommit);
        } catch (OutOfMemoryError e) {
            return fail(SliceLimit.explain(e));
        } catch (RuntimeException | Error e) {
            return fail(e);
        }
    }

    private Session advance(boolean atOnce) {
        Session open = session;
        if (open == null) {
            open = new Session(spec, source, targets, time);
            session = open;
            commitAtMillis = time.millis();
        }
        long startedAt = time.millis();
        Session.Outcome outcome = open.advance(atOnce || commitAtMillis <= startedAt);
        epoch = open.epoch();
        waitsForView = outcome == Session.Outcome.WAITING && commitAtMillis <= startedAt;
        switch (outcome) {
            case OVERTAKEN -> throw SqlState.SERIALIZATION_FAILURE.error("another instance has written its target");
            case COMMITTED -> {
                commits.incrementAndGet();
                rowsOut.addAndGet(open.records());
                // A new view's first epoch is often empty, and its first rows should not wait a whole interval for
                // that.
                commitAtMillis = time.millis()
                        + (open.records() == 0 ? 0 : spec.commitInterval().toMillis());
                levelAtMillis = startedAt;
            }
            case LEVEL -> levelAtMillis = startedAt;
            case WAITING -> {}
        }
        return open;
    }

    /** A sink of a plain view reads topics itself, and replacing that view would not mend it. */
    private Optional<String> failureOfOwnPlan() {
        return view.failureOfItsOwn()
                .filter(cause -> view.spec().id().equals(spec.id()))
                .map(cause -> cause.replace(Claim.REMEDY, Session.REMEDY));
    }

    private long fail(Throwable error) {
        endSession();
        // While buckets are moving, or the view says itself why it fails, the sink has nothing to add.
        if (view.buckets().isPresent() && view.failure().isEmpty() && runsHere()) {
            String cause = error instanceof SqlException known ? known.detail() : error.toString();
            if (!cause.equals(failure)) {
                LOG.error(
                        "Sink \"{}\" is failing: {}", spec.name(), cause, error instanceof SqlException ? null : error);
            }
            failure = cause;
        }
        long pause = retryMillis;
        retryAtMillis = time.millis() + pause;
        retryMillis = Math.min(2 * pause, LAST_RETRY_MILLIS);
        return pause;
    }

    private void endSession() {
        Session open = session;
        session = null;
        if (open != null) {
            open.close();
        }
    }

    /** A commit in progress is interrupted. */
    @Override
    public void close() {
        closed = true;
        stopListening.run();
        job.close();
        synchronized (this) {
            endSession();
        }
    }
}
