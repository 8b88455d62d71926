package io.riffle.topology.operator;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.Seeker;
import io.riffle.core.plan.Node;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An inner join on identical leading columns. An epoch's output is the left changes with the right side as it was,
 * plus the right changes with the left side as it is now.
 *
 * <p>A slice takes a range of one side's changes and as many of their matches as make a bounded output. The cursor
 * holds the range by its rows, not by positions, so it stays true when runs merge during a pause. Where the changes
 * far outnumber the other side, as when a large import is first read, the two swap parts.
 */
final class Join implements Operator {
    /**
     * @param term which of the products is being worked out: even for changes of the left side, and odd for the right's
     * @param swapped whether the other side drives it
     * @param last the end of the range of the driving rows, if one is being matched
     * @param matchedUpTo the last row of the other side that has met this range
     * @param paired how many rows of the range the next one has met
     */
    private record Cursor(
            int term,
            boolean swapped,
            @Nullable Batch after,
            @Nullable Batch last,
            @Nullable Batch matchedUpTo,
            int paired) {
        /** Added to the stored term. */
        private static final int SWAPPED = 16;

        static Cursor startOf(int term) {
            return new Cursor(term, false, null, null, null, 0);
        }

        static Cursor read(byte @Nullable [] bytes) {
            if (bytes == null) {
                return startOf(0);
            }
            ByteReader in = new ByteReader(bytes);
            int stored = in.readInt();
            return new Cursor(
                    stored % SWAPPED,
                    stored >= SWAPPED,
                    in.readOptionalBatch(),
                    in.readOptionalBatch(),
                    in.readOptionalBatch(),
                    in.position() < bytes.length ? in.readInt() : 0);
        }

        byte[] toBytes() {
            ByteWriter out = new ByteWriter(64)
                    .writeLong(term + (swapped ? SWAPPED : 0))
                    .writeOptionalBatch(after)
                    .writeOptionalBatch(last)
                    .writeOptionalBatch(matchedUpTo);
            return (paired == 0 ? out : out.writeLong(paired)).toBytes();
        }
    }

    /** How many matches a slice has finished, and how many changes it has paired the next with. */
    private record Reach(int matches, int paired) {}

    private static final int TERMS = 4;
    private static final int SWAP_RATIO = 8;

    private final Wiring wiring;
    private final int keyWidth;
    private final RowOrder order;
    private final List<History> sides = new ArrayList<>();
    private final Map<Integer, Arrangement> own = new TreeMap<>();

    /** Takes, for each side, the import that is probed in its place, if there is one. */
    Join(Node.Join node, Wiring wiring, List<Optional<History>> probed) {
        this.wiring = wiring;
        this.keyWidth = node.keyWidth();
        this.order = new RowOrder(node.order());
        for (int port = 0; port < probed.size(); port++) {
            int side = port;
            sides.add(probed.get(side).orElseGet(() -> {
                Arrangement rows = wiring.arrange(
                        side == 0 ? "left" : "right", new Layout(order, keyWidth), Wiring.Merging.WHEN_STEPPED);
                own.put(side, rows);
                return History.of(rows, order);
            }));
        }
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        requireNonNull(own.get(port)).append(epoch, batch);
    }

    @Override
    public List<Arrangement> inputs() {
        return List.copyOf(own.values());
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] bytes) {
        Cursor cursor = Cursor.read(bytes);
        while (cursor.term() < TERMS) {
            Cursor next = slice(epoch, cursor);
            if (next != null) {
                return next.toBytes();
            }
            cursor = Cursor.startOf(cursor.term() + 1);
        }
        return null;
    }

    /** Returns null if the cursor's term is done. */
    private @Nullable Cursor slice(long epoch, Cursor cursor) {
        int term = cursor.term();
        int side = term % 2;
        Optional<Part> changes = (term < 2
                        ? sides.get(side).gained(epoch)
                        : sides.get(side).lost(epoch))
                .filter(part -> part.records() > 0);
        Optional<Part> others = changes.flatMap(unused ->
                        side == 0 ? sides.get(1).before(epoch) : sides.get(0).now(epoch))
                .filter(part -> part.records() > 0);
        if (changes.isEmpty() || others.isEmpty()) {
            return null;
        }
        boolean swapped = cursor.after() == null && cursor.last() == null
                ? changes.get().records() > SWAP_RATIO * others.get().records()
                : cursor.swapped();
        Cursor from = new Cursor(term, swapped, cursor.after(), cursor.last(), cursor.matchedUpTo(), cursor.paired());
        return swapped
                ? drive(epoch, 1 - side, others.get(), changes.get(), from)
                : drive(epoch, side, changes.get(), others.get(), from);
    }

    private @Nullable Cursor drive(long epoch, int side, Part driver, Part others, Cursor cursor) {
        Slice range = range(driver, cursor);
        Batch changes = driver.diffs(range.rows());
        if (!changes.isEmpty()) {
            Batch keys = RowOrder.distinctKeys(changes, keyWidth);
            Slice matches = others.runs()
                    .read(runs -> runs.lookup(
                            keys, cursor.matchedUpTo(), wiring.sizes().sliceRows()));
            Batch found = matches.rows();
            Reach reach = found.isEmpty()
                    ? new Reach(0, cursor.paired())
                    : emitPairs(epoch, side, changes, others.shape().apply(found), cursor.paired());
            int taken = reach.matches();
            Batch matchedUpTo = taken == found.size()
                    ? matches.resumeAfter()
                    : taken == 0 ? cursor.matchedUpTo() : found.row(taken - 1);
            if (matchedUpTo != null || taken < found.size()) {
                return new Cursor(
                        cursor.term(),
                        cursor.swapped(),
                        cursor.after(),
                        range.rows().lastRow(),
                        matchedUpTo,
                        reach.paired());
            }
        }
        return range.resumeAfter() == null
                ? null
                : new Cursor(cursor.term(), cursor.swapped(), range.resumeAfter(), null, null, 0);
    }

    /** The next range of the driving rows, or again the one that is being matched. */
    private Slice range(Part driver, Cursor cursor) {
        Slice slice = driver.scan(cursor.after(), wiring.sizes().sliceRows());
        Batch last = cursor.last();
        if (last == null) {
            return slice;
        }
        List<Batch> parts = new ArrayList<>(List.of(slice.rows()));
        while (slice.resumeAfter() != null && driver.order().compare(slice.resumeAfter(), 0, last, 0) < 0) {
            slice = driver.scan(slice.resumeAfter(), wiring.sizes().sliceRows());
            parts.add(slice.rows());
        }
        Batch rows = Batch.concat(parts);
        return new Slice(rows.slice(0, driver.order().upperBound(rows, 0, last, 0)), last);
    }

    /** Pairs matches with the changes of their key until the slice is full. Takes how many the first has met already. */
    private Reach emitPairs(long epoch, int side, Batch changes, Batch matches, int alreadyPaired) {
        int budget = 4 * wiring.sizes().sliceRows();
        long room = wiring.sizes().sliceBytes();
        int[] changeLengths = changes.lengths();
        int[] matchLengths = matches.lengths();
        int paired = alreadyPaired;
        int[] changeRows = new int[Math.min(budget, matches.size())];
        int[] matchRows = new int[changeRows.length];
        Seeker seeker = new Seeker(order, changes, matches.prefix(keyWidth));
        boolean[] continues = RowOrder.continuesKey(matches, keyWidth);
        int pairs = 0;
        int from = 0;
        int to = 0;
        int match = 0;
        for (; match < matches.size() && pairs < budget && room > 0; match++) {
            if (!continues[match]) {
                from = seeker.lowerBound(to, match);
                to = seeker.upperBound(from, match);
            }
            if (pairs + to - from > changeRows.length) {
                changeRows = Arrays.copyOf(changeRows, 2 * (pairs + to - from));
                matchRows = Arrays.copyOf(matchRows, changeRows.length);
            }
            int change = from + paired;
            for (; change < to && room > 0; change++) {
                changeRows[pairs] = change;
                matchRows[pairs++] = match;
                room -= (long) changeLengths[change] + matchLengths[match];
            }
            paired = change < to ? change - from : 0;
            if (paired > 0) {
                break;
            }
        }
        Batch left = side == 0 ? changes.gather(changeRows, pairs) : matches.gather(matchRows, pairs);
        Batch right = side == 0 ? matches.gather(matchRows, pairs) : changes.gather(changeRows, pairs);
        List<Column> columns = new ArrayList<>(left.columns());
        columns.addAll(right.columns());
        wiring.emit(epoch, Batch.of(columns, left.diffs().times(right.diffs())).withoutZeros());
        return new Reach(match, paired);
    }
}
