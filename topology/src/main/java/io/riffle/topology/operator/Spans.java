package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.Node;
import io.riffle.state.KeyCursor;
import io.riffle.state.RunSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * The sessions of each key, each as that key, its end and its start. Those of a key lie more than the gap apart, so a time's session
 * is the first that ends after it.
 */
final class Spans {
    private final int keyWidth;
    private final int rowWidth;
    private final long gap;

    /** Changes of spans, each under the key of some row. */
    private static final class Diffs {
        private final IntStream.Builder keys = IntStream.builder();
        private final LongColumn.Builder ends = new LongColumn.Builder(64);
        private final LongColumn.Builder starts = new LongColumn.Builder(64);
        private final LongColumn.Builder diffs = new LongColumn.Builder(64);

        void add(int row, long start, long end, long diff) {
            keys.add(row);
            starts.append(start);
            ends.append(end);
            diffs.append(diff);
        }

        Batch build(Batch keyed) {
            List<Column> columns = new ArrayList<>(
                    keyed.gather(keys.build().toArray(), diffs.size()).columns());
            columns.addAll(List.of(ends.build(), starts.build()));
            return Batch.of(columns, diffs.build());
        }
    }

    Spans(Node.Sessions node) {
        this.keyWidth = node.keyWidth();
        this.rowWidth = node.width();
        this.gap = node.gapMicros();
    }

    KeyCursor cursor(RunSet spans) {
        return spans.cursor(keyWidth + 2);
    }

    long start(KeyCursor span) {
        return ((LongColumn) span.batch().column(keyWidth + 1)).get(span.row());
    }

    long end(KeyCursor span) {
        return time(span);
    }

    /** That of a row. */
    long time(KeyCursor cursor) {
        return ((LongColumn) cursor.batch().column(keyWidth)).get(cursor.row());
    }

    /** Puts a cursor of rows or of spans before the first of a key whose time or end is not less than one, and keeps it to that key. */
    void seek(KeyCursor cursor, Batch keyed, int row, long time) {
        List<Column> target = new ArrayList<>(keyWidth + 1);
        for (int column = 0; column < keyWidth; column++) {
            target.add(keyed.column(column).slice(row, row + 1));
        }
        target.add(LongColumn.of(time));
        cursor.keepTo(keyed, row, keyWidth);
        cursor.seekBefore(Batch.inserts(target, 1), 0);
    }

    /**
     * How the spans change with some changes of the rows, which are in order. A change joins all spans and changes within the gap of
     * it. Where one of those is a deletion, the rows there say what is left.
     */
    Batch change(RunSet spans, RunSet rows, Batch changes) {
        LongColumn times = (LongColumn) changes.column(keyWidth);
        LongColumn copies = changes.diffs();
        boolean[] continues = RowOrder.continuesKey(changes, keyWidth);
        KeyCursor old = cursor(spans);
        KeyCursor standing = null;
        Diffs diffs = new Diffs();
        for (int row = 0; row < continues.length; ) {
            int first = row;
            long start = times.get(row);
            long end = start + gap;
            boolean loses = false;
            seek(old, changes, first, start);
            boolean hasSpan = old.next();
            while (true) {
                if (hasSpan && start(old) <= end) {
                    diffs.add(first, start(old), end(old), -1);
                    start = Math.min(start, start(old));
                    end = Math.max(end, end(old));
                    hasSpan = old.next();
                } else if (row < continues.length && (row == first || continues[row]) && times.get(row) <= end) {
                    loses |= copies.get(row) < 0;
                    end = Math.max(end, times.get(row++) + gap);
                } else {
                    break;
                }
            }
            if (loses) {
                standing = standing == null ? rows.cursor(rowWidth) : standing;
                seek(standing, changes, first, start);
                split(standing, end - gap, first, diffs);
            } else {
                diffs.add(first, start, end, 1);
            }
        }
        return RowOrder.ASCENDING.consolidate(diffs.build(changes.prefix(keyWidth)));
    }

    private void split(KeyCursor rows, long last, int key, Diffs diffs) {
        boolean hasRow = rows.next() && time(rows) <= last;
        while (hasRow) {
            long start = time(rows);
            long end = start;
            for (; hasRow && time(rows) <= end; hasRow = rows.next() && time(rows) <= last) {
                end = time(rows) + gap;
            }
            diffs.add(key, start, end, 1);
        }
    }

    /** Those of some rows, which are in order, that lie in one of the spans, each with the start and the end of that. */
    Batch within(RunSet spans, Batch rows) {
        LongColumn times = (LongColumn) rows.column(keyWidth);
        boolean[] continues = RowOrder.continuesKey(rows, keyWidth);
        KeyCursor span = cursor(spans);
        long[] starts = new long[continues.length];
        long[] ends = new long[continues.length];
        long start = 0;
        long end = 0;
        for (int row = 0; row < continues.length; row++) {
            if (!continues[row] || times.get(row) >= end) {
                seek(span, rows, row, times.get(row) + 1);
                boolean hasSpan = span.next();
                start = hasSpan ? start(span) : Long.MAX_VALUE;
                end = hasSpan ? end(span) : Long.MAX_VALUE;
            }
            starts[row] = start;
            ends[row] = end;
        }
        List<Column> columns = new ArrayList<>(rows.columns());
        columns.addAll(List.of(LongColumn.of(starts), LongColumn.of(ends)));
        return rows.withColumns(columns).filter(row -> starts[row] <= times.get(row));
    }

    /** Says which rows lie before a frontier, and before all spans that this has not passed. */
    IntPredicate ended(RunSet spans, long frontier, Batch rows) {
        LongColumn times = (LongColumn) rows.column(keyWidth);
        boolean[] continues = RowOrder.continuesKey(rows, keyWidth);
        boolean[] ended = new boolean[continues.length];
        KeyCursor span = cursor(spans);
        long openFrom = Long.MIN_VALUE;
        for (int row = 0; row < ended.length; row++) {
            if (!continues[row] && times.get(row) < frontier) {
                seek(span, rows, row, frontier);
                openFrom = span.next() ? start(span) : frontier;
            }
            ended[row] = times.get(row) < Math.min(frontier, openFrom);
        }
        return row -> ended[row];
    }
}
