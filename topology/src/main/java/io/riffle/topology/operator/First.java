package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.Seeker;
import io.riffle.core.plan.Node;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives a row for each key that enters its input. Rows are stored only during their epoch. What stays is each key with the number of
 * its rows, or, where keys lapse, with the times of the rows that were given for it.
 */
final class First implements Operator {
    private final Node.First node;
    private final Wiring wiring;
    private final int keyWidth;
    private final Arrangement keys;
    private final Arrangement input;

    First(Node.First node, Wiring wiring) {
        this.node = node;
        this.wiring = wiring;
        this.keyWidth = node.keyWidth();
        this.keys = wiring.arrange("keys", Layout.ascending(keyWidth), Wiring.Merging.WHEN_STEPPED);
        this.input =
                wiring.arrange("input", new Layout(RowOrder.within(keyWidth, node.order()), 0), Wiring.Merging.NEVER);
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        input.append(epoch, batch);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        Slice slice =
                input.runs().at(epoch).scan(Cursors.row(cursor), wiring.sizes().sliceRows());
        Batch rows = slice.rows();
        if (!rows.isEmpty()) {
            Node.First.Lapse lapse = node.lapse();
            Batch given = lapse == null ? entering(epoch, rows) : spaced(epoch, rows, lapse);
            wiring.emit(epoch, Batch.inserts(given.columns(), given.size()));
        }
        if (slice.resumeAfter() == null) {
            input.discardUpTo(epoch);
        }
        return Cursors.after(slice.resumeAfter());
    }

    /**
     * A key that had no row can only gain some, so its first slice has counted it by the time that the next one looks. One that had
     * rows does not enter, however its count goes meanwhile.
     */
    private Batch entering(long epoch, Batch rows) {
        boolean[] continues = RowOrder.continuesKey(rows, keyWidth);
        Batch firsts = rows.filter(row -> !continues[row]);
        Batch wanted = firsts.prefix(keyWidth);
        Seeker before =
                new Seeker(RowOrder.ASCENDING, keys.runs().upTo(epoch - 1).lookup(wanted), wanted);
        Seeker meanwhile = new Seeker(RowOrder.ASCENDING, keys.runs().at(epoch).lookup(wanted), wanted);
        keys.appendRun(
                epoch, RowOrder.sumNeighbours(rows.withColumns(rows.columns().subList(0, keyWidth))));
        return firsts.filter(row -> !before.contains(row) && !meanwhile.contains(row));
    }

    private Batch spaced(long epoch, Batch rows, Node.First.Lapse lapse) {
        Batch known = keys.runs().upTo(epoch).lookup(RowOrder.distinctKeys(rows, keyWidth));
        Seeker seeker = new Seeker(RowOrder.ASCENDING, known, rows.prefix(keyWidth));
        boolean[] continues = RowOrder.continuesKey(rows, keyWidth);
        LongColumn times = (LongColumn) rows.column(lapse.time().column());
        boolean[] isGiven = new boolean[rows.size()];
        long freeFrom = Long.MIN_VALUE;
        int end = 0;
        for (int row = 0; row < isGiven.length; row++) {
            if (!continues[row]) {
                int start = seeker.lowerBound(end, row);
                end = seeker.upperBound(start, row);
                freeFrom = end == start
                        ? Long.MIN_VALUE
                        : ((LongColumn) known.column(keyWidth)).get(end - 1) + lapse.micros();
            }
            isGiven[row] = times.get(row) >= freeFrom;
            freeFrom = isGiven[row] ? times.get(row) + lapse.micros() : freeFrom;
        }
        Batch given = rows.filter(row -> isGiven[row]);
        List<Column> stored = new ArrayList<>(given.columns().subList(0, keyWidth));
        stored.add(given.column(lapse.time().column()));
        keys.appendRun(epoch, Batch.inserts(stored, given.size()));
        return given;
    }
}
