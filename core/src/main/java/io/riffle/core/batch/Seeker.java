package io.riffle.core.batch;

import org.jspecify.annotations.Nullable;

/**
 * Finds rows of one batch in another that is sorted. A search costs the logarithm of the distance that it moves, so a
 * pass with sorted targets is never worse than a merge.
 */
public final class Seeker {
    private final Column[] sorted;
    private final Column[] targets;
    private final Direction[] directions;
    private final int size;

    /** A single target is as likely to be far as near, so its search halves from the start. */
    private final boolean hasOneTarget;

    /** The first column of each, if plain comparison of longs orders it, which is the usual key. */
    private final @Nullable LongColumn sortedLongs;

    private final @Nullable LongColumn targetLongs;

    /** Compares on the columns that both batches have. */
    public Seeker(RowOrder order, Batch sorted, Batch targets) {
        int width = Math.min(sorted.columns().size(), targets.columns().size());
        this.sorted = new Column[width];
        this.targets = new Column[width];
        this.directions = new Direction[width];
        for (int column = 0; column < width; column++) {
            this.sorted[column] = sorted.column(column);
            this.targets[column] = targets.column(column);
            directions[column] = order.direction(column);
        }
        this.size = sorted.size();
        this.hasOneTarget = targets.size() == 1;
        boolean plain = width > 0
                && this.sorted[0] instanceof LongColumn
                && !directions[0].descending()
                && !this.sorted[0].mayHaveNulls()
                && !this.targets[0].mayHaveNulls();
        this.sortedLongs = plain ? (LongColumn) this.sorted[0] : null;
        this.targetLongs = plain ? (LongColumn) this.targets[0] : null;
    }

    /** The first row, from {@code from} on, that is not before the target. */
    public int lowerBound(int from, int target) {
        return gallop(from, target, 0);
    }

    /** The first row, from {@code from} on, that is after the target. */
    public int upperBound(int from, int target) {
        return gallop(from, target, 1);
    }

    /** Whether any row equals the target. */
    public boolean contains(int target) {
        int row = lowerBound(0, target);
        return row < size && compare(row, target) == 0;
    }

    private int gallop(int from, int target, int stopAt) {
        int low = from;
        int high = hasOneTarget ? size : from;
        for (int step = 1; high < size && compare(high, target) < stopAt; step *= 2) {
            low = high + 1;
            high += step;
        }
        high = Math.min(high, size);
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (compare(middle, target) < stopAt) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private int compare(int row, int target) {
        if (sortedLongs == null || targetLongs == null) {
            return compareFrom(0, row, target);
        }
        int order = Long.compare(sortedLongs.get(row), targetLongs.get(target));
        return order != 0 || sorted.length == 1 ? order : compareFrom(1, row, target);
    }

    private int compareFrom(int first, int row, int target) {
        int order = 0;
        for (int column = first; order == 0 && column < sorted.length; column++) {
            order = directions[column].compare(sorted[column], row, targets[column], target);
        }
        return order;
    }
}
