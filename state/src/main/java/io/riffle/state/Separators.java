package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.RowOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Shortens the bounds between neighbouring chunks. A bound need not be a row: a chunk's last may be later and the next one's first
 * earlier, as long as they stay in that order. So a long value gives way to its beginning, or to the next value after all that begin so.
 *
 * @param keptBytes how much of a value stays beyond what tells the two apart
 */
record Separators(RowOrder order, int keptBytes) {

    /** Takes the bounds of neighbouring chunks. The first of all and the last of all stay as they are. */
    RunStore.Bounds shorten(RunStore.Bounds bounds) {
        int size = bounds.firsts().size();
        if (size < 2 || !(hasLongValue(bounds.firsts()) || hasLongValue(bounds.lasts()))) {
            return bounds;
        }
        List<Batch> firsts = new ArrayList<>(List.of(bounds.firsts().slice(0, 1)));
        List<Batch> lasts = new ArrayList<>();
        for (int chunk = 1; chunk < size; chunk++) {
            separate(bounds.lasts().slice(chunk - 1, chunk), bounds.firsts().slice(chunk, chunk + 1), lasts, firsts);
        }
        lasts.add(bounds.lasts().slice(size - 1, size));
        return new RunStore.Bounds(Batch.concat(firsts), Batch.concat(lasts));
    }

    /** The bounds of a run's pages as one, of which only two are in memory at their stored size. */
    RunStore.Bounds join(Iterable<RunStore.Bounds> pages) {
        List<Batch> firsts = new ArrayList<>();
        List<Batch> lasts = new ArrayList<>();
        for (RunStore.Bounds stored : pages) {
            RunStore.Bounds page = shorten(stored);
            Batch before = lasts.isEmpty() ? Batch.EMPTY : lasts.get(lasts.size() - 1);
            if (before.isEmpty() || !(hasLongValue(before) || hasLongValue(page.firsts()))) {
                firsts.add(page.firsts());
            } else {
                lasts.set(lasts.size() - 1, copy(before, 0, before.size() - 1));
                separate(before.lastRow(), page.firsts().row(0), lasts, firsts);
                firsts.add(copy(page.firsts(), 1, page.firsts().size()));
            }
            lasts.add(page.lasts());
        }
        return new RunStore.Bounds(Batch.concat(firsts), Batch.concat(lasts));
    }

    private static Batch copy(Batch rows, int from, int to) {
        return rows.filter(row -> from <= row && row < to);
    }

    private boolean hasLongValue(Batch rows) {
        return Arrays.stream(rows.lengths()).anyMatch(length -> length > 2 * keptBytes);
    }

    private void separate(Batch last, Batch first, List<Batch> lasts, List<Batch> firsts) {
        int column = 0;
        while (order.direction(column).compare(last.column(column), 0, first.column(column), 0) == 0) {
            column++;
        }
        int common = last.column(column) instanceof BytesColumn one && first.column(column) instanceof BytesColumn other
                ? Arrays.mismatch(one.data(), one.start(0), one.end(0), other.data(), other.start(0), other.end(0))
                : 0;
        lasts.add(loosen(last, column, common + 1, true));
        firsts.add(loosen(first, column, common + 1, false));
    }

    /** Moves one row later or earlier in the order, but leaves the columns before one, and the first bytes of that. */
    private Batch loosen(Batch row, int from, int fixedBytes, boolean later) {
        List<Column> columns = new ArrayList<>(row.columns());
        for (int column = from; column < columns.size(); column++) {
            if (columns.get(column) instanceof BytesColumn values) {
                int length = keptBytes + (column == from ? fixedBytes : 0);
                boolean upwards = later != order.direction(column).descending();
                columns.set(column, shortened(values, length, upwards));
            }
        }
        return row.withColumns(columns).row(0);
    }

    private static Column shortened(BytesColumn value, int least, boolean upwards) {
        int length = least;
        while (upwards && length < value.length(0) && value.data()[value.start(0) + length - 1] == -1) {
            length++;
        }
        if (length >= value.length(0)) {
            return value;
        }
        byte[] start = Arrays.copyOfRange(value.data(), value.start(0), value.start(0) + length);
        start[length - 1] += (byte) (upwards ? 1 : 0);
        BytesColumn.Builder shorter = new BytesColumn.Builder(1);
        shorter.append(start);
        return shorter.build();
    }
}
