package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.state.Slice;
import io.riffle.topology.read.Lease;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Up to a number of rows, counting copies.
 *
 * @param next where the following page starts, or null if there are no more rows
 */
record Page(List<Batch> rows, Page.@Nullable Position next) {
    private static final int SLICE_ROWS = 8192;

    /** A place in a view: the copies of one row that are still to be given, and then all after that row. */
    record Position(RowFilter filter, @Nullable Batch rest) {}

    static Page read(Lease lease, Lease.Part part, Position from, long limit) {
        List<Batch> rows = new ArrayList<>();
        long room = limit;
        Batch rest = from.rest();
        Slice slice =
                rest == null ? lease.slice(part, from.filter().key(), null, sliceRows(limit)) : new Slice(rest, rest);
        while (true) {
            Batch found = from.filter().apply(slice.rows());
            LongColumn copies = found.diffs();
            int whole = 0;
            while (whole < found.size() && copies.get(whole) <= room) {
                room -= copies.get(whole++);
            }
            rows.add(found.slice(0, whole));
            if (whole < found.size()) {
                List<Column> row = found.row(whole).columns();
                rows.add(Batch.of(row, LongColumn.of(room)));
                return new Page(
                        rows, new Position(from.filter(), Batch.of(row, LongColumn.of(copies.get(whole) - room))));
            }
            if (slice.resumeAfter() == null) {
                return new Page(rows, null);
            }
            slice = lease.slice(part, from.filter().key(), slice.resumeAfter(), SLICE_ROWS);
        }
    }

    private static int sliceRows(long limit) {
        return (int) Math.min(limit + 1, SLICE_ROWS);
    }
}
