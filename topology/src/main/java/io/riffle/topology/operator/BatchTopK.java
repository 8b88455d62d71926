package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.RowRanges;
import io.riffle.core.plan.Node;

/**
 * The best rows of each group within one batch of inserts. A row that loses there can never win, so this is all that
 * the bucket stage of a monotonic top-k needs to do, and it stores nothing.
 */
public final class BatchTopK {
    private BatchTopK() {}

    static RowOrder order(Node.TopK node) {
        return RowOrder.within(node.groupWidth(), node.order());
    }

    /** The rows up to the limit, with all their copies, as a run. */
    static Batch top(Node.TopK node, Batch inserts) {
        return topOfSorted(node, order(node).consolidate(inserts));
    }

    /** As {@link #top}, of a run. It selects ranges of rows and builds no rank column. */
    public static Batch topOfSorted(Node.TopK node, Batch sorted) {
        boolean[] sameGroup = RowOrder.continuesKey(sorted, node.groupWidth());
        boolean[] ties = node.bounds().rank() == Node.TopK.Rank.ROW_NUMBER
                ? sameGroup
                : RowOrder.continuesKey(sorted, node.groupWidth() + node.order().size());
        LongColumn diffs = sorted.diffs();
        RankCounter counter = new RankCounter(node.bounds());
        RowRanges ranges = new RowRanges();
        for (int row = 0; row < sameGroup.length; ) {
            int start = row;
            counter.reset();
            while (row < sameGroup.length && (row == start || sameGroup[row]) && !counter.isPast(ties[row])) {
                counter.pass(ties[row], diffs.get(row));
                row++;
            }
            ranges.add(start, row);
            while (row < sameGroup.length && (row == start || sameGroup[row])) {
                row++;
            }
        }
        return ranges.select(sorted);
    }
}
