package io.riffle.topology.operator;

import io.riffle.core.aggregate.ArrayCollector;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.Storage;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Values;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.RunSet;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Collects each key's values into an array. Input is stored in the array's order, and a step reads each changed group
 * as it was and as it is. That costs as much as the array that it emits, and the limit on its size bounds a slice.
 */
final class Collect implements Operator {
    /** One version of the group that is being read, and the rows of those that are done. */
    private final class Version {
        private final int count;
        private final List<Batch> keys = new ArrayList<>();
        private final ColumnBuilder arrays = Storage.BYTES.builder(16);
        private final BitSet tooLarge = new BitSet();
        private ArrayCollector values = new ArrayCollector(node.element());
        private boolean hasRows;

        Version(int count) {
            this.count = count;
        }

        void add(Batch rows, int row) {
            long copies = ((LongColumn) rows.counts().get(count)).get(row);
            int last = rows.columns().size() - 1;
            hasRows |= copies > 0;
            if (copies > 0 && ((LongColumn) rows.column(last)).get(row) != 0) {
                values.add(rows.column(last - 1), row, node.distinct() ? 1 : copies);
            }
        }

        void endGroup(Batch key) {
            if (hasRows) {
                tooLarge.set(keys.size(), values.isTooLarge());
                keys.add(key);
                Values.append(arrays, values.array());
            }
            values = new ArrayCollector(node.element());
            hasRows = false;
        }

        Batch finish(long epoch, long diff) {
            List<Column> columns = new ArrayList<>(Batch.concat(keys).columns());
            columns.add(arrays.build());
            Batch rows = Batch.of(columns, LongColumn.constant(diff, keys.size()));
            RowErrors errors = new RowErrors(keys.size());
            tooLarge.stream().forEach(row -> errors.add(row, ArrayCollector.tooLarge()));
            return wiring.withoutFailed(epoch, rows, errors);
        }
    }

    private final Node.Collect node;
    private final Wiring wiring;
    private final RowOrder order;
    private final Arrangement input;

    Collect(Node.Collect node, Wiring wiring) {
        this.node = node;
        this.wiring = wiring;
        this.order = RowOrder.within(node.keyWidth(), node.order());
        this.input = wiring.arrange("input", new Layout(order, node.keyWidth()), Wiring.Merging.WHEN_STEPPED);
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        input.append(epoch, batch);
    }

    @Override
    public List<Arrangement> inputs() {
        return List.of(input);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        Slice changes =
                input.runs().at(epoch).scan(Cursors.row(cursor), wiring.sizes().sliceRows());
        if (changes.rows().isEmpty()) {
            return Cursors.after(changes.resumeAfter());
        }
        List<Version> versions = List.of(new Version(0), new Version(1));
        Batch keys = RowOrder.distinctKeys(changes.rows(), node.keyWidth());
        int done = read(BothVersions.of(input.runs(), epoch), keys, versions);
        wiring.emit(
                epoch,
                RowOrder.ASCENDING.consolidate(Batch.concat(List.of(
                        versions.get(0).finish(epoch, -1), versions.get(1).finish(epoch, 1)))));
        return done == keys.size() && changes.resumeAfter() == null ? null : Cursors.after(keys.row(done - 1));
    }

    /** Reads the first groups of some keys, and returns how many. */
    private int read(RunSet runs, Batch keys, List<Version> versions) {
        Slice slice = runs.lookup(keys, null, wiring.sizes().sliceRows());
        int row = 0;
        for (int key = 0; key < keys.size(); key++) {
            boolean fillsSlice = false;
            while (true) {
                for (int end = order.upperBound(slice.rows(), row, keys, key); row < end; row++) {
                    versions.get(0).add(slice.rows(), row);
                    versions.get(1).add(slice.rows(), row);
                }
                Batch rest = slice.resumeAfter();
                if (rest == null || order.compare(rest, 0, keys, key) > 0) {
                    break;
                }
                fillsSlice = true;
                if (versions.stream().allMatch(version -> version.values.isTooLarge())) {
                    break;
                }
                slice = runs.lookup(
                        keys.slice(key, key + 1), rest, wiring.sizes().sliceRows());
                row = 0;
            }
            Batch current = keys.slice(key, key + 1);
            versions.forEach(version -> version.endGroup(current));
            if (fillsSlice) {
                return key + 1;
            }
        }
        return keys.size();
    }
}
