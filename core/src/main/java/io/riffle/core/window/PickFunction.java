package io.riffle.core.window;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.WindowCall;
import java.util.List;

/** The value in one row of the frame. The state also counts the frame's rows, as far as that one. */
record PickFunction(WindowCall.Picked call) implements WindowFunction {
    @Override
    public List<Column> empty() {
        return List.of(call.value().type().storage().nulls(1), LongColumn.of(0));
    }

    @Override
    public List<Column> states(Batch rows, Spans spans, List<Column> seeds) {
        int[] picked = new int[spans.size()];
        long[] counted = new long[spans.size()];
        for (int index = 0; index < picked.length; index++) {
            int from = spans.from()[index];
            int added = spans.to()[index] - from;
            long before = ((LongColumn) seeds.get(1)).get(spans.seeds()[index]);
            long wanted = call.number() == WindowCall.Picked.LAST ? added : call.number() - before;
            picked[index] =
                    wanted > 0 && wanted <= added ? from + (int) wanted - 1 : rows.size() + spans.seeds()[index];
            counted[index] = call.frame().carries() ? Math.max(0, Math.min(call.number(), before + added)) : 0;
        }
        Column values = Column.concat(List.of(rows.column(call.value().column()), seeds.get(0)));
        return List.of(
                values.gather(picked, picked.length), LongColumn.of(counted).compact());
    }
}
