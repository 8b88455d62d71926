package io.riffle.topology.read;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Comparison;
import io.riffle.core.plan.Node;
import io.riffle.core.time.Deadline;
import io.riffle.core.type.Field;
import io.riffle.state.Scratch;
import io.riffle.state.Slice;
import io.riffle.topology.epoch.ViewSpec;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A view's content, and then its changes epoch by epoch, also across a change of its definition. It reads the view's own runs, under a
 * lease that keeps them apart until it has. So a view writes nothing for its subscribers, and nothing is queued for a slow one.
 */
public final class Feed implements AutoCloseable {

    private static final int PIECE_ROWS = 4096;

    /**
     * What it is in the middle of.
     *
     * @param firstEpoch nothing has changed before this epoch and after the last step's
     * @param snapshot whether the diffs are the content
     */
    public record Step(long epoch, long firstEpoch, boolean snapshot, long errorCount) {}

    private final Supplier<ViewState> current;
    private final Expr condition;
    private final Supplier<Deadline> deadline;
    private final Scratch.Space space;
    private final String name;
    private final List<Field> fields;
    private ViewState view;
    private Lease lease;
    private boolean owesContent;

    private ViewState nextView;
    private @Nullable Lease nextLease;
    private @Nullable Scratch difference;
    private @Nullable Function<@Nullable Batch, Slice> pieces;
    private @Nullable Batch after;

    private Feed(
            Supplier<ViewState> current,
            Expr condition,
            Supplier<Deadline> deadline,
            Scratch.Space space,
            ViewState view,
            Lease lease) {
        this.current = current;
        this.condition = condition;
        this.deadline = deadline;
        this.space = space;
        this.view = view;
        this.nextView = view;
        this.name = view.spec().name();
        this.fields = view.view().fields();
        this.lease = lease;
    }

    /** One that begins with the next change. Takes what finds the view by its name, and what says when a wait ends. */
    public static Feed of(Supplier<ViewState> current, Supplier<Deadline> deadline, Scratch.Space space) {
        ViewState view = current.get();
        return new Feed(current, Expr.TRUE, deadline, space, view, view.follow(deadline.get()));
    }

    /** One that begins with the content. It may leave out the rows for which a condition on the shown columns does not hold. */
    public static Feed ofContent(
            Supplier<ViewState> current, Expr condition, Supplier<Deadline> deadline, Scratch.Space space) {
        ViewState view = current.get();
        Feed feed = new Feed(current, condition, deadline, space, view, view.follow(deadline.get()));
        feed.owesContent = true;
        return feed;
    }

    /** Another that stands where this did when it last finished a step. */
    public Feed fork(Expr narrower) {
        return new Feed(current, narrower, deadline, space, view, lease.follower());
    }

    public ViewState view() {
        return view;
    }

    /** False once the view or one of its columns has been renamed. */
    public boolean isUnderItsName() {
        ViewSpec spec = view.spec();
        return spec.name().equals(name) && spec.plan().view().fields().equals(fields);
    }

    /** That of the last step which it has finished. */
    public long epoch() {
        return lease.epoch();
    }

    public long errorCount() {
        return lease.errorCount();
    }

    /** Begins the next step, unless it is level with the view. Throws if that has gone. */
    public Optional<Step> begin() {
        if (!isUnderItsName()) {
            throw SqlState.UNDEFINED_TABLE.error("the view or one of its columns was renamed; subscribe again");
        }
        boolean isContent = owesContent;
        long since = isContent ? 0 : lease.epoch();
        if (isContent || view.passes(since, view.time().after(Duration.ZERO))) {
            Lease now = isContent ? lease.follower() : lease.next();
            LookupWalk walk = new LookupWalk(Comparison.lookup(condition, view.view()), view.view());
            nextLease = now;
            pieces = last -> {
                Slice slice = now.rows(runs -> walk.next(runs.after(since), last, PIECE_ROWS, false));
                return new Slice(shown(slice.rows(), now.view(), isContent), slice.resumeAfter());
            };
            return Optional.of(new Step(
                    now.epoch(), now.rows(runs -> runs.after(since).firstEpoch()), isContent, now.errorCount()));
        }
        return view.isRetired() ? Optional.of(moveOn()) : Optional.empty();
    }

    /** A change to a hidden column alone is no change to a subscriber. */
    private static Batch shown(Batch stored, Node.View shape, boolean isContent) {
        if (stored.isEmpty()) {
            return stored;
        }
        Batch shown = stored.project(shape.shown());
        return isContent || shape.shown().size() == shape.stored().size()
                ? shown
                : RowOrder.ASCENDING.consolidate(shown);
    }

    private Step moveOn() {
        nextView = current.get();
        if (!nextView.view().fields().equals(view.view().fields())) {
            throw SqlState.UNDEFINED_TABLE.error("the view was replaced by one with other columns; subscribe again");
        }
        Lease now = nextView.follow(deadline.get());
        nextLease = now;
        Scratch sum = new Scratch(space, 0);
        difference = sum;
        new Changes(lease, now).scan(sum::add);
        pieces = last -> sum.runs().scan(last, PIECE_ROWS);
        return new Step(now.epoch(), lease.epoch() + 1, false, now.errorCount());
    }

    /** Some more diffs of the step, of the view's shown columns, or null if there are no more. They may be none. */
    public @Nullable Batch piece() {
        if (pieces == null) {
            return null;
        }
        Slice slice = pieces.apply(after);
        after = slice.resumeAfter();
        pieces = after == null ? null : pieces;
        return slice.rows();
    }

    /** Ends a step whose pieces have all been taken. */
    public void finish() {
        Lease reached = requireNonNull(nextLease);
        nextLease = null;
        close();
        lease = reached;
        view = nextView;
        owesContent = false;
    }

    @Override
    public void close() {
        lease.close();
        Optional.ofNullable(nextLease).ifPresent(Lease::close);
        Optional.ofNullable(difference).ifPresent(Scratch::close);
        difference = null;
    }
}
