package io.riffle.compaction.sink;

import io.riffle.compaction.sort.Bytes;
import io.riffle.compaction.sort.KeyEncoder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortField;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Turns the bounds of columns into a range of sort keys: from the row of every column's first value to the row of every
 * column's last. That holds all rows within the bounds however they are ordered, so nothing rests on a file's being
 * sorted; but when it is, the ranges of its pages are narrow and hardly overlap.
 */
final class KeyRanges {
    /** A later column narrows a range only where all earlier ones are constant, and its index costs a read. */
    private static final int MAX_BOUNDED_COLUMNS = 6;

    private final SortOrder order;
    private final KeyEncoder keys;
    private final List<NestedField> columns;

    record Range(byte[] first, byte[] last) {}

    /** Both are null if all values are. */
    record Bounds(@Nullable Object least, @Nullable Object greatest, boolean mayHaveNulls) {}

    KeyRanges(SortOrder order) {
        this.order = order;
        keys = KeyEncoder.of(order.schema(), order);
        columns = order.fields().stream()
                .map(field -> order.schema().findField(field.sourceId()))
                .toList();
    }

    KeyEncoder keys() {
        return keys;
    }

    /** In the order of the key. */
    List<NestedField> columns() {
        return columns;
    }

    int boundedColumnCount() {
        return Math.min(columns.size(), MAX_BOUNDED_COLUMNS);
    }

    List<String> boundedColumnNames() {
        return columns.stream()
                .limit(MAX_BOUNDED_COLUMNS)
                .map(NestedField::name)
                .toList();
    }

    Range of(DataFile file) {
        return of(file, part -> bounds(file, columns.get(part)));
    }

    /** For some of the file's rows, whose bounds are given by the column's place in the key, or null if unknown. */
    Range of(DataFile file, IntFunction<@Nullable Bounds> boundsOfPart) {
        Bytes first = new Bytes();
        Bytes last = new Bytes();
        for (int part = 0; part < boundedColumnCount(); part++) {
            Bounds given = boundsOfPart.apply(part);
            if (given == null) {
                break;
            }
            Bounds bounds = widenFloats(given, file, columns.get(part));
            SortField field = order.fields().get(part);
            boolean ascending = field.direction() == SortDirection.ASC;
            boolean nullsFirst = field.nullOrder() == NullOrder.NULLS_FIRST;
            Object firstValue = ascending ? bounds.least : bounds.greatest;
            Object lastValue = ascending ? bounds.greatest : bounds.least;
            keys.encodePart(part, bounds.mayHaveNulls && nullsFirst ? null : firstValue, first);
            keys.encodePart(part, bounds.mayHaveNulls && !nullsFirst ? null : lastValue, last);
        }
        last.write(KeyEncoder.AFTER_ALL);
        return new Range(first.toArray(), last.toArray());
    }

    /** Writers differ on whether bounds take in NaN and tell the two zeros apart. */
    private static Bounds widenFloats(Bounds bounds, DataFile file, NestedField column) {
        if (!(bounds.least instanceof Float || bounds.least instanceof Double) || bounds.greatest == null) {
            return bounds;
        }
        double least = ((Number) bounds.least).doubleValue();
        double greatest = ((Number) bounds.greatest).doubleValue();
        boolean mayHaveNaN = Double.isNaN(least) || !isZero(file.nanValueCounts(), column);
        return new Bounds(
                Double.isNaN(least) ? Double.NEGATIVE_INFINITY : least == 0 ? -0.0 : least,
                mayHaveNaN ? Double.NaN : greatest == 0 ? 0.0 : greatest,
                bounds.mayHaveNulls);
    }

    private static @Nullable Bounds bounds(DataFile file, NestedField column) {
        ByteBuffer least =
                file.lowerBounds() == null ? null : file.lowerBounds().get(column.fieldId());
        ByteBuffer greatest =
                file.upperBounds() == null ? null : file.upperBounds().get(column.fieldId());
        // Iceberg's Java library has compared UUIDs as signed numbers when it combined the bounds of row groups.
        if (least == null || greatest == null || column.type().typeId() == Type.TypeID.UUID) {
            return null;
        }
        return new Bounds(
                Conversions.fromByteBuffer(column.type(), least),
                Conversions.fromByteBuffer(column.type(), greatest),
                !isZero(file.nullValueCounts(), column));
    }

    private static boolean isZero(@Nullable Map<Integer, Long> counts, NestedField column) {
        return counts != null && Long.valueOf(0).equals(counts.get(column.fieldId()));
    }
}
