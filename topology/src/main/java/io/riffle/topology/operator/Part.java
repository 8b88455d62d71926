package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.state.RunSet;
import io.riffle.state.Runs;
import io.riffle.state.Slice;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Some stored rows, as an operator is to see them.
 *
 * @param shape gives a row for each stored one, with a diff of zero if that is to be left out
 * @param needs the stored columns that the shape reads, if the rows of different runs need not be summed first
 */
record Part(Runs runs, RowOrder order, UnaryOperator<Batch> shape, Optional<IntPredicate> needs) {
    Part(Runs runs, RowOrder order, UnaryOperator<Batch> shape) {
        this(runs, order, shape, Optional.empty());
    }

    /** As {@link #scan}, in any order. */
    Slice sweep(@Nullable Batch after, int maxRows) {
        return needs.map(wanted -> runs.read(all -> all.sweep(after, maxRows, wanted)))
                .orElseGet(() -> scan(after, maxRows));
    }

    long records() {
        return runs.read(RunSet::records);
    }

    Slice scan(@Nullable Batch after, int maxRows) {
        return runs.read(all -> all.scan(after, maxRows));
    }

    /** The diffs of some stored rows. An update of columns that nobody looks at cancels here. */
    Batch diffs(Batch stored) {
        Batch rows = stored.isEmpty() ? stored : shape.apply(stored);
        LongColumn diffs = rows.diffs();
        boolean retracts = false;
        for (int row = 0; row < (diffs.isConstant() ? 0 : diffs.size()); row++) {
            retracts |= diffs.get(row) < 0;
        }
        return retracts ? RowOrder.sumNeighbours(rows) : rows.isEmpty() ? rows : rows.withoutZeros();
    }

    Part negated() {
        return new Part(runs, order, rows -> shape.apply(rows).negate(), needs);
    }
}
