package io.riffle.topology.local;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.state.Runs;
import io.riffle.state.Sizes;
import io.riffle.state.Slice;
import io.riffle.topology.operator.ImportedColumns;
import io.riffle.topology.operator.Imports;
import io.riffle.topology.read.Lease;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Reads what a {@link Node.Lookup} needs of an arrangement. */
public final class LookupReader {
    private final Node.Lookup node;
    private final Runs runs;
    private final RowOrder order;
    private final ImportedColumns columns;
    private final UnaryOperator<Batch> current;
    private final Consumer<Batch> sink;

    /**
     * @param current leaves out the stored rows that no longer stand
     * @param sink takes rows of the look-up's columns
     */
    public LookupReader(
            Node.Lookup node,
            Imported imported,
            Imports.Version version,
            UnaryOperator<Batch> current,
            Consumer<Batch> sink) {
        this.node = node;
        this.runs = version.rows();
        this.order = new RowOrder(version.view().order());
        this.columns = new ImportedColumns(version.view(), imported, node.columns(), 0, false);
        this.current = current;
        this.sink = sink;
    }

    public void read() {
        if (node.keys().isEmpty()) {
            return;
        }
        Batch keys = order.consolidate(
                Batch.concat(node.keys().stream().map(LookupReader::row).toList()));
        if (node.least() == null && node.greatest() == null && node.limit() == null) {
            Lease.drain(
                    after -> runs.read(all -> Lease.slice(all, keys, after, Sizes.DEFAULT.sliceRows())),
                    rows -> give(current.apply(rows)));
        } else {
            IntStream.range(0, keys.size()).forEach(key -> walk(keys.row(key)));
        }
    }

    /** Hands on rows as they are stored. */
    public void give(Batch stored) {
        if (!stored.isEmpty()) {
            sink.accept(columns.of(stored).withoutZeros());
        }
    }

    private static Batch row(List<Expr.Literal> values) {
        return Batch.inserts(values.stream().map(Expr.Literal::column).toList(), 1);
    }

    private record Bound(Batch key, boolean inclusive) {}

    /** Where the rows of a key begin or end, in the order in which they are stored. No comparison lets a null through. */
    private Bound bound(Batch key, boolean isEnd) {
        Direction direction = order.direction(key.columns().size());
        boolean isGreatest = isEnd != direction.descending();
        Node.Lookup.Edge edge = isGreatest ? node.greatest() : node.least();
        Node.Lookup.Edge opposite = isGreatest ? node.least() : node.greatest();
        if (edge == null && opposite != null && direction.nullsFirst() != isEnd) {
            edge = new Node.Lookup.Edge(new Expr.Literal(null, opposite.value().type()), false);
        }
        if (edge == null) {
            return new Bound(key, true);
        }
        List<Column> longer = new ArrayList<>(key.columns());
        longer.add(edge.value().column());
        return new Bound(key.withColumns(longer), edge.inclusive());
    }

    private void walk(Batch key) {
        Node.Lookup.Limit limit = node.limit();
        boolean backwards = limit != null && limit.backwards();
        Bound near = bound(key, backwards);
        Bound far = bound(key, !backwards);
        long wanted = limit == null ? Long.MAX_VALUE : limit.rows();
        while (true) {
            Bound from = near;
            Slice slice = runs.read(all -> all.walk(from.key(), from.inclusive(), backwards));
            Batch rows = within(current.apply(slice.rows()), far, backwards);
            long[] copies = wanted > 0 && limit != null ? passing(rows, limit) : new long[0];
            for (int step = 0; limit != null && step < copies.length && wanted > 0; step++) {
                int row = backwards ? copies.length - 1 - step : step;
                wanted -= copies[row];
                far = wanted > 0 ? far : new Bound(rows.prefix(limit.width()).row(row), true);
            }
            give(within(rows, far, backwards));
            Batch end = slice.resumeAfter();
            if (end == null || within(end, far, backwards).isEmpty()) {
                return;
            }
            near = new Bound(end, false);
        }
    }

    private Batch within(Batch rows, Bound far, boolean backwards) {
        int cut = far.inclusive() == backwards
                ? order.lowerBound(rows, 0, far.key(), 0)
                : order.upperBound(rows, 0, far.key(), 0);
        return backwards ? rows.slice(cut, rows.size()) : rows.slice(0, cut);
    }

    /** For each stored row, how many copies of it count towards the limit. */
    private long[] passing(Batch stored, Node.Lookup.Limit limit) {
        long[] copies = new long[stored.size()];
        if (copies.length > 0) {
            Batch rows = columns.of(stored);
            LongColumn holds =
                    (LongColumn) Evaluator.of(limit.condition()).evaluate(rows, new RowErrors(copies.length));
            Arrays.setAll(
                    copies,
                    row -> holds.isNull(row) || holds.get(row) == 0
                            ? 0
                            : rows.diffs().get(row));
        }
        return copies;
    }
}
