package io.riffle.core.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** A column whose values are spread over simpler columns. The first of these says which rows are null. */
public abstract sealed class CompositeColumn implements Column, Summable
        permits NumericColumn, Int128Column, FloatSumColumn {
    private final List<Column> parts;

    CompositeColumn(Column... parts) {
        this.parts = List.of(parts);
    }

    public static CompositeColumn of(Storage storage, List<Column> parts) {
        LongColumn first = (LongColumn) parts.get(0);
        LongColumn second = (LongColumn) parts.get(1);
        return switch (storage) {
            case NUMERIC -> new NumericColumn(first, second, (BytesColumn) parts.get(2));
            case INT128 -> new Int128Column(first, second);
            case FLOAT_SUM -> new FloatSumColumn(first, second, (LongColumn) parts.get(2), (BytesColumn) parts.get(3));
            case LONG, BYTES -> throw new IllegalArgumentException(storage + " has no parts");
        };
    }

    public final List<Column> parts() {
        return parts;
    }

    @Override
    public final int size() {
        return parts.get(0).size();
    }

    @Override
    public final boolean mayHaveNulls() {
        return parts.get(0).mayHaveNulls();
    }

    @Override
    public final boolean isNull(int row) {
        return parts.get(0).isNull(row);
    }

    @Override
    public final Column gather(int[] rows, int count) {
        return mapParts(part -> parts.get(part).gather(rows, count));
    }

    @Override
    public final Column slice(int from, int to) {
        return mapParts(part -> parts.get(part).slice(from, to));
    }

    @Override
    public final Column repeat(int row, int count) {
        return mapParts(part -> parts.get(part).repeat(row, count));
    }

    @Override
    public final long bytes() {
        long bytes = 0;
        for (Column part : parts) {
            bytes += part.bytes();
        }
        return bytes;
    }

    @Override
    public int compare(int row, Column other, int otherRow) {
        throw new UnsupportedOperationException(storage() + " is a count and has no order");
    }

    @Override
    public void hashInto(long[] hashes) {
        throw new UnsupportedOperationException(storage() + " is a count and has no hash");
    }

    final Column concat(List<? extends Column> columns) {
        return mapParts(part -> {
            List<Column> pieces = new ArrayList<>(columns.size());
            for (Column column : columns) {
                pieces.add(((CompositeColumn) column).parts.get(part));
            }
            return Column.concat(pieces);
        });
    }

    private Column mapParts(IntFunction<Column> newPart) {
        List<Column> mapped = new ArrayList<>(parts.size());
        for (int part = 0; part < parts.size(); part++) {
            mapped.add(newPart.apply(part));
        }
        return of(storage(), mapped);
    }
}
