package io.riffle.core.batch;

import java.util.List;

/** An immutable sequence of values in primitive arrays. */
public sealed interface Column permits LongColumn, BytesColumn, CompositeColumn {
    Storage storage();

    int size();

    /** False only if no row is null. */
    boolean mayHaveNulls();

    boolean isNull(int row);

    /** The rows {@code rows[0..count)}, in that order. */
    Column gather(int[] rows, int count);

    /** A range of rows that shares this column's arrays. */
    Column slice(int from, int to);

    /** Compares two values that are not null. Only identical values compare as equal. */
    int compare(int row, Column other, int otherRow);

    /** Folds each row's value into its hash. */
    void hashInto(long[] hashes);

    /** About how much memory the rows take. */
    long bytes();

    default Column repeat(int row, int count) {
        return slice(row, row + 1).gather(new int[count], count);
    }

    /** The rows of several columns of one storage, one after the other. */
    static Column concat(List<? extends Column> columns) {
        Column first = columns.get(0);
        if (columns.size() == 1) {
            return first;
        }
        if (first instanceof CompositeColumn composite) {
            return composite.concat(columns);
        }
        return first instanceof LongColumn ? LongColumn.concat(columns) : BytesColumn.concat(columns);
    }
}
