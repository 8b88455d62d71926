package io.riffle.core.window;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.WindowCall;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * The value in one row of the frame. The state is that value, and last how many of the frame's rows have been counted
 * towards it. Where rows are counted back from an end that moves on, the values after it stand between those two.
 */
record PickFunction(WindowCall.Picked call) implements WindowFunction {
    private int keptValues() {
        return call.number() < 0 && call.frame().carries() ? (int) -call.number() : 1;
    }

    @Override
    public List<Column> empty() {
        List<Column> state = new ArrayList<>(
                Collections.nCopies(keptValues(), call.value().type().storage().nulls(1)));
        state.add(LongColumn.of(0));
        return state;
    }

    @Override
    public List<Column> states(Batch rows, Spans spans, List<Column> seeds) {
        Column own = rows.column(call.value().column());
        int[] counting = new int[rows.size()];
        int[] countingBefore = new int[rows.size() + 1];
        for (int row = 0; row < rows.size(); row++) {
            counting[countingBefore[row]] = row;
            countingBefore[row + 1] =
                    countingBefore[row] + (call.nulls() == WindowCall.Nulls.IGNORED && own.isNull(row) ? 0 : 1);
        }
        int kept = keptValues();
        int[][] picked = new int[kept][spans.size()];
        long[] counted = new long[spans.size()];
        for (int index = 0; index < counted.length; index++) {
            int first = countingBefore[spans.from()[index]];
            int added = countingBefore[spans.to()[index]] - first;
            int seed = spans.seeds()[index];
            long before = ((LongColumn) seeds.get(kept)).get(seed);
            for (int value = 0; value < kept; value++) {
                long wanted = call.number() < 0 ? added + call.number() + value : call.number() - before - 1;
                // What the new rows do not have, the seed has so many places further on.
                int inSeed = kept > 1 ? value + added : 0;
                picked[value][index] = wanted >= 0 && wanted < added
                        ? counting[first + (int) wanted]
                        : rows.size() + inSeed * seeds.get(0).size() + seed;
            }
            counted[index] = call.frame().carries() ? Math.max(0, Math.min(call.number(), before + added)) : 0;
        }
        Column values = Column.concat(
                Stream.concat(Stream.of(own), seeds.stream().limit(kept)).toList());
        return Stream.concat(
                        Stream.of(picked).map(places -> values.gather(places, places.length)),
                        Stream.of(LongColumn.of(counted).compact()))
                .toList();
    }
}
