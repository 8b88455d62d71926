package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Type;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A condition on {@code now()}. It stores the rows that the bound has not passed, in the order in which it will, and
 * forgets each one when it does. So a step reads the epoch's input and then only the rows that have come due.
 *
 * <p>The bound never goes back. A row that it has passed needs no state: its deletion is passed too, and is treated alike.
 */
final class Timer implements Operator {
    /** A row that is not passed within about a thousand years never is. */
    private static final long HORIZON_MILLIS = 1L << 45;

    private final Node.Timer node;
    private final Wiring wiring;
    private final Evaluator evaluator;
    private final Arrangement waiting;

    /** The bound as of the last step, as one row. */
    private @Nullable Batch bound;
    /** A value up to which no row is left, so that a step does not cross again what has not been merged away yet. */
    private @Nullable Batch cleared;

    private long dueAtMillis = Dataflow.NEVER;

    Timer(Node.Timer node, Wiring wiring) {
        this.node = node;
        this.wiring = wiring;
        this.evaluator = Evaluator.of(node.bound());
        this.waiting = wiring.arrange("waiting", Layout.ascending(0), Wiring.Merging.WHEN_STEPPED);
        byte[] note = wiring.note();
        if (note != null) {
            ByteReader in = new ByteReader(note);
            bound = in.readOptionalBatch();
            cleared = in.readOptionalBatch();
            dueAtMillis = in.readLong();
        }
    }

    /** The earliest time at which an epoch would pass a row. It is later than that of the last step. */
    long dueAtMillis() {
        return dueAtMillis;
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        Batch timed = batch;
        if (batch.column(0).mayHaveNulls()) {
            wiring.emit(epoch, Stateless.padded(batch.filter(batch.column(0)::isNull), List.of(Type.BOOLEAN)));
            timed = batch.filter(row -> !batch.column(0).isNull(row));
        }
        take(epoch, timed);
    }

    private void take(long epoch, Batch rows) {
        Batch known = bound;
        IntPredicate passed = row -> known != null && isPassed(rows, row, known);
        if (node.effect() != Node.Timer.Effect.LEAVE) {
            emit(epoch, rows.filter(passed), true);
        }
        waiting.append(epoch, rows.filter(passed.negate()));
    }

    private void emit(long epoch, Batch rows, boolean arePassed) {
        if (node.effect() == Node.Timer.Effect.FLAG) {
            List<Column> columns = new ArrayList<>(rows.columns());
            columns.add(LongColumn.constant(arePassed ? 1 : 0, rows.size()));
            wiring.emit(epoch, rows.withColumns(columns));
        } else if (arePassed == (node.effect() == Node.Timer.Effect.ENTER)) {
            wiring.emit(epoch, rows);
        }
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        Batch now = boundNow();
        ByteReader in = cursor == null ? null : new ByteReader(cursor);
        boolean isOnInput = in == null || in.readBoolean();
        Batch after = in == null ? null : in.readOptionalBatch();
        if (isOnInput) {
            after = passInput(epoch, now, after);
            if (after != null) {
                return cursor(true, after);
            }
        }
        if (wiring.timeMillis() >= dueAtMillis) {
            // Most steps find few rows due.
            after = passWaiting(
                    epoch,
                    now,
                    isOnInput ? cleared : after,
                    isOnInput ? 1 : wiring.sizes().sliceRows());
            if (after != null) {
                return cursor(false, after);
            }
        }
        finish(epoch, now);
        return null;
    }

    private static byte[] cursor(boolean isOnInput, Batch after) {
        return new ByteWriter(64)
                .writeBoolean(isOnInput)
                .writeOptionalBatch(after)
                .toBytes();
    }

    /** What this retracts lies before where it goes on, so it never reads its own retractions. */
    private @Nullable Batch passInput(long epoch, Batch now, @Nullable Batch after) {
        Slice slice = waiting.runs().at(epoch).scan(after, wiring.sizes().sliceRows());
        Batch rows = slice.rows();
        int passed = countPassed(rows, now);
        waiting.appendRun(epoch, rows.slice(0, passed).negate());
        emit(epoch, rows.slice(0, passed), true);
        emit(epoch, rows.slice(passed, rows.size()), false);
        return slice.resumeAfter();
    }

    private @Nullable Batch passWaiting(long epoch, Batch now, @Nullable Batch after, int maxRows) {
        Slice slice = waiting.runs().upTo(epoch - 1).scan(after, maxRows);
        Batch passed = slice.rows().slice(0, countPassed(slice.rows(), now));
        waiting.appendRun(epoch, passed.negate());
        emit(epoch, passed.negate(), false);
        emit(epoch, passed, true);
        Batch end = slice.resumeAfter();
        boolean hasMore = end != null && isPassed(end, 0, now);
        Batch last = hasMore ? end : passed.isEmpty() ? null : passed.lastRow();
        if (last != null) {
            cleared = last.prefix(1);
            save();
        }
        return hasMore ? end : null;
    }

    private void finish(long epoch, Batch now) {
        bound = now;
        if (!waiting.runs().at(epoch).isEmpty() || wiring.timeMillis() >= dueAtMillis) {
            // If deleted rows fill the slice, this wakes when those would have been due, and then looks further.
            Slice next = waiting.runs().upTo(epoch).scan(cleared, 1);
            Batch first = next.rows().isEmpty() ? next.resumeAfter() : next.rows();
            dueAtMillis = first == null ? Dataflow.NEVER : dueAt(first);
        }
        save();
    }

    private void save() {
        wiring.keepNote(new ByteWriter(64)
                .writeOptionalBatch(bound)
                .writeOptionalBatch(cleared)
                .writeLong(dueAtMillis)
                .toBytes());
    }

    /** The bound is any growing expression of the time, so this searches for the time in place of solving for it. */
    private long dueAt(Batch row) {
        long early = 0;
        long late = HORIZON_MILLIS;
        while (late - early > 1) {
            long middle = late > 2 * early + 1 ? 2 * early + 1 : (early + late) / 2;
            RowErrors errors = new RowErrors(1);
            Batch then = boundAt(wiring.timeMillis() + middle, errors);
            if (!errors.isEmpty() || isPassed(row, 0, then)) {
                late = middle;
            } else {
                early = middle;
            }
        }
        return late == HORIZON_MILLIS ? Dataflow.NEVER : wiring.timeMillis() + late;
    }

    /** A month back from the 31st, or a local time when clocks change, may lie before what an earlier time gave. */
    private Batch boundNow() {
        RowErrors errors = new RowErrors(1);
        Batch now = boundAt(wiring.timeMillis(), errors);
        errors.throwFirst();
        return bound != null && RowOrder.ASCENDING.compare(bound, 0, now, 0) > 0 ? bound : now;
    }

    private Batch boundAt(long millis, RowErrors errors) {
        return Batch.inserts(
                List.of(evaluator.evaluate(Batch.inserts(List.of(LongColumn.of(millis * 1000)), 1), errors)), 1);
    }

    private boolean isPassed(Batch rows, int row, Batch by) {
        return rows.column(0).compare(row, by.column(0), 0) < (node.inclusive() ? 1 : 0);
    }

    private int countPassed(Batch sorted, Batch by) {
        return node.inclusive()
                ? RowOrder.ASCENDING.upperBound(sorted, 0, by, 0)
                : RowOrder.ASCENDING.lowerBound(sorted, 0, by, 0);
    }
}
