package io.riffle.serdes.row;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** Rows in the making. A reader appends to the builders of the columns that a message has, and then ends the row. */
public final class RowBuffer {
    private final Selection selection;
    private final ColumnBuilder[] builders;
    private final Map<Integer, BitSet> leftOut = new HashMap<>();
    private int size;

    public RowBuffer(Selection selection, int capacity) {
        this.selection = selection;
        this.builders = IntStream.range(0, selection.width())
                .mapToObj(place -> selection.field(place).type().storage().builder(capacity))
                .toArray(ColumnBuilder[]::new);
    }

    public ColumnBuilder builder(int place) {
        return builders[place];
    }

    /** Gives a column bytes that are the value itself, as {@link Converter#fromRaw} reads them. */
    public void appendRaw(int place, byte[] data, int from, int to) {
        Converter column = selection.converter(place);
        Type type = column.type();
        if (type.kind() == Kind.BYTEA || (type.equals(Type.TEXT) && Utf8.isAscii(data, from, to))) {
            ((BytesColumn.Builder) builders[place]).append(data, from, to);
            return;
        }
        try {
            Values.append(builders[place], column.fromRaw(data, from, to));
        } catch (SqlException e) {
            throw column.named(e);
        }
    }

    /** The rows that have been ended. */
    public int size() {
        return size;
    }

    /** Gives null to the columns that got no value, or throws if one of them may not be null. */
    public void fillMissing() {
        for (int place = 0; place < builders.length; place++) {
            if (builders[place].size() == size) {
                if (selection.isRequired(place)) {
                    throw SqlState.NOT_NULL_VIOLATION.error(
                            "column \"%s\" is missing or null",
                            selection.field(place).name());
                }
                builders[place].appendNull();
            }
        }
    }

    /** Notes that the message holds a {@link Placeholder} for a column, which gets a null. */
    public void leaveOut(int place) {
        builders[place].appendNull();
        leftOut.computeIfAbsent(size, row -> new BitSet()).set(place);
    }

    /** For each row that has placeholders, their places. */
    public Map<Integer, BitSet> leftOut() {
        return leftOut;
    }

    /** Ends a row that has a value in every column. */
    public void endRow() {
        size++;
    }

    /** Forgets the values of a row that has not been ended. */
    public void takeBack() {
        for (int place = 0; place < builders.length; place++) {
            takeBack(place);
        }
    }

    /** Forgets one value of a row that has not been ended. */
    public void takeBack(int place) {
        builders[place].truncate(size);
        if (!leftOut.isEmpty()) {
            leftOut.computeIfPresent(size, (row, places) -> {
                places.clear(place);
                return places.isEmpty() ? null : places;
            });
        }
    }

    /** Adds a row of nulls, in the place of any that has not been ended. */
    public void addNulls() {
        takeBack();
        for (ColumnBuilder builder : builders) {
            builder.appendNull();
        }
        size++;
    }

    public Batch build() {
        takeBack();
        return Batch.inserts(Arrays.stream(builders).map(ColumnBuilder::build).toList(), size);
    }
}
