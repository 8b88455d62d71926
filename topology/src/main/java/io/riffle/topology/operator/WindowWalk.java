package io.riffle.topology.operator;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.RowPicks;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.WindowCall;
import io.riffle.core.window.Reach;
import io.riffle.core.window.Stretch;
import io.riffle.core.window.WindowFunctions;
import io.riffle.state.KeyCursor;
import io.riffle.state.RunSet;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One slice of a window's step. It picks out a {@link Stretch} around each change, and computes many of them at once.
 *
 * <p>A stretch starts with the first row whose frame reaches ahead to the change. It ends with its partition, or with the
 * first unchanged row whose frame reaches back to no change, provided that this row hands on the same state as before:
 * then no later row can differ. A stretch that does not end so is <em>open</em>, and the next one goes on from it.
 *
 * <p>The rows that a frame reaches are in memory together, so a slice is never smaller than a frame with two bounds, or
 * than the rows that tie at the end of a RANGE frame.
 */
final class WindowWalk {
    /** Each of these rows may hold a large array. */
    private static final int COLLECTED_ROWS = 16;

    private static final int BYTES_PER_ROW_OF_WORK = 256;

    private record Place(Batch batch, int row) {
        static Place of(KeyCursor cursor) {
            return new Place(cursor.batch(), cursor.row());
        }

        static @Nullable Place read(ByteReader in) {
            Batch row = in.readOptionalBatch();
            return row == null ? null : new Place(row, 0);
        }

        static void write(@Nullable Place place, ByteWriter out) {
            out.writeOptionalBatch(place == null ? null : place.batch.row(place.row));
        }
    }

    private enum Ending {
        OF_PARTITION,
        OUT_OF_REACH,
        OUT_OF_ROOM
    }

    private final Node.Window node;
    private final WindowFunctions functions;
    private final Reach reach;
    private final KeyCursor all;
    private final KeyCursor pending;
    private final int budget;
    private final boolean collects;
    private final List<Batch> diffs = new ArrayList<>();
    private long work;

    /** The last row that is done. */
    private @Nullable Place after;

    private boolean isOpen;
    /** The last row that is done and still there, as it is now computed. */
    private @Nullable Place previous;

    private @Nullable Place lastChange;
    private Reach.Gap sinceChange;
    /** How many rows to take before looking again whether the states have met. It doubles each time that they have not. */
    private long leastRows;

    private final List<Stretch> stretches = new ArrayList<>();
    private RowPicks rows = new RowPicks();
    private RowPicks seeds = new RowPicks();
    private RowPicks replaced = new RowPicks();

    WindowWalk(Node.Window node, WindowFunctions functions, Reach reach, RunSet computed, RunSet changes, int budget) {
        this.node = node;
        this.functions = functions;
        this.reach = reach;
        this.sinceChange = reach.from(Batch.EMPTY, 0);
        this.all = computed.cursor(functions.rowWidth(), changes);
        this.pending = changes.cursor(functions.rowWidth());
        this.budget = budget;
        this.collects = node.calls().stream().anyMatch(WindowCall.Collected.class::isInstance);
    }

    /** Returns where to go on, or null if all changes are done. */
    byte @Nullable [] walk(byte @Nullable [] cursor) {
        if (cursor != null) {
            read(new ByteReader(cursor));
        }
        boolean hasMore = true;
        while (work < budget && (hasMore = isOpen || findNextChange())) {
            takeStretch();
        }
        compute();
        return hasMore ? write() : null;
    }

    /** The rows as they were computed, retracted, and as they are now. */
    Batch diffs() {
        return Batch.concat(diffs);
    }

    /** Sets {@link #after} and {@link #previous} to the row before the first whose frame the change touches. */
    private boolean findNextChange() {
        if (after != null) {
            pending.seekAfter(after.batch(), after.row());
        }
        if (!pending.next()) {
            return false;
        }
        all.keepTo(pending.batch(), pending.row(), node.partitionWidth());
        all.seekBefore(pending.batch(), pending.row());
        previous = null;
        for (Reach.Gap gap = reach.from(pending.batch(), pending.row());
                previous == null && all.previous();
                gap.pass(all.batch(), all.row())) {
            boolean isDone = after != null && all.compareTo(after.batch(), after.row()) <= 0;
            if (isDone || !reach.ahead(all.batch(), all.row(), pending.batch(), pending.row(), across(gap))) {
                previous = Place.of(all);
            }
        }
        after = previous;
        lastChange = null;
        leastRows = 0;
        return true;
    }

    private void takeStretch() {
        int start = rows.size();
        if (after != null) {
            takeRowsBefore(after);
        }
        int first = rows.size();
        Ending ending = takeRowsToCompute(collects ? COLLECTED_ROWS : budget - work + 2L * (first - start));
        int last = rows.size();
        if (ending != Ending.OF_PARTITION && last > first) {
            takeRowsAhead(requireNonNull(previous));
        }
        stretches.add(new Stretch(start, first, last, rows.size()));
        work += rows.size() - last + first - start;
        isOpen = ending == Ending.OUT_OF_ROOM || (ending == Ending.OUT_OF_REACH && functions.carry());
        if (isOpen || collects) {
            Batch computed = compute();
            if (last > first) {
                previous = new Place(computed, computed.size() - 1);
            }
            if (isOpen && ending == Ending.OUT_OF_REACH) {
                Place old = requireNonNull(after);
                isOpen = !functions.handOnTheSame(old.batch().row(old.row()), computed.lastRow());
                leastRows = 2 * leastRows + 2;
            }
        }
    }

    /** Takes the previous row and what its frames reach back to, and leaves the cursor after the last row that is done. */
    private void takeRowsBefore(Place done) {
        all.keepTo(done.batch(), done.row(), node.partitionWidth());
        if (previous != null) {
            int start = rows.size();
            seeds.add(previous.batch(), previous.row());
            rows.add(previous.batch(), previous.row());
            all.seekBefore(previous.batch(), previous.row());
            Reach.Gap gap = reach.from(previous.batch(), previous.row());
            while (all.previous()
                    && reach.back(previous.batch(), previous.row(), all.batch(), all.row(), across(gap))) {
                takeIfThere(gap);
            }
            rows.reverseFrom(start);
        }
        all.seekAfter(done.batch(), done.row());
    }

    private Ending takeRowsToCompute(long room) {
        for (long taken = 0; taken < room; taken++, work++) {
            if (!all.next()) {
                return Ending.OF_PARTITION;
            }
            after = Place.of(all);
            if (all.wasThere()) {
                replaced.add(all.batch(), all.row());
            }
            previous = takeIfThere() ? after : previous;
            if (all.wasThere() != all.isThere()) {
                lastChange = after;
                sinceChange = reach.from(all.batch(), all.row());
            } else if (lastChange != null) {
                boolean reaches =
                        reach.back(all.batch(), all.row(), lastChange.batch(), lastChange.row(), across(sinceChange));
                sinceChange.pass(all.batch(), all.row());
                if (!reaches && taken >= leastRows) {
                    return Ending.OUT_OF_REACH;
                }
            }
        }
        return Ending.OUT_OF_ROOM;
    }

    private void takeRowsAhead(Place last) {
        Reach.Gap gap = reach.from(last.batch(), last.row());
        while (all.next() && reach.ahead(last.batch(), last.row(), all.batch(), all.row(), across(gap))) {
            takeIfThere(gap);
        }
    }

    private Reach.Distance across(Reach.Gap gap) {
        return gap.to(all.batch(), all.row());
    }

    private void takeIfThere(Reach.Gap gap) {
        if (takeIfThere()) {
            gap.pass(all.batch(), all.row());
        }
    }

    private boolean takeIfThere() {
        if (all.isThere()) {
            rows.add(all.batch(), all.row());
        }
        return all.isThere();
    }

    /** Computes the stretches that have been picked, and returns their rows. */
    private Batch compute() {
        Batch computed = stretches.stream().allMatch(stretch -> stretch.first() == stretch.last())
                ? Batch.EMPTY
                : functions.compute(
                        rows.build(functions.rowWidth()), stretches, seeds.build(functions.computedWidth()));
        diffs.add(replaced.build(functions.computedWidth()).negate());
        diffs.add(computed);
        work += computed.bytes() / BYTES_PER_ROW_OF_WORK + 1;
        stretches.clear();
        rows = new RowPicks();
        seeds = new RowPicks();
        replaced = new RowPicks();
        return computed;
    }

    private void read(ByteReader in) {
        after = Place.read(in);
        isOpen = in.readBoolean();
        if (isOpen) {
            previous = Place.read(in);
            lastChange = Place.read(in);
            sinceChange = after == null ? sinceChange : reach.from(after.batch(), after.row());
            sinceChange.read(in);
            leastRows = in.readLong();
        }
    }

    private byte[] write() {
        ByteWriter out = new ByteWriter(128);
        Place.write(after, out);
        out.writeBoolean(isOpen);
        if (isOpen) {
            Place.write(previous, out);
            Place.write(lastChange, out);
            sinceChange.write(out);
            out.writeLong(leastRows);
        }
        return out.toBytes();
    }
}
