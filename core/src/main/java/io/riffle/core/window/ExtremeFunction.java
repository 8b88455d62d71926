package io.riffle.core.window;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Direction;
import io.riffle.core.plan.WindowCall;
import java.util.List;

/** {@code min} or {@code max}. A queue holds the rows of the frame that no later one beats, so the best is its first. */
record ExtremeFunction(WindowCall.Extreme call) implements WindowFunction {
    @Override
    public List<Column> empty() {
        return List.of(call.value().type().storage().nulls(1));
    }

    @Override
    public List<Column> states(Batch rows, Spans spans, List<Column> seeds) {
        Column values = Column.concat(List.of(rows.column(call.value().column()), seeds.get(0)));
        Direction bestFirst = call.greatest() ? Direction.DESC_NULLS_LAST : Direction.ASC_NULLS_LAST;
        int[] best = new int[spans.size()];
        int[] queue = new int[rows.size()];
        int head = 0;
        int tail = 0;
        int next = 0;
        for (int index = 0; index < best.length; index++) {
            for (; next < spans.to()[index]; next++) {
                while (tail > head && bestFirst.compare(values, next, values, queue[tail - 1]) <= 0) {
                    tail--;
                }
                queue[tail++] = next;
            }
            while (head < tail && queue[head] < spans.from()[index]) {
                head++;
            }
            int seed = rows.size() + spans.seeds()[index];
            best[index] = head < tail && bestFirst.compare(values, queue[head], values, seed) < 0 ? queue[head] : seed;
        }
        return List.of(values.gather(best, best.length));
    }
}
