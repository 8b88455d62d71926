package io.riffle.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.RowRanges;
import io.riffle.core.batch.Seeker;
import java.util.List;

/**
 * The latest row of each key that was written lately, in the column order of the table's arrangement, with a diff of
 * zero if it was deleted. Laid over the arrangement it gives the table, whichever of these writes have arrived there.
 */
record RecentWrites(String tableId, int keyWidth, Batch latest) {
    /** Takes consolidated diffs. */
    RecentWrites after(Batch changes) {
        LongColumn diffs = changes.diffs();
        Batch deleted = changes.filter(row -> diffs.get(row) < 0);
        Batch all = Batch.concat(List.of(
                latest,
                Batch.of(deleted.columns(), LongColumn.constant(0, deleted.size())),
                changes.filter(row -> diffs.get(row) > 0)));
        return new RecentWrites(tableId, keyWidth, RowOrder.lastOfEachKey(all, keyWidth));
    }

    /** The stored rows that no recent write has replaced. */
    Batch notReplaced(Batch stored) {
        if (latest.isEmpty() || stored.isEmpty()) {
            return stored;
        }
        Seeker seeker = new Seeker(RowOrder.ASCENDING, latest.prefix(keyWidth), stored);
        return stored.filter(row -> !seeker.contains(row));
    }

    Batch rows() {
        return latest.withoutZeros();
    }

    /** Those of some sorted keys. */
    Batch rowsOf(Batch keys) {
        RowRanges ranges = new RowRanges();
        if (!latest.isEmpty()) {
            Seeker seeker = new Seeker(RowOrder.ASCENDING, latest, keys.prefix(keyWidth));
            for (int key = 0, to = 0; key < keys.size(); key++) {
                int from = seeker.lowerBound(to, key);
                to = seeker.upperBound(from, key);
                ranges.add(from, to);
            }
        }
        return ranges.rows() == 0 ? Batch.EMPTY : ranges.select(latest).withoutZeros();
    }
}
