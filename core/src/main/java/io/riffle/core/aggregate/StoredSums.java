package io.riffle.core.aggregate;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.CompositeColumn;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.Summable;
import io.riffle.core.error.RowFailures;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The counts of an aggregate that is kept as sums, in forms that a row can hold: taken apart into plain columns, or as bytes. */
public final class StoredSums {
    private final Accumulators accumulators;
    private final List<Column> zeros;

    public StoredSums(Aggregate aggregate) {
        this.accumulators = new Accumulators(List.of(aggregate));
        this.zeros = accumulators.zero().counts();
    }

    /** The counts of no rows. */
    public List<Column> zeros() {
        return zeros;
    }

    /** The counts of each row by itself. */
    public List<Column> terms(Batch rows) {
        return accumulators.accumulate(rows, 0).counts();
    }

    public Column finish(List<Column> counts, RowFailures errors) {
        return accumulators.finish(new Batch(List.of(), counts), errors).get(0);
    }

    public static List<Column> takeApart(List<Column> counts) {
        return counts.stream()
                .flatMap(count ->
                        count instanceof CompositeColumn composite ? composite.parts().stream() : Stream.of(count))
                .toList();
    }

    public List<Column> putTogether(List<Column> parts) {
        List<Column> counts = new ArrayList<>();
        int next = 0;
        for (Column zero : zeros) {
            int width = zero instanceof CompositeColumn composite
                    ? composite.parts().size()
                    : 1;
            counts.add(
                    width == 1
                            ? parts.get(next)
                            : CompositeColumn.of(zero.storage(), parts.subList(next, next + width)));
            next += width;
        }
        return counts;
    }

    /** Takes counts that have been taken apart. The same values give the same bytes. */
    public static Column toBytes(List<Column> parts) {
        BytesColumn.Builder all = new BytesColumn.Builder(parts.get(0).size());
        for (int row = 0; row < parts.get(0).size(); row++) {
            ByteWriter out = new ByteWriter(32);
            for (Column part : parts) {
                if (part instanceof LongColumn longs) {
                    out.writeLong(longs.get(row));
                } else {
                    out.writeBytes(((BytesColumn) part).get(row));
                }
            }
            all.append(out.toBytes());
        }
        return all.build();
    }

    /** For each row, the aggregate of what several columns of {@link #toBytes} hold together. */
    public Column finishBytes(List<Column> columns, int size, RowFailures errors) {
        List<ColumnBuilder> parts = takeApart(zeros).stream()
                .map(part -> part.storage().builder(size))
                .toList();
        BytesColumn all = (BytesColumn) Column.concat(columns);
        for (int row = 0; row < all.size(); row++) {
            ByteReader in = new ByteReader(all.get(row));
            for (ColumnBuilder part : parts) {
                Values.append(part, part instanceof LongColumn.Builder ? (Object) in.readLong() : in.readBytes());
            }
        }
        int[] groups = IntStream.range(0, all.size()).map(row -> row % size).toArray();
        return finish(
                putTogether(parts.stream().map(ColumnBuilder::build).toList()).stream()
                        .map(count -> ((Summable) count).sum(groups, size))
                        .toList(),
                errors);
    }
}
