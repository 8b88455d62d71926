package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Expr;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds rows back, in the order of a time, until the frontier of that has passed them. A step gives the sum of those between the
 * last frontier and the new one. No diff can follow for them, and they expire.
 */
final class Final implements Operator {
    private final Wiring wiring;
    private final int column;
    private final Expr frontier;
    private final ObjLongConsumer<Batch> sink;
    private final Arrangement waiting;
    private long released;

    Final(Wiring wiring, int column, Expr frontier, ObjLongConsumer<Batch> sink) {
        this.wiring = wiring;
        this.column = column;
        this.frontier = frontier;
        this.sink = sink;
        this.waiting = wiring.arrange("waiting", Layout.ascending(0), Wiring.Merging.WHEN_STEPPED);
        byte[] note = wiring.note();
        this.released = note == null ? Long.MIN_VALUE : new ByteReader(note).readLong();
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        waiting.append(epoch, moved(batch, column, 0));
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        long until = wiring.valueOf(frontier);
        if (until <= released) {
            return null;
        }
        // Most steps find few rows due.
        Slice slice = cursor == null
                ? waiting.runs().upTo(epoch).scan(released == Long.MIN_VALUE ? null : key(released - 1), 1)
                : waiting.runs()
                        .upTo(epoch)
                        .scan(Cursors.row(cursor), wiring.sizes().sliceRows());
        Batch due = RowOrder.ASCENDING.between(slice.rows(), null, key(until - 1));
        if (!due.isEmpty()) {
            sink.accept(moved(due, 0, column), epoch);
        }
        Batch end = slice.resumeAfter();
        if (end != null && ((LongColumn) end.column(0)).get(0) < until) {
            return Cursors.after(end);
        }
        released = until;
        wiring.keepNote(new ByteWriter(10).writeLong(until).toBytes());
        return null;
    }

    private static Batch key(long time) {
        return Batch.inserts(List.of(LongColumn.of(time)), 1);
    }

    private static Batch moved(Batch rows, int from, int to) {
        List<Column> columns = new ArrayList<>(rows.columns());
        columns.add(to, columns.remove(from));
        return rows.withColumns(columns);
    }
}
