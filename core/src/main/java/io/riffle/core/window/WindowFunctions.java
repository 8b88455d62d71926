package io.riffle.core.window;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Frame;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.WindowCall;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The functions of one window. A <em>computed</em> row is an input row, the number of its copy, and their states. */
public final class WindowFunctions {
    private final Node.Window node;
    private final List<WindowFunction> functions;
    private final List<Column> empty;
    /** Where each function's state starts among the states, and where the last one's ends. */
    private final int[] starts;

    public WindowFunctions(Node.Window node) {
        this.node = node;
        this.functions = node.calls().stream().map(call -> of(node, call)).toList();
        this.empty = functions.stream()
                .flatMap(function -> function.empty().stream())
                .toList();
        this.starts = new int[functions.size() + 1];
        for (int place = 0; place < functions.size(); place++) {
            starts[place + 1] = starts[place] + functions.get(place).empty().size();
        }
    }

    private static WindowFunction of(Node.Window node, WindowCall call) {
        if (call instanceof WindowCall.Ranking ranking) {
            return new RankFunction(node, ranking.rank());
        } else if (call instanceof WindowCall.Summed summed) {
            return new SumFunction(summed.aggregate());
        } else if (call instanceof WindowCall.Tallied tallied) {
            return new PartFunction(new SumFunction(tallied.aggregate()));
        } else if (call instanceof WindowCall.Extreme extreme) {
            return new ExtremeFunction(extreme);
        } else if (call instanceof WindowCall.Picked picked) {
            return new PickFunction(picked);
        }
        return new CollectFunction((WindowCall.Collected) call);
    }

    /** How many columns tell a row from all others: the input's, and the number of its copy. */
    public int rowWidth() {
        return node.width() + 1;
    }

    public int computedWidth() {
        return rowWidth() + empty.size();
    }

    /** Whether any state goes on from that of the row before. */
    public boolean carry() {
        return node.calls().stream().anyMatch(call -> call.frame().carries());
    }

    /** Takes, for each stretch that has a previous row, that row as it is computed. */
    public Batch compute(Batch rows, List<Stretch> stretches, Batch previous) {
        Batch seeds = Batch.concat(List.of(Batch.inserts(empty, 1), previous.isEmpty() ? previous : states(previous)));
        Map<Frame, Spans> spans = new HashMap<>();
        node.calls()
                .forEach(call -> spans.computeIfAbsent(call.frame(), frame -> Spans.of(node, frame, rows, stretches)));
        Spans any = spans.values().iterator().next();
        List<Column> columns =
                new ArrayList<>(rows.gather(any.rows(), any.size()).columns());
        for (int place = 0; place < functions.size(); place++) {
            columns.addAll(functions
                    .get(place)
                    .states(
                            rows,
                            requireNonNull(spans.get(node.calls().get(place).frame())),
                            part(seeds, place)));
        }
        return Batch.inserts(columns, any.size());
    }

    /** Computed rows with the functions' values in place of their states. */
    public Batch values(Batch computed, RowErrors errors) {
        List<Column> columns = new ArrayList<>(computed.columns().subList(0, rowWidth()));
        for (int place = 0; place < functions.size(); place++) {
            columns.add(functions.get(place).values(part(states(computed), place), errors));
        }
        return computed.withColumns(columns);
    }

    /** Whether two versions of a computed row hand on the same to the rows after it. */
    public boolean handOnTheSame(Batch before, Batch after) {
        return IntStream.range(0, functions.size())
                .allMatch(place -> !node.calls().get(place).frame().carries()
                        || functions.get(place).agree(part(states(before), place), part(states(after), place)));
    }

    private Batch states(Batch computed) {
        return computed.withColumns(computed.columns().subList(rowWidth(), computedWidth()));
    }

    private List<Column> part(Batch states, int function) {
        return states.columns().subList(starts[function], starts[function + 1]);
    }
}
