package io.riffle.topology.operator;

import io.riffle.core.aggregate.Accumulators;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Node;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.RunSet;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates by key. The arrangement holds nothing but the input's counts, which add up as its runs merge. A step
 * retracts each changed group's row as its counts were before the epoch, and emits it as they are after.
 */
final class Reduce implements Operator {
    private final Wiring wiring;
    private final int keyWidth;
    private final boolean alwaysOneRow;
    private final Accumulators accumulators;
    private final Arrangement groups;

    Reduce(Node.Reduce node, Wiring wiring) {
        this.wiring = wiring;
        this.keyWidth = node.keyWidth();
        this.alwaysOneRow = keyWidth == 0 && !node.aggregates().isEmpty();
        this.accumulators = new Accumulators(node.aggregates());
        this.groups = wiring.arrange("groups", Layout.ascending(keyWidth), Wiring.Merging.WHEN_STEPPED);
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        groups.append(epoch, batch);
    }

    @Override
    public List<Arrangement> inputs() {
        return List.of(groups);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        if (alwaysOneRow && wiring.isFirstEpoch() && cursor == null && wiring.bucket() == 0) {
            emit(epoch, Batch.EMPTY, accumulators.zero());
        }
        RunSet runs = groups.runs();
        Slice slice = runs.at(epoch).scan(Cursors.row(cursor), wiring.sizes().sliceRows());
        Batch changes = slice.rows();
        if (!changes.isEmpty()) {
            Batch before = runs.upTo(epoch - 1).lookup(changes.prefix(keyWidth));
            Batch after = before.isEmpty() ? changes : RowOrder.ASCENDING.merge(List.of(before, changes));
            emit(epoch, present(before), present(after));
        }
        return Cursors.after(slice.resumeAfter());
    }

    private Batch present(Batch sums) {
        if (alwaysOneRow) {
            return sums.isEmpty() ? accumulators.zero() : sums;
        }
        LongColumn rows = sums.diffs();
        return sums.filter(row -> rows.get(row) > 0);
    }

    private void emit(long epoch, Batch before, Batch after) {
        Batch inserted = finish(epoch, after, 1);
        Batch retracted = finish(epoch, before, -1);
        wiring.emit(
                epoch,
                retracted.isEmpty()
                        ? inserted
                        : RowOrder.ASCENDING.consolidate(Batch.concat(List.of(retracted, inserted))));
    }

    private Batch finish(long epoch, Batch sums, int diff) {
        if (sums.isEmpty()) {
            return Batch.EMPTY;
        }
        RowErrors errors = new RowErrors(sums.size());
        List<Column> columns = new ArrayList<>(sums.columns());
        columns.addAll(accumulators.finish(sums, errors));
        return wiring.withoutFailed(epoch, Batch.of(columns, LongColumn.constant(diff, sums.size())), errors);
    }
}
