package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.Seeker;
import io.riffle.core.plan.Node;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.RunSet;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An inner join on identical leading columns. An epoch's output is the left changes with the right side as it was,
 * plus the right changes with the left side as it is now.
 *
 * <p>A slice takes a range of one side's changes and as many of their matches as make a bounded output. The cursor
 * holds the range by its rows, not by positions, so it stays true when runs merge during a pause.
 */
final class Join implements Operator {
    /**
     * @param last the end of the range of changes, if one is being matched
     * @param matchedUpTo the last row of the other side that has met this range
     */
    private record Cursor(
            int side,
            @Nullable Batch after,
            @Nullable Batch last,
            @Nullable Batch matchedUpTo) {
        static Cursor read(byte @Nullable [] bytes) {
            if (bytes == null) {
                return new Cursor(0, null, null, null);
            }
            ByteReader in = new ByteReader(bytes);
            return new Cursor(in.readInt(), in.readOptionalBatch(), in.readOptionalBatch(), in.readOptionalBatch());
        }

        byte[] toBytes() {
            return new ByteWriter(64)
                    .writeLong(side)
                    .writeOptionalBatch(after)
                    .writeOptionalBatch(last)
                    .writeOptionalBatch(matchedUpTo)
                    .toBytes();
        }
    }

    private static final RowOrder ORDER = RowOrder.ASCENDING;

    private final Wiring wiring;
    private final int keyWidth;
    private final List<Arrangement> sides;

    Join(Node.Join node, Wiring wiring) {
        this.wiring = wiring;
        this.keyWidth = node.keyWidth();
        Layout layout = Layout.ascending(keyWidth);
        this.sides = List.of(
                wiring.arrange("left", layout, Wiring.Merging.WHEN_STEPPED),
                wiring.arrange("right", layout, Wiring.Merging.WHEN_STEPPED));
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        sides.get(port).append(epoch, batch);
    }

    @Override
    public List<Arrangement> inputs() {
        return sides;
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] bytes) {
        Cursor cursor = Cursor.read(bytes);
        int side = cursor.side();
        RunSet others = sides.get(1 - side).runs().upTo(side == 0 ? epoch - 1 : epoch);
        Slice changes = others.isEmpty()
                ? new Slice(Batch.EMPTY, null)
                : changes(sides.get(side).runs().at(epoch), cursor);
        if (!changes.rows().isEmpty()) {
            Slice matches = others.lookup(
                    RowOrder.distinctKeys(changes.rows(), keyWidth),
                    cursor.matchedUpTo(),
                    wiring.sizes().sliceRows());
            int taken = emitPairs(epoch, side, changes.rows(), matches.rows());
            Batch matchedUpTo = taken < matches.rows().size() ? matches.rows().row(taken - 1) : matches.resumeAfter();
            if (matchedUpTo != null) {
                return new Cursor(side, cursor.after(), changes.rows().lastRow(), matchedUpTo).toBytes();
            }
        }
        if (changes.resumeAfter() != null) {
            return new Cursor(side, changes.resumeAfter(), null, null).toBytes();
        }
        return side == 0 ? step(epoch, new Cursor(1, null, null, null).toBytes()) : null;
    }

    /** The next range of changes, or again the one that is being matched. */
    private Slice changes(RunSet changes, Cursor cursor) {
        Slice slice = changes.scan(cursor.after(), wiring.sizes().sliceRows());
        Batch last = cursor.last();
        if (last == null) {
            return slice;
        }
        List<Batch> parts = new ArrayList<>(List.of(slice.rows()));
        while (slice.resumeAfter() != null && ORDER.compare(slice.resumeAfter(), 0, last, 0) < 0) {
            slice = changes.scan(slice.resumeAfter(), wiring.sizes().sliceRows());
            parts.add(slice.rows());
        }
        Batch rows = Batch.concat(parts);
        return new Slice(rows.slice(0, ORDER.upperBound(rows, 0, last, 0)), last);
    }

    /** Pairs matches with the changes of their key until the slice is full, and returns how many it took. */
    private int emitPairs(long epoch, int side, Batch changes, Batch matches) {
        if (matches.isEmpty()) {
            return 0;
        }
        int budget = 4 * wiring.sizes().sliceRows();
        int[] changeRows = new int[Math.min(budget, matches.size())];
        int[] matchRows = new int[changeRows.length];
        Seeker seeker = new Seeker(ORDER, changes, matches.prefix(keyWidth));
        boolean[] continues = RowOrder.continuesKey(matches, keyWidth);
        int pairs = 0;
        int from = 0;
        int to = 0;
        int match = 0;
        for (; match < matches.size() && pairs < budget; match++) {
            if (!continues[match]) {
                from = seeker.lowerBound(to, match);
                to = seeker.upperBound(from, match);
            }
            if (pairs + to - from > changeRows.length) {
                changeRows = Arrays.copyOf(changeRows, 2 * (pairs + to - from));
                matchRows = Arrays.copyOf(matchRows, changeRows.length);
            }
            for (int change = from; change < to; change++) {
                changeRows[pairs] = change;
                matchRows[pairs++] = match;
            }
        }
        Batch left = side == 0 ? changes.gather(changeRows, pairs) : matches.gather(matchRows, pairs);
        Batch right = side == 0 ? matches.gather(matchRows, pairs) : changes.gather(changeRows, pairs);
        List<Column> columns = new ArrayList<>(left.columns());
        columns.addAll(right.columns());
        wiring.emit(epoch, Batch.of(columns, left.diffs().times(right.diffs())));
        return match;
    }
}
