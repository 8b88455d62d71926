package io.riffle.topology.local;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.state.Runs;
import io.riffle.state.Sizes;
import io.riffle.state.Slice;
import io.riffle.topology.operator.ImportedColumns;
import io.riffle.topology.operator.Imports;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.LookupWalk;
import io.riffle.topology.read.LookupWalk.Bound;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Reads what a {@link Node.Lookup} needs of an arrangement. */
public final class LookupReader {
    private final Node.Lookup node;
    private final Runs runs;
    private final LookupWalk walk;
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
        this.walk = new LookupWalk(node, version.view());
        this.columns = new ImportedColumns(version.view(), imported, node.columns(), 0, false);
        this.current = current;
        this.sink = sink;
    }

    public void read() {
        Node.Lookup.Limit limit = node.limit();
        if (limit == null || !walk.isWhole()) {
            Lease.drain(
                    after -> runs.read(all -> walk.next(all, after, Sizes.DEFAULT.sliceRows(), false)),
                    rows -> give(current.apply(rows)));
        } else {
            IntStream.range(0, walk.keys().size())
                    .forEach(key -> readFirst(walk.keys().row(key), limit));
        }
    }

    /** All rows that it wants start with one of these, which may have no columns. */
    public Batch keys() {
        return walk.keys();
    }

    /** Hands on rows as they are stored. */
    public void give(Batch stored) {
        if (!stored.isEmpty()) {
            sink.accept(columns.of(stored).withoutZeros());
        }
    }

    private void readFirst(Batch key, Node.Lookup.Limit limit) {
        boolean backwards = limit.backwards();
        Bound near = walk.bound(key, backwards);
        Bound far = walk.bound(key, !backwards);
        long wanted = limit.rows();
        while (true) {
            Bound from = near;
            Slice slice = runs.read(all -> all.walk(from.key(), from.inclusive(), backwards));
            Batch rows = walk.within(current.apply(slice.rows()), far, backwards);
            long[] copies = wanted > 0 ? passing(rows, limit) : new long[0];
            for (int step = 0; step < copies.length && wanted > 0; step++) {
                int row = backwards ? copies.length - 1 - step : step;
                wanted -= copies[row];
                far = wanted > 0 ? far : new Bound(rows.prefix(limit.width()).row(row), true);
            }
            give(walk.within(rows, far, backwards));
            Batch end = slice.resumeAfter();
            if (end == null || walk.within(end, far, backwards).isEmpty()) {
                return;
            }
            near = new Bound(end, false);
        }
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
