package io.riffle.core.batch;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Fixed-width values: integers, booleans, points in time, and floats in their sortable form.
 *
 * <p>A column whose rows are all alike holds its value once, so a count that is always one, or a tally of NaNs that is
 * always zero, costs nothing to gather, sum or store. A null row holds zero.
 */
public final class LongColumn implements Column, Summable {
    private final long[] values;
    private final boolean @Nullable [] nulls;
    private final int offset;
    /** All ones, or zero to send every row to the one value of a constant column. */
    private final int mask;

    private final int size;

    private LongColumn(long[] values, boolean @Nullable [] nulls, int offset, int mask, int size) {
        this.values = values;
        this.nulls = nulls;
        this.offset = offset;
        this.mask = mask;
        this.size = size;
    }

    public static LongColumn of(long... values) {
        return of(values, null, values.length);
    }

    /** Takes over the arrays. */
    public static LongColumn of(long[] values, boolean @Nullable [] nulls, int size) {
        return new LongColumn(values, nulls, 0, -1, size);
    }

    public static LongColumn constant(long value, int size) {
        return new LongColumn(new long[] {value}, null, 0, 0, size);
    }

    public long get(int row) {
        return values[(offset + row) & mask];
    }

    /** Whether the column is known to hold one value, which is then not null. */
    public boolean isConstant() {
        return mask == 0;
    }

    /** This column, held as a constant if its rows allow that. */
    public LongColumn compact() {
        if (isConstant() || nulls != null || size == 0) {
            return this;
        }
        long first = get(0);
        for (int row = 1; row < size; row++) {
            if (values[offset + row] != first) {
                return this;
            }
        }
        return constant(first, size);
    }

    /** The same values with zero for null. */
    public LongColumn withoutNulls() {
        return nulls == null ? this : new LongColumn(values, null, offset, mask, size);
    }

    @Override
    public Storage storage() {
        return Storage.LONG;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public boolean mayHaveNulls() {
        return nulls != null;
    }

    @Override
    public boolean isNull(int row) {
        return nulls != null && nulls[offset + row];
    }

    @Override
    public LongColumn gather(int[] rows, int count) {
        if (isConstant()) {
            return slice(0, count);
        }
        long[] result = new long[count];
        for (int i = 0; i < count; i++) {
            result[i] = values[offset + rows[i]];
        }
        return of(result, NullMasks.gather(nulls, offset, rows, count), count);
    }

    @Override
    public LongColumn slice(int from, int to) {
        return new LongColumn(values, nulls, (offset + from) & mask, mask, to - from);
    }

    @Override
    public Column repeat(int row, int count) {
        if (!isNull(row)) {
            return constant(get(row), count);
        }
        boolean[] all = new boolean[count];
        Arrays.fill(all, true);
        return of(new long[count], all, count);
    }

    @Override
    public int compare(int row, Column other, int otherRow) {
        return Long.compare(get(row), ((LongColumn) other).get(otherRow));
    }

    @Override
    public void hashInto(long[] hashes) {
        for (int row = 0; row < size; row++) {
            hashes[row] = Hashing.combine(hashes[row], isNull(row) ? Hashing.NULL : get(row));
        }
    }

    @Override
    public long bytes() {
        return isConstant() ? 0 : size * (nulls == null ? 8L : 9L);
    }

    @Override
    public LongColumn sum(int[] groupOfRow, int groups) {
        if (isConstant() && values[0] == 0) {
            return slice(0, groups);
        }
        long[] sums = new long[groups];
        for (int row = 0; row < size; row++) {
            int group = groupOfRow[row];
            sums[group] = Counts.add(sums[group], get(row));
        }
        return of(sums);
    }

    @Override
    public LongColumn times(LongColumn factors) {
        if (isConstant() && (factors.isConstant() || values[0] == 0)) {
            return constant(size == 0 ? 0 : Counts.multiply(values[0], factors.get(0)), size);
        }
        long[] products = new long[size];
        for (int row = 0; row < size; row++) {
            products[row] = Counts.multiply(get(row), factors.get(row));
        }
        return of(products);
    }

    @Override
    public boolean isZero(int row) {
        return get(row) == 0;
    }

    /** The sum of all rows. */
    public long total() {
        long total = 0;
        for (int row = 0; row < size; row++) {
            total = Counts.add(total, get(row));
        }
        return total;
    }

    static LongColumn concat(List<? extends Column> columns) {
        LongColumn first = (LongColumn) columns.get(0);
        int size = 0;
        boolean constant = true;
        for (Column column : columns) {
            LongColumn part = (LongColumn) column;
            size += part.size;
            constant = constant && part.isConstant() && part.values[0] == first.values[0];
        }
        if (constant) {
            return first.slice(0, size);
        }
        long[] values = new long[size];
        int at = 0;
        for (Column column : columns) {
            LongColumn part = (LongColumn) column;
            if (part.isConstant()) {
                Arrays.fill(values, at, at + part.size, part.values[0]);
            } else {
                System.arraycopy(part.values, part.offset, values, at, part.size);
            }
            at += part.size;
        }
        return of(values, NullMasks.concat(columns, size), size);
    }

    /** Makes a {@link LongColumn}. */
    public static final class Builder implements ColumnBuilder {
        private long[] values;
        private boolean @Nullable [] nulls;
        private int size;

        public Builder(int capacity) {
            values = new long[Math.max(capacity, 1)];
        }

        public void append(long value) {
            if (size == values.length) {
                values = Arrays.copyOf(values, size * 2);
                nulls = nulls == null ? null : Arrays.copyOf(nulls, values.length);
            }
            values[size++] = value;
        }

        @Override
        public int size() {
            return size;
        }

        @Override
        public void appendNull() {
            append(0);
            if (nulls == null) {
                nulls = new boolean[values.length];
            }
            nulls[size - 1] = true;
        }

        @Override
        public void truncate(int newSize) {
            if (nulls != null) {
                Arrays.fill(nulls, newSize, size, false);
            }
            size = newSize;
        }

        @Override
        public LongColumn build() {
            return of(values, nulls, size).compact();
        }
    }
}
