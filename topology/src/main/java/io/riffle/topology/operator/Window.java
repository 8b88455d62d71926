package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Node;
import io.riffle.core.window.Reach;
import io.riffle.core.window.WindowFunctions;
import io.riffle.state.Arrangement;
import io.riffle.state.KeyCursor;
import io.riffle.state.Layout;
import io.riffle.state.RunSet;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Window functions. Each copy of each row is stored in the window's order with the states of the functions, so that a
 * change needs only the rows around it: those whose frames it touches, and what those frames reach.
 *
 * <p>A step first gives the copies in the epoch's input their numbers, which makes every row differ from every other.
 * Then a {@link WindowWalk} goes from change to change.
 */
final class Window implements Operator {
    private final Node.Window node;
    private final Wiring wiring;
    private final WindowFunctions functions;
    private final Reach reach;
    private final RowOrder order;
    private final Arrangement rows;
    private final Arrangement input;
    private final Arrangement numbered;

    Window(Node.Window node, Wiring wiring) {
        this.node = node;
        this.wiring = wiring;
        this.functions = new WindowFunctions(node);
        this.reach = new Reach(node);
        this.order = RowOrder.within(node.partitionWidth(), node.directions());
        Layout layout = new Layout(order, 0);
        this.rows = wiring.arrange("rows", layout, Wiring.Merging.WHEN_STEPPED);
        this.input = wiring.arrange("input", layout, Wiring.Merging.NEVER);
        this.numbered = wiring.arrange("numbered", layout, Wiring.Merging.NEVER);
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        input.append(epoch, batch);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        ByteReader in = cursor == null ? null : new ByteReader(cursor);
        boolean isWalking = in != null && in.readBoolean();
        byte[] place = in == null ? null : in.readBytes();
        if (!isWalking) {
            RowCursor next = number(epoch, RowCursor.read(place));
            if (next != null) {
                return cursor(false, next.toBytes());
            }
            input.discardUpTo(epoch);
        }
        RunSet changes = numbered.runs().at(epoch);
        if (changes.isEmpty()) {
            return null;
        }
        WindowWalk walk = new WindowWalk(
                node,
                functions,
                reach,
                rows.runs().upTo(epoch - 1),
                changes,
                wiring.sizes().sliceRows());
        byte[] next = walk.walk(isWalking ? place : null);
        emit(epoch, order.consolidate(walk.diffs()));
        if (next == null) {
            numbered.discardUpTo(epoch);
        }
        return next == null ? null : cursor(true, next);
    }

    private static byte[] cursor(boolean isWalking, byte[] place) {
        return new ByteWriter(place.length + 8)
                .writeBoolean(isWalking)
                .writeBytes(place)
                .toBytes();
    }

    /** Numbers a slice of the input. Copies count from 1, and those with the highest numbers are deleted first. */
    private @Nullable RowCursor number(long epoch, RowCursor at) {
        int budget = wiring.sizes().sliceRows();
        Slice slice = input.runs().at(epoch).scan(at.after(), budget);
        Batch changes = slice.rows();
        RowCursor next = slice.resumeAfter() == null
                ? null
                : new RowCursor(slice.resumeAfter(), changes.isEmpty() ? at.done() : 0);
        if (changes.isEmpty()) {
            return next;
        }
        RunSet earlier = rows.runs().upTo(epoch - 1);
        KeyCursor stored = earlier.cursor(functions.rowWidth());

        IntStream.Builder sources = IntStream.builder();
        LongColumn.Builder numbers = new LongColumn.Builder(changes.size());
        LongColumn.Builder diffs = new LongColumn.Builder(changes.size());

        for (int row = 0; row < changes.size(); row++) {
            long before = earlier.isEmpty() ? 0 : copies(stored, changes, row);
            long after = before + changes.diffs().get(row);
            long lowest = Math.max(0, Math.min(before, after));
            long copy = lowest + (row == 0 ? at.done() : 0);
            for (; copy < Math.max(before, after) && numbers.size() < 2 * budget; copy++) {
                sources.add(row);
                numbers.append(copy + 1);
                diffs.append(Long.signum(after - before));
            }
            if (copy < Math.max(before, after)) {
                next = at.within(changes, row, copy - lowest);
                break;
            }
            if (after < 0) {
                wiring.emitErrors(epoch, StrayRetractions.errors(-after));
            }
        }
        List<Column> columns = new ArrayList<>(
                changes.gather(sources.build().toArray(), numbers.size()).columns());
        columns.add(numbers.build());
        numbered.appendRun(epoch, Batch.of(columns, diffs.build()));

        return next;
    }

    private long copies(KeyCursor stored, Batch changes, int row) {
        stored.keepTo(changes, row, node.width());
        stored.seekAfter(changes, row);
        return stored.previous() ? ((LongColumn) stored.batch().column(node.width())).get(stored.row()) : 0;
    }

    private void emit(long epoch, Batch diffs) {
        if (!diffs.isEmpty()) {
            rows.appendRun(epoch, diffs);
            RowErrors errors = new RowErrors(diffs.size());
            // A row whose state has changed may still have the same values.
            wiring.emit(epoch, order.consolidate(wiring.withoutFailed(epoch, functions.values(diffs, errors), errors)));
        }
    }
}
