package io.riffle.core.batch;

import io.riffle.core.error.SqlState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A batch as bytes, the same in chunks, exchange messages and tables' topics.
 *
 * <pre>
 * batch     = version:byte rows:varint columns counts
 * columns   = n:varint column*
 * column    = storage:byte (nulls packed | nulls packed data | columns)    for longs, bytes, composites
 * nulls     = 0 | 1 bitmap                      one bit a row, lowest first
 * packed    = base:varint width:byte value*     each value less the base, little-endian, in width bytes
 * </pre>
 *
 * For bytes, the packed values are the lengths. A column is as wide as the range of its values, and one that holds a
 * single value has width zero.
 */
public final class BatchCodec {
    private static final int VERSION = 1;
    private static final Storage[] STORAGES = Storage.values();

    private static final int MAX_ROWS = Integer.MAX_VALUE - Byte.SIZE;

    private BatchCodec() {}

    public static byte[] encode(Batch batch) {
        return new ByteWriter((int) Math.min(batch.bytes() + 128, 1 << 30))
                .writeBatch(batch)
                .toBytes();
    }

    public static Batch decode(byte[] bytes) {
        return read(new ByteReader(bytes));
    }

    static void write(Batch batch, ByteWriter out) {
        out.writeByte(VERSION).writeLong(batch.size());
        writeColumns(batch.columns(), out);
        writeColumns(batch.counts(), out);
    }

    static Batch read(ByteReader in) {
        return read(in, column -> true);
    }

    /** Passes over the columns that are not wanted, which then hold zeros. */
    public static Batch read(ByteReader in, IntPredicate wanted) {
        try {
            int size = Objects.checkIndex(in.expectVersion("a batch", VERSION).readInt(), MAX_ROWS);
            List<Column> columns = readColumns(size, in, wanted);
            List<Column> counts = readColumns(size, in, count -> true);
            if (!(counts.get(0) instanceof LongColumn)) {
                throw new IllegalArgumentException("its diffs are not longs");
            }
            return new Batch(columns, counts);
        } catch (IndexOutOfBoundsException | ArithmeticException | IllegalArgumentException | ClassCastException e) {
            throw SqlState.DATA_CORRUPTED.error("a batch is malformed: %s", e).causedBy(e);
        }
    }

    /** The first columns alone, each row inserted once. */
    public static Batch readPrefix(ByteReader in, int width) {
        int size = in.expectVersion("a batch", VERSION).readInt();
        List<Column> columns = new ArrayList<>();
        for (int remaining = Math.min(width, in.readInt()); remaining > 0; remaining--) {
            columns.add(readColumn(STORAGES[in.readByte()], size, in));
        }
        return Batch.inserts(columns, size);
    }

    /** Some rows, in ascending order. Only the lengths of other rows' values are read. */
    public static Batch readRows(ByteReader in, int[] rows) {
        int size = in.expectVersion("a batch", VERSION).readInt();
        Supplier<Column> column = () -> pickColumn(STORAGES[in.readByte()], size, in, rows);
        return new Batch(in.readAll(column), in.readAll(column));
    }

    private static Column pickColumn(Storage storage, int size, ByteReader in, int[] rows) {
        if (storage != Storage.LONG && storage != Storage.BYTES) {
            return CompositeColumn.of(
                    storage, readParts(size, in, (part, same, reader) -> pickColumn(part, size, in, rows)));
        }
        boolean[] nulls = null;
        if (in.readBoolean()) {
            int bitmap = in.skip((size + 7) / 8);
            nulls = new boolean[rows.length];
            for (int place = 0; place < rows.length; place++) {
                nulls[place] = (in.at(bitmap + (rows[place] >> 3)).readByte() >> (rows[place] & 7) & 1) != 0;
            }
        }
        long base = in.readLong();
        int width = readWidth(in);
        int packed = in.skip(size * width);
        long[] values = new long[rows.length];
        Arrays.setAll(
                values, place -> base + in.at(packed + rows[place] * width).sumPacked(1, width));
        if (storage == Storage.LONG) {
            return LongColumn.of(values, nulls, rows.length).compact();
        }
        ByteReader lengths = in.at(packed);
        ByteWriter data = new ByteWriter((int) Arrays.stream(values).sum());
        int[] starts = new int[rows.length + 1];
        int next = 0;
        for (int place = 0; place < rows.length; next = rows[place++] + 1) {
            in.skip((int) (base * (rows[place] - next) + lengths.sumPacked(rows[place] - next, width)));
            lengths.skip(width);
            data.writeRaw(in.readRaw((int) values[place]), 0, (int) values[place]);
            starts[place + 1] = data.length();
        }
        in.skip((int) (base * (size - next) + lengths.sumPacked(size - next, width)));
        return new BytesColumn(data.toBytes(), starts, nulls, 0, rows.length);
    }

    private static void writeColumns(List<Column> columns, ByteWriter out) {
        out.writeLong(columns.size());
        for (Column column : columns) {
            out.writeByte(column.storage().ordinal());
            if (column instanceof LongColumn longs) {
                writeNulls(longs, out);
                writePacked(longs, out);
            } else if (column instanceof BytesColumn bytes) {
                writeNulls(bytes, out);
                writePacked(lengths(bytes), out);
                out.writeRaw(bytes.data(), bytes.start(0), bytes.dataLength());
            } else {
                writeColumns(((CompositeColumn) column).parts(), out);
            }
        }
    }

    private static List<Column> readColumns(int size, ByteReader in, IntPredicate wanted) {
        List<Column> columns = new ArrayList<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            Storage storage = STORAGES[in.readByte()];
            columns.add(wanted.test(columns.size()) ? readColumn(storage, size, in) : skipColumn(storage, size, in));
        }
        return columns;
    }

    private interface ColumnReader {
        Column read(Storage storage, int size, ByteReader in);
    }

    private static List<Column> readParts(int size, ByteReader in, ColumnReader reader) {
        return in.readAll(() -> {
            Storage storage = STORAGES[in.readByte()];
            if (storage != Storage.LONG && storage != Storage.BYTES) {
                throw new IllegalArgumentException("a part of a column has parts");
            }
            return reader.read(storage, size, in);
        });
    }

    private static int readWidth(ByteReader in) {
        return Objects.checkIndex(in.readByte(), Long.BYTES + 1);
    }

    private static Column readColumn(Storage storage, int size, ByteReader in) {
        return switch (storage) {
            case LONG -> readPacked(size, readNulls(size, in), in);
            case BYTES -> readBytes(size, in);
            case NUMERIC, INT128, FLOAT_SUM -> CompositeColumn.of(storage, readParts(size, in, BatchCodec::readColumn));
        };
    }

    private static Column skipColumn(Storage storage, int size, ByteReader in) {
        if (storage == Storage.LONG || storage == Storage.BYTES) {
            in.skip(in.readBoolean() ? (size + 7) / 8 : 0);
            long base = in.readLong();
            int width = readWidth(in);
            if (storage == Storage.LONG) {
                in.skip(Math.multiplyExact(size, width));
            } else {
                in.skip(Math.toIntExact(base * size + in.sumPacked(size, width)));
            }
        } else {
            readParts(size, in, BatchCodec::skipColumn);
        }
        return LongColumn.constant(0, size);
    }

    private static void writeNulls(Column column, ByteWriter out) {
        byte[] bitmap = null;
        for (int row = 0; column.mayHaveNulls() && row < column.size(); row++) {
            if (column.isNull(row)) {
                bitmap = bitmap == null ? new byte[(column.size() + 7) / 8] : bitmap;
                bitmap[row >> 3] |= (byte) (1 << (row & 7));
            }
        }
        out.writeBoolean(bitmap != null);
        if (bitmap != null) {
            out.writeRaw(bitmap, 0, bitmap.length);
        }
    }

    private static boolean @Nullable [] readNulls(int size, ByteReader in) {
        if (!in.readBoolean()) {
            return null;
        }
        byte[] bitmap = in.readRaw((size + 7) / 8);
        boolean[] nulls = new boolean[size];
        for (int row = 0; row < size; row++) {
            nulls[row] = (bitmap[row >> 3] >> (row & 7) & 1) != 0;
        }
        return nulls;
    }

    private static void writePacked(LongColumn values, ByteWriter out) {
        long min = values.size() == 0 ? 0 : values.get(0);
        long max = min;
        for (int row = 1, end = values.isConstant() ? 0 : values.size(); row < end; row++) {
            min = Math.min(min, values.get(row));
            max = Math.max(max, values.get(row));
        }
        int width = (Long.SIZE - Long.numberOfLeadingZeros(max - min) + 7) / 8;
        out.writeLong(min).writeByte(width);
        if (width > 0) {
            out.writePacked(values, min, width);
        }
    }

    private static LongColumn readPacked(int size, boolean @Nullable [] nulls, ByteReader in) {
        long base = in.readLong();
        int width = readWidth(in);
        return width == 0 && nulls == null
                ? LongColumn.constant(base, size)
                : LongColumn.of(in.readPacked(size, base, width), nulls, size);
    }

    private static LongColumn lengths(BytesColumn column) {
        if (column.dataLength() == 0) {
            return LongColumn.constant(0, column.size());
        }
        long[] lengths = new long[column.size()];
        Arrays.setAll(lengths, column::length);
        return LongColumn.of(lengths);
    }

    private static BytesColumn readBytes(int size, ByteReader in) {
        boolean[] nulls = readNulls(size, in);
        LongColumn lengths = readPacked(size, null, in);
        if (lengths.isConstant() && lengths.get(0) == 0) {
            return new BytesColumn(new byte[0], null, nulls, 0, size);
        }
        if (lengths.isConstant()) {
            // Constant lengths take no space, so nothing has shown yet that there are so many rows.
            in.require(Math.multiplyExact(lengths.get(0), size));
        }
        int[] starts = new int[size + 1];
        for (int row = 0; row < size; row++) {
            starts[row + 1] = starts[row] + (int) Objects.checkIndex(lengths.get(row), Integer.MAX_VALUE - starts[row]);
        }
        return new BytesColumn(in.readRaw(starts[size]), starts, nulls, 0, size);
    }
}
