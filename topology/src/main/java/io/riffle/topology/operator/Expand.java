package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.expr.Expander;
import io.riffle.core.expr.Expansion;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.FailedRows;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Pairs each row with the rows that functions give for it. A batch is expanded at once as far as a bounded output goes.
 * What is left of it then is held, and the epoch's step expands that in slices, which may end within a row.
 */
final class Expand implements Operator {
    /** How many slices' worth of output a batch may make at once. */
    private static final int SLICES_AT_ONCE = 8;

    /** The output of one slice. */
    private final class Output {
        private final IntStream.Builder sources = IntStream.builder();
        private final List<ColumnBuilder> columns =
                types.stream().map(type -> type.storage().builder(64)).toList();
        private final LongColumn.Builder numbers = new LongColumn.Builder(64);

        void add(int row, List<Expansion> expansions, long from, long to) {
            long size = size(expansions);
            for (long index = from; index < to; index++) {
                sources.add(row);
                for (int call = 0, place = 0; call < expansions.size(); call++) {
                    Expansion rows = expansions.get(call);
                    for (int column = 0; column < widths[call]; column++) {
                        Values.append(
                                columns.get(place++),
                                index < rows.size() ? rows.cells().get(index, column) : null);
                    }
                }
                if (index < size) {
                    numbers.append(index + 1);
                } else {
                    numbers.appendNull();
                }
            }
        }

        void emit(long epoch, Batch input) {
            Batch kept = input.project(node.kept()).gather(sources.build().toArray(), numbers.size());
            List<Column> all = new ArrayList<>(kept.columns());
            columns.forEach(column -> all.add(column.build()));
            all.add(numbers.build());
            wiring.emit(epoch, kept.withColumns(all));
        }
    }

    private final Node.Expand node;
    private final Wiring wiring;
    private final List<Expander> expanders;
    private final int[] widths;
    private final List<Type> types;
    private final Arrangement held;

    Expand(Node.Expand node, Wiring wiring, HostFunctions functions) {
        List<Expr.Call> calls = node.calls().stream().map(Expr.Call.class::cast).toList();
        this.node = node;
        this.wiring = wiring;
        this.expanders =
                calls.stream().map(call -> new Expander(call, functions)).toList();
        this.widths =
                calls.stream().mapToInt(call -> Expander.columns(call).size()).toArray();
        this.types = calls.stream()
                .flatMap(call -> Expander.columns(call).stream())
                .map(Field::type)
                .toList();
        this.held = wiring.arrange("held", Layout.ascending(0), Wiring.Merging.NEVER);
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        RowErrors errors = new RowErrors(batch.size());
        IntFunction<List<Expansion>> expand = expand(batch, errors);
        Output output = new Output();
        long room = (long) SLICES_AT_ONCE * wiring.sizes().sliceRows();
        int done = 0;
        for (; done < batch.size(); done++) {
            List<Expansion> expansions = expand.apply(done);
            long size = errors.get(done) == null ? outputSize(expansions) : 0;
            room -= size;
            if (room < 0) {
                break;
            }
            output.add(done, expansions, 0, size);
        }
        finish(epoch, batch, output, errors, done);
        held.append(epoch, batch.slice(done, batch.size()));
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        RowCursor at = RowCursor.read(cursor);
        Slice slice = held.runs().at(epoch).scan(at.after(), wiring.sizes().chunkRows());
        Batch rows = slice.rows();
        long from = at.done();
        if (!rows.isEmpty()) {
            RowErrors errors = new RowErrors(rows.size());
            IntFunction<List<Expansion>> expand = expand(rows, errors);
            Output output = new Output();
            for (int row = 0; row < rows.size(); row++, from = 0) {
                List<Expansion> expansions = expand.apply(row);
                long size = errors.get(row) == null ? outputSize(expansions) : 0;
                long to = Math.min(size, from + wiring.sizes().sliceRows() - output.numbers.size());
                output.add(row, expansions, from, to);
                if (to < size) {
                    finish(epoch, rows, output, errors, row);
                    return at.within(rows, row, to).toBytes();
                }
            }
            finish(epoch, rows, output, errors, rows.size());
        }
        if (slice.resumeAfter() != null) {
            return new RowCursor(slice.resumeAfter(), from).toBytes();
        }
        held.discardUpTo(epoch);
        return null;
    }

    private IntFunction<List<Expansion>> expand(Batch batch, RowErrors errors) {
        List<IntFunction<Expansion>> each = expanders.stream()
                .map(expander -> expander.expand(batch, errors))
                .toList();
        return row -> each.size() == 1
                ? List.of(each.get(0).apply(row))
                : each.stream().map(call -> call.apply(row)).toList();
    }

    /** Emits the output, and the errors of the first rows, which are done. */
    private void finish(long epoch, Batch input, Output output, RowErrors errors, int done) {
        if (!errors.isEmpty()) {
            wiring.emitErrors(
                    epoch,
                    ErrorRows.of(
                            FailedRows.described(errors, input, node.row()),
                            input.diffs().slice(0, done)));
        }
        output.emit(epoch, input);
    }

    private long outputSize(List<Expansion> expansions) {
        return Math.max(size(expansions), node.keepsEmpty() ? 1 : 0);
    }

    private static long size(List<Expansion> expansions) {
        long size = 0;
        for (Expansion expansion : expansions) {
            size = Math.max(size, expansion.size());
        }
        return size;
    }
}
