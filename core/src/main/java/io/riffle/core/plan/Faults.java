package io.riffle.core.plan;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The values that could not be read in a row of a stored table. The row is there all the same, with nulls for them, and is an
 * error only to those who use such a column. A column is named by its number in the table.
 *
 * <pre>
 * faults = (n column* error:bytes*)?     in ascending order; each error as {@link ErrorRows#pack} has it
 * </pre>
 *
 * <p>Such a table <i>lists</i> its errors with two columns before those of {@link ErrorRows}: the column at fault, and the faults
 * of the same row that come before it. So a row with several is one error to each reader.
 */
public final class Faults {
    /** Stands for all columns, where a message could not be read at all. */
    public static final int WHOLE_ROW = -1;

    private static final int LISTED_BY = 2;

    private Faults() {}

    public static byte[] pack(SortedMap<Integer, byte[]> errors) {
        return errors.isEmpty() ? new byte[0] : writeErrors(errors).toBytes();
    }

    private static ByteWriter writeErrors(SortedMap<Integer, byte[]> errors) {
        ByteWriter out = writeColumns(errors.keySet());
        errors.values().forEach(out::writeBytes);
        return out;
    }

    private static ByteWriter writeColumns(Collection<Integer> columns) {
        ByteWriter out = new ByteWriter(64);
        return out.writeAll(columns, column -> out.writeLong(column));
    }

    public static SortedMap<Integer, byte[]> unpack(byte[] packed) {
        SortedMap<Integer, byte[]> errors = new TreeMap<>();
        if (packed.length > 0) {
            ByteReader in = new ByteReader(packed);
            in.readAll(in::readInt).forEach(column -> errors.put(column, in.readRaw(in.readInt())));
        }
        return errors;
    }

    /** Whether a row is an error to a reader of some columns. */
    public static boolean spoil(byte[] packed, BitSet used) {
        ByteReader in = new ByteReader(packed);
        for (int remaining = packed.length == 0 ? 0 : in.readInt(); remaining > 0; remaining--) {
            if (isUsed(in.readInt(), used)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isUsed(long column, BitSet used) {
        return column == WHOLE_ROW || used.get((int) column);
    }

    public static boolean areIn(BytesColumn packed) {
        return packed.start(packed.size()) > packed.start(0);
    }

    /** Lists the faults of some rows, each with its row's diff. */
    public static Batch listed(BytesColumn packed, LongColumn diffs) {
        List<Batch> errors = new ArrayList<>();
        for (int row = 0; row < packed.size() && areIn(packed); row++) {
            SortedMap<Integer, byte[]> faults = unpack(packed.get(row));
            for (Map.Entry<Integer, byte[]> fault : faults.entrySet()) {
                Batch error = Batch.of(BatchCodec.decode(fault.getValue()).columns(), diffs.slice(row, row + 1));
                errors.add(listed(
                        error, fault.getKey(), faults.headMap(fault.getKey()).keySet()));
            }
        }
        return Batch.concat(errors);
    }

    /** Lists {@link ErrorRows} that concern every reader. */
    public static Batch listed(Batch errors) {
        return errors.isEmpty() ? errors : listed(errors, WHOLE_ROW, List.of());
    }

    private static Batch listed(Batch errors, int column, Collection<Integer> earlier) {
        List<Column> columns = new ArrayList<>(List.of(
                LongColumn.constant(column, errors.size()),
                Values.column(Kind.BYTEA, List.of(writeColumns(earlier).toBytes()))
                        .repeat(0, errors.size())));
        columns.addAll(errors.columns());
        return errors.withColumns(columns);
    }

    /** The keys under which the errors of a reader of some columns are listed, in order. */
    public static Batch keysOf(BitSet used) {
        long[] columns = IntStream.concat(IntStream.of(WHOLE_ROW), used.stream())
                .asLongStream()
                .toArray();
        return Batch.inserts(List.of(LongColumn.of(columns)), columns.length);
    }

    /** Those of some listed errors that concern a reader of some columns, as {@link ErrorRows}. */
    public static Batch errorsOf(Batch listed, BitSet used) {
        if (listed.isEmpty()) {
            return Batch.EMPTY;
        }
        LongColumn columns = (LongColumn) listed.column(0);
        BytesColumn earlier = (BytesColumn) listed.column(1);
        return listed.withColumns(
                        listed.columns().subList(LISTED_BY, listed.columns().size()))
                .filter(row -> isUsed(columns.get(row), used) && !spoil(earlier.get(row), used));
    }
}
