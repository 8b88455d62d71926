package io.riffle.engine.simulation;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Rows of whole numbers, each with how often it stands. */
record Bag(Map<List<Long>, Long> counts) {
    Bag() {
        this(new HashMap<>());
    }

    void add(List<Long> row, long copies) {
        counts.merge(row, copies, (before, more) -> before + more == 0 ? null : before + more);
    }

    Bag add(Batch rows) {
        for (int row = 0; row < rows.size(); row++) {
            int place = row;
            add(
                    rows.columns().stream()
                            .map(column -> ((LongColumn) column).get(place))
                            .toList(),
                    rows.diffs().get(row));
        }
        return this;
    }

    Bag copy() {
        return new Bag(new HashMap<>(counts));
    }

    /** The rows that start with a number, without that. */
    Bag tagged(long tag) {
        Bag rows = new Bag();
        counts.forEach((row, copies) -> {
            if (row.get(0) == tag) {
                rows.add(row.subList(1, row.size()), copies);
            }
        });
        return rows;
    }
}
