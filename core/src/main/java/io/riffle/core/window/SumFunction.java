package io.riffle.core.window;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.aggregate.StoredSums;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.Summable;
import io.riffle.core.expr.RowErrors;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An aggregate that is kept as sums. Its state is the counts that a reduce would have for the frame, each taken apart
 * into columns that can be stored in a row. The sums are exact, so a frame is the difference of two running sums.
 */
final class SumFunction implements WindowFunction {
    private final StoredSums sums;
    private final List<Column> zeros;

    SumFunction(Aggregate aggregate) {
        this.sums = new StoredSums(aggregate);
        this.zeros = sums.zeros();
    }

    @Override
    public List<Column> empty() {
        return StoredSums.takeApart(zeros);
    }

    @Override
    public List<Column> states(Batch rows, Spans spans, List<Column> seeds) {
        int size = spans.size();
        int[] groups = IntStream.range(0, 3 * size).map(term -> term % size).toArray();
        List<Column> terms = sums.terms(rows);
        List<Column> carried = sums.putTogether(seeds);
        List<Column> counts = new ArrayList<>();
        for (int count = 0; count < zeros.size(); count++) {
            Column running = running(Column.concat(List.of(zeros.get(count), terms.get(count))));
            counts.add(((Summable) Column.concat(List.of(
                            running.gather(spans.to(), size),
                            negate(running.gather(spans.from(), size)),
                            carried.get(count).gather(spans.seeds(), size))))
                    .sum(groups, size));
        }
        return StoredSums.takeApart(counts);
    }

    @Override
    public Column values(List<Column> states, RowErrors errors) {
        return sums.finish(sums.putTogether(states), errors);
    }

    /** Equal sums may be held differently. */
    @Override
    public boolean agree(List<Column> left, List<Column> right) {
        Batch both = Batch.concat(List.of(
                new Batch(List.of(), sums.putTogether(left)), new Batch(List.of(), sums.putTogether(right)).negate()));
        return RowOrder.ASCENDING.consolidate(both).isEmpty();
    }

    /** The sum up to each row. A count can only be summed by groups, so this sums pairs, and then the pairs' sums. */
    private static Column running(Column terms) {
        int size = terms.size();
        if (terms instanceof LongColumn longs) {
            long[] sums = new long[size];
            Arrays.setAll(sums, row -> longs.get(row) + (row == 0 ? 0 : sums[row - 1]));
            return LongColumn.of(sums).compact();
        }
        if (size == 1) {
            return terms;
        }
        int pairs = (size + 1) / 2;
        Column ofPairs = running(((Summable) terms)
                .sum(IntStream.range(0, size).map(row -> row / 2).toArray(), pairs));
        int[] evens = IntStream.range(0, pairs).map(pair -> 2 * pair).toArray();
        int[] pairsBefore = IntStream.range(1, size).map(row -> (row - 1) / 2).toArray();
        return ((Summable) Column.concat(List.of(terms.gather(evens, pairs), ofPairs.gather(pairsBefore, size - 1))))
                .sum(
                        IntStream.concat(IntStream.of(evens), IntStream.range(1, size))
                                .toArray(),
                        size);
    }

    private static Column negate(Column count) {
        return ((Summable) count).times(LongColumn.constant(-1, count.size()));
    }
}
