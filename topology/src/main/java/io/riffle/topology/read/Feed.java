package io.riffle.topology.read;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.time.Deadline;
import io.riffle.core.type.Field;
import io.riffle.state.Scratch;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * A view's content, and then its changes epoch by epoch, also across a change of its definition. It reads the view's own
 * runs, under a lease that keeps them apart until it has. So a view writes nothing for its subscribers, and nothing is
 * queued for a slow one.
 */
public final class Feed implements AutoCloseable {
    private static final int EVENT_ROWS = 4096;

    /**
     * Some diffs of an epoch, of the view's shown columns.
     *
     * @param snapshot whether they are of the content, which comes first
     * @param complete whether they are the epoch's last
     */
    public record Event(long epoch, boolean snapshot, boolean complete, Batch changes, long errorCount) {}

    /**
     * The rows that a subscriber wants.
     *
     * @param key what all of them start with as they are stored, so that they can be looked up
     * @param keep picks them from rows of the view's shown columns
     */
    public record Filter(Batch key, UnaryOperator<Batch> keep) {
        public static final Filter NONE = new Filter(Batch.EMPTY, UnaryOperator.identity());
    }

    private final Supplier<ViewState> current;
    private final Function<Node.View, Filter> filters;
    private final Supplier<Deadline> deadline;
    private final Scratch.Space space;
    private ViewState view;
    private Filter filter;
    private Lease lease;
    private long errors = -1;

    /** Takes what finds the view by its name, what makes the filter for a definition, and what says when a wait ends. */
    public Feed(
            Supplier<ViewState> current,
            Function<Node.View, Filter> filters,
            Supplier<Deadline> deadline,
            Scratch.Space space) {
        this.current = current;
        this.deadline = deadline;
        this.space = space;
        this.filters = filters;
        this.view = current.get();
        this.filter = filters.apply(view.view());
        this.lease = view.follow(deadline.get());
    }

    public List<Field> fields() {
        return view.view().fields();
    }

    /** Gives the events of the next epoch, which are none if it changed nothing. Returns false if none came in time. */
    public boolean next(Duration wait, Consumer<Event> sink) {
        if (errors < 0) {
            give(lease.epoch(), true, lease.errorCount(), rows -> scan(lease, 0, rows), sink);
        } else if (view.passes(lease.epoch(), view.time().after(wait))) {
            Lease next = lease.next();
            try (Lease before = lease) {
                lease = next;
                give(lease.epoch(), false, lease.errorCount(), rows -> scan(lease, before.epoch(), rows), sink);
            }
        } else if (view.isRetired()) {
            moveOn(sink);
        } else {
            return false;
        }
        return true;
    }

    private void moveOn(Consumer<Event> sink) {
        ViewState next = current.get();
        if (!next.view().fields().equals(fields())) {
            throw SqlState.UNDEFINED_TABLE.error("the view was replaced by one with other columns; subscribe again");
        }
        try (Lease before = lease.copy()) {
            Lease now = next.follow(deadline.get());
            lease.close();
            lease = now;
            view = next;
            filter = filters.apply(next.view());
            try (Changes.Sorted changes = new Changes(before, now).groupedBy(List.of(), space)) {
                give(now.epoch(), false, now.errorCount(), changes::scan, sink);
            }
        }
    }

    /** The diffs between an epoch, which may be 0, and a leased one. */
    private void scan(Lease now, long since, Consumer<Batch> sink) {
        Node.View shape = view.view();
        boolean asStored = since == 0 || shape.shown().size() == shape.stored().size();
        Lease.drain(
                after -> now.rows(runs -> Lease.slice(runs.after(since), filter.key(), after, EVENT_ROWS)), rows -> {
                    Batch shown = rows.project(shape.shown());
                    // A change to a hidden column alone is no change to a subscriber.
                    sink.accept(asStored ? shown : RowOrder.ASCENDING.consolidate(shown));
                });
    }

    /** Holds each piece back until the next is known, so that the last can be marked. */
    private void give(
            long epoch, boolean snapshot, long errorCount, Consumer<Consumer<Batch>> changes, Consumer<Event> sink) {
        Deque<Batch> held = new ArrayDeque<>();
        changes.accept(all -> {
            Batch rows = filter.keep().apply(all);
            for (Batch piece : rows.isEmpty() ? List.<Batch>of() : rows.split(2 * EVENT_ROWS, Long.MAX_VALUE)) {
                if (!held.isEmpty()) {
                    sink.accept(new Event(epoch, snapshot, false, held.remove(), errorCount));
                }
                held.add(piece);
            }
        });
        if (!held.isEmpty() || errorCount != errors) {
            sink.accept(new Event(epoch, snapshot, true, held.isEmpty() ? Batch.EMPTY : held.remove(), errorCount));
        }
        errors = errorCount;
    }

    @Override
    public void close() {
        lease.close();
    }
}
