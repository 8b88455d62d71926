package io.riffle.compaction.parquet;

import io.riffle.compaction.sort.Bytes;
import java.util.Optional;
import org.apache.iceberg.FieldMetrics;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** Hands the {@link Cells} of one leaf column to Parquet, for the length of one file. */
final class LeafWriter {
    private final ColumnDescriptor column;
    private final PrimitiveTypeName type;
    private final boolean repeated;
    private final int presentLevel;

    // Iceberg wants floats' bounds without NaN and a count of NaNs, and Parquet's statistics have neither.
    private long nullCount;
    private long nanCount;
    private long numberCount;
    private double least = Double.POSITIVE_INFINITY;
    private double greatest = Double.NEGATIVE_INFINITY;

    LeafWriter(ColumnDescriptor column) {
        this.column = column;
        type = column.getPrimitiveType().getPrimitiveTypeName();
        repeated = column.getMaxRepetitionLevel() > 0;
        presentLevel = column.getMaxDefinitionLevel();
    }

    ColumnDescriptor column() {
        return column;
    }

    void write(byte[] rows, int cell, ColumnWriter out) {
        int end = Cells.end(rows, cell);
        for (int at = Cells.start(rows, cell); at < end; ) {
            int repetition = repeated ? rows[at++] & 0xFF : 0;
            int definition = rows[at++] & 0xFF;
            if (definition < presentLevel) {
                out.writeNull(repetition, definition);
                nullCount++;
            } else {
                at = writeValue(rows, at, end, repetition, out);
            }
        }
    }

    private int writeValue(byte[] rows, int at, int end, int repetition, ColumnWriter out) {
        switch (type) {
            case BOOLEAN -> {
                out.write(rows[at] != 0, repetition, presentLevel);
                return at + 1;
            }
            case INT32 -> {
                out.write(Bytes.intAt(rows, at), repetition, presentLevel);
                return at + Integer.BYTES;
            }
            case INT64 -> {
                out.write(Bytes.longAt(rows, at), repetition, presentLevel);
                return at + Long.BYTES;
            }
            case FLOAT -> {
                float value = Float.intBitsToFloat(Bytes.intAt(rows, at));
                observe(value);
                out.write(value, repetition, presentLevel);
                return at + Float.BYTES;
            }
            case DOUBLE -> {
                double value = Double.longBitsToDouble(Bytes.longAt(rows, at));
                observe(value);
                out.write(value, repetition, presentLevel);
                return at + Double.BYTES;
            }
            default -> {
                int start = repeated ? at + Integer.BYTES : at;
                int length = repeated ? Bytes.intAt(rows, at) : end - at;
                out.write(Binary.fromReusedByteArray(rows, start, length), repetition, presentLevel);
                return start + length;
            }
        }
    }

    private void observe(double value) {
        if (Double.isNaN(value)) {
            nanCount++;
        } else {
            numberCount++;
            least = Math.min(least, value);
            greatest = Math.max(greatest, value);
        }
    }

    Optional<FieldMetrics<?>> floatMetrics() {
        if (repeated || (type != PrimitiveTypeName.FLOAT && type != PrimitiveTypeName.DOUBLE)) {
            return Optional.empty();
        }
        int id = column.getPrimitiveType().getId().intValue();
        long count = nullCount + nanCount + numberCount;
        if (numberCount == 0) {
            return Optional.of(new FieldMetrics<>(id, count, nullCount, nanCount));
        }
        return Optional.of(
                type == PrimitiveTypeName.FLOAT
                        ? new FieldMetrics<>(id, count, nullCount, nanCount, (float) least, (float) greatest)
                        : new FieldMetrics<>(id, count, nullCount, nanCount, least, greatest));
    }
}
