package io.riffle.core.batch;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;

/**
 * Diffs held by column. The first count is each row's signed number of copies; on their way into a reduce, and in its
 * arrangement, rows have further counts, which are its accumulators.
 */
public record Batch(List<Column> columns, List<Column> counts) {
    /** No rows, for when the columns are not known. */
    public static final Batch EMPTY = inserts(List.of(), 0);

    public static Batch of(List<Column> columns, LongColumn diffs) {
        return new Batch(columns, List.of(diffs));
    }

    /** Each row inserted once. */
    public static Batch inserts(List<Column> columns, int size) {
        return of(columns, LongColumn.constant(1, size));
    }

    public static Batch concat(List<Batch> batches) {
        List<Batch> parts = new ArrayList<>(batches);
        parts.removeIf(Batch::isEmpty);
        if (parts.size() <= 1) {
            return parts.isEmpty() ? EMPTY : parts.get(0);
        }
        return new Batch(concat(parts, Batch::columns), concat(parts, Batch::counts));
    }

    private static List<Column> concat(List<Batch> batches, Function<Batch, List<Column>> side) {
        int width = side.apply(batches.get(0)).size();
        List<Column> result = new ArrayList<>(width);
        for (int index = 0; index < width; index++) {
            List<Column> pieces = new ArrayList<>(batches.size());
            for (Batch batch : batches) {
                pieces.add(side.apply(batch).get(index));
            }
            result.add(Column.concat(pieces));
        }
        return result;
    }

    public int size() {
        return diffs().size();
    }

    public boolean isEmpty() {
        return size() == 0;
    }

    public Column column(int index) {
        return columns.get(index);
    }

    public LongColumn diffs() {
        return (LongColumn) counts.get(0);
    }

    public Batch withColumns(List<Column> newColumns) {
        return new Batch(newColumns, counts);
    }

    /** The given columns, in the given order, sharing their arrays. */
    public Batch project(List<Integer> indexes) {
        List<Column> picked = new ArrayList<>(indexes.size());
        for (int index : indexes) {
            picked.add(columns.get(index));
        }
        return withColumns(picked);
    }

    /** With zeros in the place of the columns that are not wanted. */
    public Batch masked(IntPredicate wanted) {
        List<Column> kept = new ArrayList<>(columns);
        for (int column = 0; column < kept.size(); column++) {
            if (!wanted.test(column)) {
                kept.set(column, LongColumn.constant(0, size()));
            }
        }
        return withColumns(kept);
    }

    /** The first columns alone, each row once. */
    public Batch prefix(int width) {
        return inserts(columns.subList(0, width), size());
    }

    public Batch gather(int[] rows, int count) {
        return map(column -> column.gather(rows, count));
    }

    public Batch slice(int from, int to) {
        return from == 0 && to == size() ? this : map(column -> column.slice(from, to));
    }

    /** One row, copied so that it does not keep the batch in memory. */
    public Batch row(int row) {
        return gather(new int[] {row}, 1);
    }

    public Batch lastRow() {
        return row(size() - 1);
    }

    public Batch filter(IntPredicate keep) {
        int[] rows = new int[size()];
        int count = 0;
        for (int row = 0; row < rows.length; row++) {
            if (keep.test(row)) {
                rows[count++] = row;
            }
        }
        return count == rows.length ? this : gather(rows, count);
    }

    public Batch negate() {
        LongColumn minusOne = LongColumn.constant(-1, size());
        return new Batch(columns, map(counts, count -> ((Summable) count).times(minusOne)));
    }

    /** The rows with any count that is not zero. */
    public Batch withoutZeros() {
        LongColumn diffs = diffs();
        if (diffs.isConstant() && diffs.get(0) != 0) {
            return this;
        }
        Summable[] others = new Summable[counts.size() - 1];
        Arrays.setAll(others, count -> (Summable) counts.get(count + 1));
        return filter(row -> diffs.get(row) != 0 || anyNotZero(others, row));
    }

    private static boolean anyNotZero(Summable[] counts, int row) {
        for (Summable count : counts) {
            if (!count.isZero(row)) {
                return true;
            }
        }
        return false;
    }

    /** One row for each group: the columns of its representative and the summed counts of its rows. */
    public Batch sum(int[] groupOfRow, int[] representatives, int groups) {
        if (groups == size()) {
            return gather(representatives, groups);
        }
        return new Batch(
                map(columns, column -> column.gather(representatives, groups)),
                map(counts, count -> ((Summable) count).sum(groupOfRow, groups)));
    }

    /** About how much memory the rows take. */
    public long bytes() {
        long bytes = 0;
        for (Column column : columns) {
            bytes += column.bytes();
        }
        for (Column count : counts) {
            bytes += count.bytes();
        }
        return bytes;
    }

    /** For each row, the summed lengths of its values that have one. */
    public int[] lengths() {
        int[] lengths = new int[size()];
        for (Column column : columns) {
            if (column instanceof BytesColumn values) {
                for (int row = 0; row < lengths.length; row++) {
                    lengths[row] += values.length(row);
                }
            }
        }
        return lengths;
    }

    /** Cuts the rows into pieces within both bounds, except that a row is never cut. */
    public List<Batch> split(int maxRows, long maxBytes) {
        List<Batch> pieces = new ArrayList<>();
        splitInto(pieces, maxRows, maxBytes);
        return pieces;
    }

    private void splitInto(List<Batch> pieces, int maxRows, long maxBytes) {
        long size = size();
        long count = Math.min(size, Math.max((size - 1) / maxRows, (bytes() - 1) / maxBytes) + 1);
        if (count <= 1) {
            pieces.add(this);
            return;
        }
        for (int piece = 0; piece < count; piece++) {
            slice((int) (size * piece / count), (int) (size * (piece + 1) / count))
                    .splitInto(pieces, maxRows, maxBytes);
        }
    }

    private Batch map(UnaryOperator<Column> change) {
        return new Batch(map(columns, change), map(counts, change));
    }

    private static List<Column> map(List<Column> columns, UnaryOperator<Column> change) {
        List<Column> result = new ArrayList<>(columns.size());
        for (Column column : columns) {
            result.add(change.apply(column));
        }
        return result;
    }
}
