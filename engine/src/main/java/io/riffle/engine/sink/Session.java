package io.riffle.engine.sink;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Time;
import io.riffle.kafka.Partition;
import io.riffle.state.RunSet;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An open target, and the lease on the epoch that it has. The view keeps all that has changed since in runs of their own,
 * which merge among themselves, so a commit reads the net change and a pause of any length costs no more space than that.
 * After any failure the session is over, since a commit that throws may have gone through all the same.
 */
final class Session implements AutoCloseable {
    /** Ends every failure from which a sink cannot go on. A new sink refuses a target that has rows. */
    static final String REMEDY = "; drop the sink and create it again, with a new or empty topic or table";

    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** How a try to bring the target up to date has ended. */
    enum Outcome {
        LEVEL,
        COMMITTED,
        /** There are changes, and their time has not come. */
        WAITING,
        /** Another writer has been at the target. */
        OVERTAKEN
    }

    private final SinkSpec spec;
    private final SinkRunner.Source source;
    private final ViewState view;
    private final Time time;
    private final SinkTargets.Target target;
    private final Keeper keeper;
    private @Nullable Lease committed;

    /** How far the view must have read before its content may replace the target's rows. */
    private @Nullable Map<Partition, Long> mustCover;

    private long epoch;
    private long records;

    Session(SinkSpec spec, SinkRunner.Source source, SinkTargets targets, Time time) {
        this.spec = spec;
        this.source = source;
        this.view = source.view();
        this.time = time;
        this.keeper = new Keeper(spec.id(), view, source.hints(), time);
        this.target = targets.open(spec);
        try {
            target.committedEpoch().ifPresent(this::resumeAt);
            mustCover = committed == null && target.hasRowsToReplace()
                    ? source.inputEnds().get()
                    : null;
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private void resumeAt(long at) {
        Optional<ViewState> holder = holderOf(at);
        committed = holder.map(found -> found.leaseAgain(at)).orElse(null);
        try {
            if (committed != null) {
                committed.rows(RunSet::records);
                epoch = at;
                return;
            }
        } catch (SqlException e) {
            // If another writer has gone on meanwhile, the epoch was let go of and not lost.
            if (e.state() != SqlState.SNAPSHOT_TOO_OLD
                    || !target.committedEpoch().equals(OptionalLong.of(at))) {
                throw e;
            }
            hold(null);
        }
        if (!spec.canStartOver()) {
            throw SqlState.SNAPSHOT_TOO_OLD.error(
                    "%s" + REMEDY,
                    at == 0 ? "its table has rows, but no longer says which" : "its view no longer holds epoch " + at);
        }
        LOG.warn("Sink \"{}\" will write its table anew, as its view no longer holds the table's epoch", spec.name());
    }

    private Optional<ViewState> holderOf(long at) {
        return at > view.spec().epochBase()
                ? Optional.of(view)
                : source.formerViews().apply(at);
    }

    SinkTargets.Target target() {
        return target;
    }

    /** The target holds all changes up to this epoch. */
    long epoch() {
        return epoch;
    }

    /** How many diffs the last commit read. */
    long records() {
        return records;
    }

    Outcome advance(boolean commitIsDue) {
        if (view.epoch() <= epoch) {
            return Outcome.LEVEL;
        }
        if (committed == null && view.epoch() <= view.spec().freshAfter()) {
            return Outcome.WAITING;
        }
        if (mustCover != null) {
            if (view.lag(mustCover) > 0) {
                return Outcome.WAITING;
            }
            view.awaitOffsets(mustCover, time.after(PATIENCE));
            mustCover = null;
        }
        try (Lease now = next()) {
            Changes changes = new Changes(
                    committed,
                    now,
                    spec.writesErrors() ? Lease.Part.ERRORS : Lease.Part.ROWS,
                    spec.view().fields());
            records = changes.records();
            boolean isNew = committed == null || changes.crossesViews();
            if (!isNew && records > 0 && !commitIsDue) {
                return Outcome.WAITING;
            }
            if (isNew || records > 0) {
                if (target.commit(changes, () -> keep(now))) {
                    hold(now.copy());
                    epoch = now.epoch();
                    return Outcome.COMMITTED;
                }
                if (committed == null || !target.committedEpoch().equals(changes.after())) {
                    return Outcome.OVERTAKEN;
                }
            }
            epoch = now.epoch();
            return Outcome.LEVEL;
        }
    }

    private Lease next() {
        OptionalLong begun = target.begunEpoch();
        OptionalLong fixed = begun.isPresent() ? begun : keeper.forced(epoch);
        return fixed.isEmpty()
                ? view.lease(time.after(PATIENCE))
                : holderOf(fixed.getAsLong())
                        .orElseThrow(() -> SqlState.SNAPSHOT_TOO_OLD.error(
                                "its view no longer holds epoch %s" + REMEDY, fixed.getAsLong()))
                        .leaseAgain(fixed.getAsLong());
    }

    /** An epoch of a replaced definition is one that was begun, and so was pinned then. */
    private void keep(Lease now) {
        if (now.epoch() > view.spec().epochBase()) {
            keeper.keep(committedEpoch(), now.epoch());
        }
    }

    private long committedEpoch() {
        return committed == null ? 0 : committed.epoch();
    }

    /** See {@link Keeper#release}. */
    long release() {
        return keeper.release(committedEpoch());
    }

    private void hold(@Nullable Lease lease) {
        if (committed != null) {
            committed.close();
        }
        committed = lease;
    }

    @Override
    public void close() {
        hold(null);
        target.close();
    }
}
