package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowRanges;
import io.riffle.core.plan.Node.TopK.Rank;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rows that a walk picks from a sorted batch, each with a diff and, only if the query shows them, its ranks. */
final class Selection {
    private final List<Rank> ranks;
    private final LongColumn.Builder rows = new LongColumn.Builder(64);
    private final LongColumn.Builder diffs = new LongColumn.Builder(64);
    private final List<LongColumn.Builder> rankColumns;

    Selection(List<Rank> ranks) {
        this.ranks = ranks;
        this.rankColumns =
                ranks.stream().map(rank -> new LongColumn.Builder(64)).toList();
    }

    /** Picks a row that has no ranks. */
    void add(int row, long diff) {
        if (diff != 0) {
            rows.append(row);
            diffs.append(diff);
        }
    }

    /** Picks the selected copies of the counter's next row, one by one if each has its own row number. */
    void addRanked(int row, RankCounter counter, boolean tied, long count, int sign) {
        long copies = counter.selected(tied, count);
        long step = ranks.contains(Rank.ROW_NUMBER) ? 1 : copies;
        for (long copy = 0; copy < copies; copy += step) {
            add(row, sign * step);
            for (int column = 0; column < ranks.size(); column++) {
                Rank rank = ranks.get(column);
                rankColumns
                        .get(column)
                        .append(rank == Rank.ROW_NUMBER ? counter.firstSelected() + copy : counter.next(rank, tied));
            }
        }
    }

    int size() {
        return rows.size();
    }

    void truncate(int size) {
        rows.truncate(size);
        diffs.truncate(size);
        rankColumns.forEach(column -> column.truncate(size));
    }

    Batch from(Batch sorted) {
        if (size() == 0) {
            return Batch.EMPTY;
        }
        LongColumn picked = rows.build();
        Batch bare = sorted.prefix(sorted.columns().size());
        if (ranks.isEmpty()) {
            RowRanges ranges = new RowRanges();
            for (int index = 0; index < picked.size(); index++) {
                ranges.add((int) picked.get(index), (int) picked.get(index) + 1);
            }
            return Batch.of(ranges.select(bare).columns(), diffs.build());
        }
        int[] indexes = new int[picked.size()];
        Arrays.setAll(indexes, index -> (int) picked.get(index));
        List<Column> columns =
                new ArrayList<>(bare.gather(indexes, indexes.length).columns());
        rankColumns.forEach(column -> columns.add(column.build()));
        return Batch.of(columns, diffs.build());
    }
}
