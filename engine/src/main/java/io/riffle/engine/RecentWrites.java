package io.riffle.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.RowRanges;
import io.riffle.core.batch.Seeker;
import java.util.ArrayList;
import java.util.List;

/**
 * The latest row of each key that was written lately, in the column order of the table's arrangement, with a diff of
 * zero if it was deleted. Laid over the arrangement it gives the table, whichever of these writes have arrived there.
 *
 * @param layers each sorted by key, the oldest first. Each is several times as large as the next, so that a write sorts few rows
 */
record RecentWrites(String tableId, int keyWidth, List<Batch> layers) {
    private static final int GROWTH = 8;

    /** Takes consolidated diffs. */
    RecentWrites after(Batch changes) {
        LongColumn diffs = changes.diffs();
        Batch deleted = changes.filter(row -> diffs.get(row) < 0);
        List<Batch> kept = new ArrayList<>(layers);
        List<Batch> merged = new ArrayList<>(List.of(
                Batch.of(deleted.columns(), LongColumn.constant(0, deleted.size())),
                changes.filter(row -> diffs.get(row) > 0)));
        for (long rows = changes.size();
                !kept.isEmpty() && kept.get(kept.size() - 1).size() < GROWTH * rows; ) {
            merged.add(0, kept.remove(kept.size() - 1));
            rows += merged.get(0).size();
        }
        if (!changes.isEmpty()) {
            kept.add(RowOrder.lastOfEachKey(Batch.concat(merged), keyWidth));
        }
        return new RecentWrites(tableId, keyWidth, kept);
    }

    int size() {
        return layers.stream().mapToInt(Batch::size).sum();
    }

    /** The stored rows that no recent write has replaced. */
    Batch notReplaced(Batch stored) {
        Batch rest = stored;
        for (int layer = 0; layer < layers.size() && !rest.isEmpty(); layer++) {
            Seeker seeker = new Seeker(RowOrder.ASCENDING, layers.get(layer).prefix(keyWidth), rest);
            rest = rest.filter(row -> !seeker.contains(row));
        }
        return rest;
    }

    /** The rows that start with some sorted keys. */
    Batch rowsOf(Batch keys) {
        Batch starts = keys.prefix(Math.min(keyWidth, keys.columns().size()));
        List<Batch> found = new ArrayList<>();
        for (Batch layer : layers) {
            RowRanges ranges = new RowRanges();
            Seeker seeker = new Seeker(RowOrder.ASCENDING, layer, starts);
            for (int key = 0, to = 0; key < keys.size(); key++) {
                int from = seeker.lowerBound(to, key);
                to = seeker.upperBound(from, key);
                ranges.add(from, to);
            }
            if (ranges.rows() > 0) {
                found.add(ranges.select(layer));
            }
        }
        return found.isEmpty()
                ? Batch.EMPTY
                : RowOrder.lastOfEachKey(Batch.concat(found), keyWidth).withoutZeros();
    }
}
