package io.riffle.core.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Values of any length, ordered as unsigned bytes. For UTF-8 that is the order of code points. A null row is empty. */
public final class BytesColumn implements Column {
    private static final byte[] NO_DATA = new byte[0];

    private final byte[] data;
    /** Where each row starts, and the last one ends. Absent if every row is empty. */
    private final int @Nullable [] starts;

    private final boolean @Nullable [] nulls;
    private final int offset;
    private final int size;

    BytesColumn(byte[] data, int @Nullable [] starts, boolean @Nullable [] nulls, int offset, int size) {
        this.data = data;
        this.starts = starts;
        this.nulls = nulls;
        this.offset = offset;
        this.size = size;
    }

    /** A column of empty values, which takes no memory. */
    static BytesColumn empty(int size) {
        return new BytesColumn(NO_DATA, null, null, 0, size);
    }

    /** The array that {@link #start} and {@link #end} point into. Callers must not change it. */
    public byte[] data() {
        return data;
    }

    public int start(int row) {
        return starts == null ? 0 : starts[offset + row];
    }

    public int end(int row) {
        return start(row + 1);
    }

    public int length(int row) {
        return end(row) - start(row);
    }

    public byte[] get(int row) {
        return Arrays.copyOfRange(data, start(row), end(row));
    }

    public String text(int row) {
        return new String(data, start(row), length(row), UTF_8);
    }

    /** The summed length of all rows. */
    int dataLength() {
        return start(size) - start(0);
    }

    @Override
    public Storage storage() {
        return Storage.BYTES;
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
    public BytesColumn gather(int[] rows, int count) {
        boolean[] gatheredNulls = NullMasks.gather(nulls, offset, rows, count);
        if (dataLength() == 0) {
            return new BytesColumn(NO_DATA, null, gatheredNulls, 0, count);
        }
        int[] newStarts = new int[count + 1];
        long total = 0;
        for (int i = 0; i < count; i++) {
            total += length(rows[i]);
            newStarts[i + 1] = (int) total;
        }
        byte[] newData = new byte[Allowance.claim(total)];
        for (int i = 0; i < count; i++) {
            System.arraycopy(data, start(rows[i]), newData, newStarts[i], newStarts[i + 1] - newStarts[i]);
        }
        return new BytesColumn(newData, newStarts, gatheredNulls, 0, count);
    }

    @Override
    public BytesColumn slice(int from, int to) {
        return new BytesColumn(data, starts, nulls, offset + from, to - from);
    }

    @Override
    public Column repeat(int row, int count) {
        int length = length(row);
        if (length == 0 || count == 0) {
            return Column.super.repeat(row, count);
        }
        int[] newStarts = new int[count + 1];
        byte[] newData = Arrays.copyOf(get(row), Allowance.claim((long) length * count));
        Arrays.setAll(newStarts, each -> each * length);
        for (int filled = length; filled < newData.length; ) {
            int more = Math.min(filled, newData.length - filled);
            System.arraycopy(newData, 0, newData, filled, more);
            filled += more;
        }
        return new BytesColumn(newData, newStarts, null, 0, count);
    }

    @Override
    public int compare(int row, Column other, int otherRow) {
        BytesColumn that = (BytesColumn) other;
        return Arrays.compareUnsigned(data, start(row), end(row), that.data, that.start(otherRow), that.end(otherRow));
    }

    @Override
    public void hashInto(long[] hashes) {
        for (int row = 0; row < size; row++) {
            long value = isNull(row) ? Hashing.NULL : Hashing.ofBytes(data, start(row), end(row));
            hashes[row] = Hashing.combine(hashes[row], value);
        }
    }

    @Override
    public long bytes() {
        return starts == null ? 0 : dataLength() + size * 4L;
    }

    static BytesColumn concat(List<? extends Column> columns) {
        int size = 0;
        long length = 0;
        for (Column column : columns) {
            size += column.size();
            length += ((BytesColumn) column).dataLength();
        }
        boolean[] nulls = NullMasks.concat(columns, size);
        if (length == 0) {
            return new BytesColumn(NO_DATA, null, nulls, 0, size);
        }
        byte[] data = new byte[Allowance.claim(length)];
        int[] starts = new int[size + 1];
        int at = 0;
        for (Column column : columns) {
            BytesColumn part = (BytesColumn) column;
            System.arraycopy(part.data, part.start(0), data, starts[at], part.dataLength());
            int shift = starts[at] - part.start(0);
            for (int row = 0; row < part.size; row++) {
                starts[++at] = part.end(row) + shift;
            }
        }
        return new BytesColumn(data, starts, nulls, 0, size);
    }

    /** Makes a {@link BytesColumn}. */
    public static final class Builder implements ColumnBuilder {
        private byte[] data = NO_DATA;
        private int[] starts;
        private boolean @Nullable [] nulls;
        private int size;

        public Builder(int capacity) {
            starts = new int[Math.max(capacity, 1) + 1];
        }

        public void append(byte[] value) {
            append(value, 0, value.length);
        }

        public void append(String value) {
            append(value.getBytes(UTF_8));
        }

        public void append(byte[] source, int from, int to) {
            if (size + 1 == starts.length) {
                starts = Arrays.copyOf(starts, starts.length * 2);
                nulls = nulls == null ? null : Arrays.copyOf(nulls, starts.length);
            }
            long end = (long) starts[size] + to - from;
            if (end > data.length) {
                data = Arrays.copyOf(data, Allowance.grown(data.length, end));
            }
            System.arraycopy(source, from, data, starts[size], to - from);
            starts[++size] = (int) end;
        }

        @Override
        public int size() {
            return size;
        }

        @Override
        public void appendNull() {
            append(NO_DATA);
            if (nulls == null) {
                nulls = new boolean[starts.length];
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
        public BytesColumn build() {
            return new BytesColumn(data, starts[size] == 0 ? null : starts, nulls, 0, size);
        }
    }
}
