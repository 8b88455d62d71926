package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.Seeker;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Faults;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.Effect;
import io.riffle.serdes.KeyedRows;
import io.riffle.serdes.Stamps;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a new definition of a table, as messages, those rows of the old one that its topic cannot give again: the ones whose
 * message has expired, with nulls in any new column, and the values that Debezium left out of a row's message.
 */
record Inheritance(Node.Inherit node, Imports imports, Wiring wiring) implements Operator {
    @Override
    public void accept(int port, long epoch, Batch batch) {
        throw new IllegalStateException("an inheritance has no input");
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        Imports.Change change = imports.of(0);
        Imports.Version former = change.now();
        if (former == null || change.before() != null) {
            return null;
        }
        Slice slice = former.rows()
                .read(runs -> runs.scan(Cursors.row(cursor), wiring.sizes().sliceRows()));
        if (!slice.rows().isEmpty()) {
            KeyedRows layout = new KeyedRows(node.former());
            Batch rows = slice.rows();
            IntPredicate hasExpired = hasExpired(layout, rows, node.starts());
            BytesColumn unavailable = layout.unavailable(rows);
            wiring.emit(epoch, asMessages(layout, rows.filter(hasExpired), true));
            wiring.emit(
                    epoch,
                    asMessages(
                            layout, rows.filter(row -> !hasExpired.test(row) && unavailable.length(row) > 0), false));
        }
        return Cursors.after(slice.resumeAfter());
    }

    /** Some sorted messages, less those that would bring back a row which the old definition has seen deleted. */
    Batch sift(Batch messages) {
        Imports.Version former = imports.of(0).now();
        if (former == null || messages.isEmpty()) {
            return messages;
        }
        KeyedRows layout = new KeyedRows(node.source());
        Batch rows = former.rows().read(runs -> runs.lookup(RowOrder.distinctKeys(messages, layout.keyWidth())));
        Seeker standing =
                new Seeker(RowOrder.ASCENDING, rows.isEmpty() ? rows : rows.prefix(layout.keyWidth()), messages);
        Stamps stamps = layout.stamps(messages);
        return messages.filter(row ->
                stamps.effect(row) != Effect.PUT || !stamps.isBefore(row, node.ends()) || standing.contains(row));
    }

    private static IntPredicate hasExpired(KeyedRows layout, Batch rows, List<Long> starts) {
        Stamps stamps = layout.stamps(rows);
        return row -> stamps.isBefore(row, starts);
    }

    /** A row whose message is read again comes before all that is read, only to supply the values that this lacks. */
    private Batch asMessages(KeyedRows former, Batch rows, boolean hasExpired) {
        if (rows.isEmpty()) {
            return rows;
        }
        KeyedRows layout = new KeyedRows(node.source());
        Stamps old = former.stamps(rows);
        long[] beforeAll = IntStream.range(0, rows.size())
                .map(row -> (int) old.partitions().get(row))
                .mapToLong(partition ->
                        (partition < node.starts().size() ? node.starts().get(partition) : 0) - 1)
                .toArray();
        List<Column> columns = new ArrayList<>(rows.columns().subList(0, layout.keyWidth()));
        columns.addAll(new Stamps(
                        node.source().table().reading().latestBy(),
                        old.partitions(),
                        hasExpired ? old.offsets() : LongColumn.of(beforeAll),
                        old.timestamps(),
                        old.positions(),
                        old.effects())
                .columns());
        BitSet added = new BitSet();
        for (int value = 0; value < layout.valueCount(); value++) {
            int column = layout.values().get(value);
            int origin = node.origins().get(column);
            int place = former.values().indexOf(origin);
            Type type = node.source().table().fields().get(column).type();
            added.set(value, place < 0);
            Expr inherited = place < 0
                    ? new Expr.Literal(null, type)
                    : as(
                            new Expr.Ref(
                                    former.firstValue() + place,
                                    node.former().table().fields().get(origin).type()),
                            type);
            columns.add(Excerpt.compute(List.of(inherited), rows, HostFunctions.NONE)
                    .column(0));
        }
        columns.add(renumbered(former.errors(rows)));
        columns.add(Values.column(Kind.BYTEA, List.of(hasExpired ? new byte[0] : added.toByteArray()))
                .repeat(0, rows.size()));
        return rows.withColumns(columns);
    }

    private static Expr as(Expr value, Type type) {
        return value.type().fitsIn(type) ? value : Expr.call(Forms.ASSIGN, type, value);
    }

    /** Faults know a column by its place in the table. */
    private Column renumbered(BytesColumn faults) {
        if (!Faults.areIn(faults)) {
            return faults;
        }
        List<byte[]> all = new ArrayList<>();
        for (int row = 0; row < faults.size(); row++) {
            SortedMap<Integer, byte[]> kept = new TreeMap<>();
            Faults.unpack(faults.get(row)).forEach((column, error) -> {
                if (column == Faults.WHOLE_ROW || node.origins().contains(column)) {
                    kept.put(
                            column == Faults.WHOLE_ROW ? column : node.origins().indexOf(column), error);
                }
            });
            all.add(Faults.pack(kept));
        }
        return Values.column(Kind.BYTEA, all);
    }
}
