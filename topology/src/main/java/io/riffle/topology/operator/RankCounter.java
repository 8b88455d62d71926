package io.riffle.topology.operator;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Counts;
import io.riffle.core.plan.Node.TopK.Bounds;
import io.riffle.core.plan.Node.TopK.Rank;

/** The ranks reached on a walk down one group. It is told whether each row ties with the row before it. */
final class RankCounter {
    private final Bounds bounds;
    /** The copies of all rows passed. */
    private long copies;
    /** The copies of the rows before the current sort value. */
    private long copiesBeforeValue;
    /** The sort values before the current one that have any copies. */
    private long valuesBeforeValue;

    RankCounter(Bounds bounds) {
        this.bounds = bounds;
    }

    void reset() {
        copies = 0;
        copiesBeforeValue = 0;
        valuesBeforeValue = 0;
    }

    /** The rank that the next row's first copy would have. */
    long next(Rank rank, boolean tied) {
        long before = switch (rank) {
            case ROW_NUMBER -> copies;
            case RANK -> tied ? copiesBeforeValue : copies;
            case DENSE_RANK -> valuesBeforeValue + (!tied && copies > copiesBeforeValue ? 1 : 0);
        };
        return Counts.add(before, 1);
    }

    /** Whether the next row and all after it are beyond the limit. */
    boolean isPast(boolean tied) {
        return next(bounds.rank(), tied) > bounds.last();
    }

    /** How many of the next row's copies are within the bounds. */
    long selected(boolean tied, long count) {
        long first = next(bounds.rank(), tied);
        if (bounds.rank() == Rank.ROW_NUMBER) {
            return Math.max(
                    0, Math.min(Counts.add(first - 1, count), bounds.last()) - Math.max(first - 1, bounds.offset()));
        }
        return first > bounds.offset() && first <= bounds.last() ? count : 0;
    }

    /** The row number of the next row's first selected copy. */
    long firstSelected() {
        return 1 + (bounds.rank() == Rank.ROW_NUMBER ? Math.max(copies, bounds.offset()) : copies);
    }

    void pass(boolean tied, long count) {
        if (!tied) {
            valuesBeforeValue += copies > copiesBeforeValue ? 1 : 0;
            copiesBeforeValue = copies;
        }
        copies = Counts.add(copies, count);
    }

    void write(ByteWriter out) {
        out.writeLong(copies).writeLong(copiesBeforeValue).writeLong(valuesBeforeValue);
    }

    void read(ByteReader in) {
        copies = in.readLong();
        copiesBeforeValue = in.readLong();
        valuesBeforeValue = in.readLong();
    }
}
