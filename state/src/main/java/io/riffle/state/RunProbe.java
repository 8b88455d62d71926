package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.RowRanges;
import io.riffle.core.batch.Seeker;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One pass over one run with sorted keys. It skips chunks by their bounds, and then by their filters. */
final class RunProbe {
    private final RunStore store;
    private final Run run;
    private final RowOrder order;

    /** Null for a run of one chunk, which is searched at once. */
    private final RunStore.@Nullable Bounds bounds;

    private final Batch keys;
    private final long @Nullable [] hashes;

    private final List<Batch> found = new ArrayList<>();
    private final List<Integer> cuts = new ArrayList<>();
    private int rows;
    private long bytes;
    private int currentKey = -1;
    private int rowsOfKey;
    private int filterPage = -1;
    private @Nullable List<Batch> filters;

    /** Takes the keys' hashes if they are whole keys, which the filters know. */
    RunProbe(RunStore store, Run run, Batch keys, long @Nullable [] hashes) {
        this.store = store;
        this.run = run;
        this.order = store.layout().order();
        this.bounds = run.pages() == 0 ? null : store.bounds(run);
        this.keys = keys;
        this.hashes = hashes;
    }

    /**
     * Collects the rows of the keys that come after a given row. It stops at the end of the chunk in which it has
     * {@code maxRows} or, if that is any limit, the bytes of a slice. It takes no more than {@code maxRowsPerKey} of a key.
     *
     * @return whether it stopped early
     */
    boolean collect(@Nullable Batch after, int maxRows, int maxRowsPerKey) {
        int key = after == null ? 0 : order.lowerBound(keys, 0, after, 0);
        if (bounds == null) {
            int end = keys.size();
            if (end - key > 1) {
                Batch only = store.chunk(run, 0);
                key = order.lowerBound(keys, key, only, 0);
                end = order.upperBound(keys, key, only, only.size() - 1);
            }
            collectFrom(0, key, end, after, maxRowsPerKey);
            return false;
        }
        int chunk = after == null ? 0 : order.upperBound(bounds.lasts(), 0, after, 0);
        for (; key < keys.size(); chunk++) {
            chunk = order.lowerBound(bounds.lasts(), chunk, keys, key);
            if (chunk >= run.chunks()) {
                break;
            }
            if (rows >= maxRows
                    || (maxRows < Integer.MAX_VALUE && bytes >= store.sizes().sliceBytes())) {
                return true;
            }
            key = order.lowerBound(keys, key, bounds.firsts(), chunk);
            collectFrom(chunk, key, order.upperBound(keys, key, bounds.lasts(), chunk), after, maxRowsPerKey);
            if (rowsOfKey == maxRowsPerKey) {
                key = Math.max(key, currentKey + 1);
            }
        }
        return false;
    }

    private void collectFrom(int index, int fromKey, int toKey, @Nullable Batch after, int maxRowsPerKey) {
        LongColumn filter = fromKey < toKey ? filter(index) : null;
        RunStore.Probed chunk = null;
        Seeker seeker = null;
        RowRanges ranges = new RowRanges();
        int position = 0;
        for (int key = fromKey; key < toKey; key++) {
            if (filter != null && hashes != null && !KeyFilter.mayContain(filter, hashes[key])) {
                continue;
            }
            if (seeker == null) {
                chunk = after == null && bounds != null
                        ? store.probe(run, index, keys.columns().size())
                        : new RunStore.Probed(store.chunk(run, index));
                seeker = new Seeker(order, chunk.keys(), keys);
                position = after == null ? 0 : order.upperBound(chunk.keys(), 0, after, 0);
            }
            int start = seeker.lowerBound(position, key);
            position = seeker.upperBound(start, key);
            if (key != currentKey) {
                currentKey = key;
                rowsOfKey = 0;
            }
            int taken = Math.min(position - start, maxRowsPerKey - rowsOfKey);
            ranges.add(start, start + taken);
            rowsOfKey += taken;
            rows += taken;
            if (taken > 0 && rowsOfKey == maxRowsPerKey) {
                cuts.add(rows - 1);
            }
        }
        if (chunk != null && ranges.rows() > 0) {
            Batch taken = chunk.rows().apply(ranges);
            found.add(taken);
            bytes += taken.bytes();
        }
    }

    private @Nullable LongColumn filter(int chunk) {
        if (hashes == null || bounds == null) {
            return null;
        }
        int page = (int) bounds.firsts().diffs().get(chunk);
        if (page != filterPage) {
            filterPage = page;
            filters = store.filtersAtHand(run, page);
        } else if (filters == null) {
            filters = store.filters(run, page);
        }
        return filters == null
                ? null
                : filters.get((int) bounds.lasts().diffs().get(chunk)).diffs();
    }

    Batch rows() {
        return found.isEmpty() ? Batch.EMPTY : Batch.concat(found);
    }

    /** For each collected row, 1 if its key may have further rows that were not taken. */
    LongColumn cuts() {
        if (cuts.isEmpty()) {
            return LongColumn.constant(0, rows);
        }
        long[] flags = new long[rows];
        cuts.forEach(row -> flags[row] = 1);
        return LongColumn.of(flags);
    }
}
