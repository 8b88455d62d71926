package io.riffle.core.batch;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A total order on rows: column by column, the leading ones in the given directions and all others ascending.
 *
 * <p>Rows of different width compare on the columns that both have, so a key equals every row that starts with it.
 */
public record RowOrder(List<Direction> directions) {
    public static final RowOrder ASCENDING = new RowOrder(List.of());

    /** A key's columns ascending, and then others in the given directions. */
    public static RowOrder within(int keyWidth, List<Direction> directions) {
        return new RowOrder(
                Stream.concat(Collections.nCopies(keyWidth, Direction.ASC_NULLS_LAST).stream(), directions.stream())
                        .toList());
    }

    public Direction direction(int column) {
        return column < directions.size() ? directions.get(column) : Direction.ASC_NULLS_LAST;
    }

    public int compare(Batch left, int leftRow, Batch right, int rightRow) {
        int width = Math.min(left.columns().size(), right.columns().size());
        for (int column = 0; column < width; column++) {
            int order = direction(column).compare(left.column(column), leftRow, right.column(column), rightRow);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }

    /** The first row of {@code sorted}, from {@code from} on, that is not before the target. In a loop, use a {@link Seeker}. */
    public int lowerBound(Batch sorted, int from, Batch target, int targetRow) {
        return new Seeker(this, sorted, target).lowerBound(from, targetRow);
    }

    /** The first row of {@code sorted}, from {@code from} on, that is after the target. */
    public int upperBound(Batch sorted, int from, Batch target, int targetRow) {
        return new Seeker(this, sorted, target).upperBound(from, targetRow);
    }

    /** The rows of {@code sorted} that are after one row and not after another. Null is no bound. */
    public Batch between(Batch sorted, @Nullable Batch after, @Nullable Batch last) {
        int from = after == null ? 0 : upperBound(sorted, 0, after, 0);
        return sorted.slice(from, last == null ? sorted.size() : upperBound(sorted, from, last, 0));
    }

    /** The row numbers in order. Equal rows keep their order. */
    public int[] sort(Batch batch) {
        return Sorter.sort(batch, this).rows();
    }

    /** The batch as a run: sorted, with equal rows summed and zeros gone. */
    public Batch consolidate(Batch batch) {
        Sorter.Sorted sorted = Sorter.sort(batch, this);
        int[] rows = sorted.rows();
        int[] groupOfRow = new int[rows.length];
        int[] representatives = new int[rows.length];
        int groups = 0;
        boolean inOrder = true;
        for (int i = 0; i < rows.length; i++) {
            if (!sorted.equalsPrevious()[i]) {
                representatives[groups++] = rows[i];
            }
            groupOfRow[rows[i]] = groups - 1;
            inOrder &= rows[i] == i;
        }
        return (inOrder && groups == rows.length ? batch : batch.sum(groupOfRow, representatives, groups))
                .withoutZeros();
    }

    /** Merges runs. A radix sort of them all is faster than a heap that compares across columns. */
    public Batch merge(List<Batch> runs) {
        return runs.size() == 1 ? runs.get(0) : consolidate(Batch.concat(runs));
    }

    /** For each row, whether its first {@code width} columns equal those of the row before it. */
    public static boolean[] continuesKey(Batch batch, int width) {
        boolean[] same = new boolean[batch.size()];
        Arrays.fill(same, Math.min(1, same.length), same.length, true);
        for (Column column : batch.columns().subList(0, width)) {
            if (column instanceof LongColumn longs && !longs.mayHaveNulls()) {
                for (int row = 1; row < same.length; row++) {
                    same[row] &= longs.get(row) == longs.get(row - 1);
                }
            } else {
                for (int row = 1; row < same.length; row++) {
                    same[row] = same[row] && Direction.ASC_NULLS_LAST.compare(column, row, column, row - 1) == 0;
                }
            }
        }
        return same;
    }

    /** Sums the equal rows that lie side by side. */
    public static Batch sumNeighbours(Batch rows) {
        boolean[] same = continuesKey(rows, rows.columns().size());
        int[] groupOfRow = new int[same.length];
        int[] representatives = new int[same.length];
        int groups = 0;
        for (int row = 0; row < same.length; row++) {
            if (!same[row]) {
                representatives[groups++] = row;
            }
            groupOfRow[row] = groups - 1;
        }
        return (groups == same.length ? rows : rows.sum(groupOfRow, representatives, groups)).withoutZeros();
    }

    /** The last row of each key, in ascending order of the keys. */
    public static Batch lastOfEachKey(Batch rows, int width) {
        Sorter.Sorted sorted = Sorter.sort(rows.prefix(width), ASCENDING);
        int[] order = sorted.rows();
        int count = 0;
        for (int i = 0; i < order.length; i++) {
            if (i + 1 == order.length || !sorted.equalsPrevious()[i + 1]) {
                order[count++] = order[i];
            }
        }
        return rows.gather(order, count);
    }

    /** The distinct keys of a sorted batch. */
    public static Batch distinctKeys(Batch sorted, int width) {
        boolean[] same = continuesKey(sorted, width);
        return sorted.prefix(width).filter(row -> !same[row]);
    }
}
