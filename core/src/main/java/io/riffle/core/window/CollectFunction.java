package io.riffle.core.window;

import io.riffle.core.aggregate.ArrayCollector;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.Storage;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.WindowCall;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The values of the frame as an array. The state also says whether they are too many. */
record CollectFunction(WindowCall.Collected call) implements WindowFunction {
    @Override
    public List<Column> empty() {
        return List.of(Storage.BYTES.nulls(1), LongColumn.of(0));
    }

    @Override
    public List<Column> states(Batch rows, Spans spans, List<Column> seeds) {
        Kind element = call.value().type().kind();
        ColumnBuilder arrays = Storage.BYTES.builder(spans.size());
        long[] tooLarge = new long[spans.size()];
        for (int index = 0; index < tooLarge.length; index++) {
            int seed = spans.seeds()[index];
            ArrayCollector values = new ArrayCollector(element);
            if (Values.get(seeds.get(0), element.array(), seed) instanceof ArrayValue earlier) {
                Column column = Values.column(element, earlier.elements());
                IntStream.range(0, column.size()).forEach(row -> values.add(column, row, 1));
            }
            for (int row = spans.from()[index]; row < spans.to()[index] && !values.isTooLarge(); row++) {
                if (((LongColumn) rows.column(call.filter())).get(row) != 0) {
                    values.add(rows.column(call.value().column()), row, 1);
                }
            }
            tooLarge[index] = values.isTooLarge() ? 1 : ((LongColumn) seeds.get(1)).get(seed);
            Values.append(arrays, tooLarge[index] == 0 ? values.array() : null);
        }
        return List.of(arrays.build(), LongColumn.of(tooLarge));
    }

    @Override
    public Column values(List<Column> states, RowErrors errors) {
        LongColumn tooLarge = (LongColumn) states.get(1);
        IntStream.range(0, tooLarge.size())
                .filter(row -> tooLarge.get(row) != 0)
                .forEach(row -> errors.add(row, ArrayCollector.tooLarge()));
        if (!call.backwards()) {
            return states.get(0);
        }
        Kind kind = call.value().type().kind().array();
        return Values.column(
                kind,
                IntStream.range(0, tooLarge.size())
                        .mapToObj(row -> Values.get(states.get(0), kind, row) instanceof ArrayValue array
                                ? reversed(array)
                                : null)
                        .toList());
    }

    private static ArrayValue reversed(ArrayValue array) {
        List<@Nullable Object> elements = new ArrayList<>(array.elements());
        Collections.reverse(elements);
        return new ArrayValue(array.element(), elements);
    }
}
