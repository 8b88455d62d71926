package io.riffle.core.aggregate;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.Storage;
import io.riffle.core.batch.Summable;
import io.riffle.core.error.RowFailures;
import io.riffle.core.type.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The counts behind a list of aggregates. Aggregates of one column share theirs. */
public final class Accumulators {
    private record Slot(Tally tally, int column, Kind kind) {
        Slot(Tally tally, Aggregate aggregate) {
            this(tally, aggregate.column(), aggregate.argument().kind());
        }

        int width() {
            return tally.width(kind);
        }
    }

    private final List<Aggregate> aggregates;
    private final List<Slot> slots;

    public Accumulators(List<Aggregate> aggregates) {
        this.aggregates = aggregates;
        this.slots = aggregates.stream()
                .flatMap(aggregate -> Tally.neededBy(aggregate).stream().map(tally -> new Slot(tally, aggregate)))
                .distinct()
                .toList();
    }

    /** Keeps each row's key and turns its other columns into counts. */
    public Batch accumulate(Batch rows, int keyWidth) {
        LongColumn diffs = rows.diffs();
        boolean allInserts = diffs.isConstant() && diffs.get(0) == 1;
        List<Column> counts = new ArrayList<>(List.of(diffs));
        for (Slot slot : slots) {
            for (Column count : slot.tally().of(rows.column(slot.column()), slot.kind())) {
                counts.add(allInserts ? count : ((Summable) count).times(diffs));
            }
        }
        return new Batch(rows.columns().subList(0, keyWidth), counts);
    }

    /** The aggregates' values for each of the summed groups. */
    public List<Column> finish(Batch groups, RowFailures errors) {
        List<Column> results = new ArrayList<>();
        for (Aggregate aggregate : aggregates) {
            Function<Tally, List<Column>> tallies = tally -> countsOf(new Slot(tally, aggregate), groups);
            results.add(
                    aggregate.function() == Aggregate.Function.COUNT_ROWS
                            ? groups.diffs()
                            : new Finisher(aggregate, groups.diffs(), tallies).finish(errors));
        }
        return results;
    }

    private List<Column> countsOf(Slot slot, Batch groups) {
        int first = 1
                + slots.subList(0, slots.indexOf(slot)).stream()
                        .mapToInt(Slot::width)
                        .sum();
        return groups.counts().subList(first, first + slot.width());
    }

    /** The one group, with no key, of an input that has no rows. */
    public Batch zero() {
        List<Column> columns = new ArrayList<>();
        for (Aggregate aggregate : aggregates) {
            while (columns.size() <= aggregate.column()) {
                columns.add(Storage.LONG.nulls(1));
            }
            if (aggregate.column() >= 0) {
                columns.set(aggregate.column(), aggregate.argument().storage().nulls(1));
            }
        }
        return accumulate(Batch.of(columns, LongColumn.of(0)), 0);
    }
}
