package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Up to a number of rows, counting copies.
 *
 * @param rest the copies of one row with which the following page starts, or null if there are no more rows
 */
record Page(List<Batch> rows, @Nullable Batch rest) {

    /** Gives some rows that follow one. */
    @FunctionalInterface
    interface Reader {
        Slice after(@Nullable Batch row, long wanted);
    }

    /** Takes the {@link #rest} of the page before, and how many rows to pass over from there. */
    static Page read(Reader reader, @Nullable Batch rest, long skip, long limit) {
        Batch first = skip == 0 ? rest : read(reader, rest, skip).rest();
        return skip > 0 && first == null ? new Page(List.of(), null) : read(reader, first, limit);
    }

    private static Page read(Reader reader, @Nullable Batch rest, long limit) {
        List<Batch> rows = new ArrayList<>();
        long room = limit;
        Slice slice = rest == null ? reader.after(null, limit + 1) : new Slice(rest, rest);
        while (true) {
            Batch found = slice.rows();
            LongColumn copies = found.diffs();
            int whole = 0;
            while (whole < found.size() && copies.get(whole) <= room) {
                room -= copies.get(whole++);
            }
            rows.add(found.slice(0, whole));
            if (whole < found.size()) {
                List<Column> row = found.row(whole).columns();
                rows.add(Batch.of(row, LongColumn.of(room)));
                return new Page(rows, Batch.of(row, LongColumn.of(copies.get(whole) - room)));
            }
            if (slice.resumeAfter() == null) {
                return new Page(rows, null);
            }
            slice = reader.after(slice.resumeAfter(), room + 1);
        }
    }
}
