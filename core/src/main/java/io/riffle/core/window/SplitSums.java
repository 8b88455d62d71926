package io.riffle.core.window;

import static java.util.Objects.requireNonNull;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.Summable;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.type.Values;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * An aggregate of a frame from which EXCLUDE has cut rows, so that it is in parts. The window gives each part's counts as
 * bytes, and {@link Forms#SUM_OF_PARTS} adds those up. Its arguments are the aggregate's name, a NULL of the type that that
 * takes, and the parts.
 */
public final class SplitSums {
    private static final int FIRST_PART = 2;

    private final SumFunction sums;

    /** The window function of one part. Its bytes are the values of its state, so the same state gives the same bytes. */
    record Part(SumFunction sums) implements WindowFunction {
        @Override
        public List<Column> empty() {
            return sums.empty();
        }

        @Override
        public List<Column> states(Batch rows, Spans spans, List<Column> seeds) {
            return sums.states(rows, spans, seeds);
        }

        @Override
        public boolean agree(List<Column> left, List<Column> right) {
            return sums.agree(left, right);
        }

        @Override
        public Column values(List<Column> states, RowErrors errors) {
            BytesColumn.Builder parts = new BytesColumn.Builder(states.get(0).size());
            for (int row = 0; row < states.get(0).size(); row++) {
                ByteWriter out = new ByteWriter(32);
                for (Column state : states) {
                    if (state instanceof LongColumn longs) {
                        out.writeLong(longs.get(row));
                    } else {
                        out.writeBytes(((BytesColumn) state).get(row));
                    }
                }
                parts.append(out.toBytes());
            }
            return parts.build();
        }
    }

    public SplitSums(Expr.Call call) {
        String name = requireNonNull(((Expr.Literal) call.arguments().get(0)).text());
        Aggregate.Function function = Aggregate.Function.valueOf(name.toUpperCase(Locale.ROOT));
        this.sums = new SumFunction(
                function == Aggregate.Function.COUNT_ROWS
                        ? Aggregate.COUNT_ROWS
                        : new Aggregate(function, 0, call.arguments().get(1).type()));
    }

    public Column finish(List<Column> arguments, int size, RowErrors errors) {
        List<Column> empty = sums.empty();
        List<ColumnBuilder> states =
                empty.stream().map(state -> state.storage().builder(size)).toList();
        BytesColumn parts = (BytesColumn) Column.concat(arguments.subList(FIRST_PART, arguments.size()));
        for (int row = 0; row < parts.size(); row++) {
            ByteReader in = new ByteReader(parts.get(row));
            for (ColumnBuilder state : states) {
                Values.append(state, state instanceof LongColumn.Builder ? (Object) in.readLong() : in.readBytes());
            }
        }
        int[] groups = IntStream.range(0, parts.size()).map(row -> row % size).toArray();
        return sums.finish(
                sums.putTogether(states.stream().map(ColumnBuilder::build).toList()).stream()
                        .map(count -> ((Summable) count).sum(groups, size))
                        .toList(),
                errors);
    }
}
