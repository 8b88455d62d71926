package io.riffle.sql.physical;

import static java.util.Objects.requireNonNull;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Frame;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.WindowCall;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Plans window functions. The operator takes frames that have an end. One that has a start and no end is such a frame in
 * the opposite order, and an aggregate of the whole partition is a GROUP BY, joined on by the key.
 */
record WindowPlanner(PlanBuilder plan, GroupPlanner groups, JoinPlanner joins) {
    private static final Rel.Edge UNBOUNDED = new Rel.Edge(Frame.Unit.UNBOUNDED, 0, null, null);
    private static final Rel.Edge CURRENT_ROW = new Rel.Edge(Frame.Unit.ROWS, 0, null, null);

    /** Ranks that have no upper bound, which a top-k could only keep by walking the whole group. */
    Flow plan(Flow input, Rel.Top top) {
        Node.TopK.Bounds bounds = top.bounds();
        List<Rel.Ranked> ranks = new ArrayList<>(top.ranks());
        if (bounds.offset() > 0 && ranks.stream().noneMatch(ranked -> ranked.rank() == bounds.rank())) {
            ranks.add(new Rel.Ranked(plan.columns().fresh(Type.BIGINT), bounds.rank()));
        }
        List<Rel.Windowed> calls = ranks.stream()
                .map(ranked -> new Rel.Windowed(
                        new Rel.Call(ranked.column(), ranked.rank().name(), null, false), 0, UNBOUNDED, CURRENT_ROW))
                .toList();
        return plan.filter(
                plan(input, new Rel.Window(top.input(), top.keys(), top.order(), List.of(), calls)),
                ranks.stream()
                        .filter(ranked -> bounds.offset() > 0 && ranked.rank() == bounds.rank())
                        .map(ranked -> Expr.test(">", ranked.column(), Expr.Literal.of(bounds.offset(), Type.BIGINT)))
                        .toList());
    }

    Flow plan(Flow input, Rel.Window window) {
        List<Ref> keys = Columns.used(window.keys());
        List<Rel.Windowed> forwards = new ArrayList<>();
        List<Rel.Windowed> backwards = new ArrayList<>();
        List<Rel.Call> whole = new ArrayList<>();
        for (Rel.Windowed windowed : window.calls()) {
            Rel.Call call = windowed.call();
            boolean isAggregate = !Rel.Windowed.isPick(call.name())
                    && windowed.number() != Rel.Windowed.TALLIED
                    && Rel.Windowed.rank(call.name()).isEmpty();
            if (isAggregate && isOpen(windowed.start(), window) && isOpen(windowed.end(), window)) {
                // The values are collected in the order in which a pass meets the rows.
                whole.add(call.thenBy(Columns.concat(
                        sorts(window),
                        Sequence.ascending(input.columns().stream()
                                .filter(column -> !keys.contains(column))
                                .toList()))));
            } else {
                (windowed.end().equals(UNBOUNDED)
                                        && Rel.Windowed.rank(call.name()).isEmpty()
                                ? backwards
                                : forwards)
                        .add(windowed);
            }
        }
        // With no partition, the rows of a window that only has a GROUP BY can stay spread out.
        Flow source = keys.isEmpty() && whole.size() == window.calls().size()
                ? input
                : plan.gather(input, keys, Node.Routing.HASH);
        Flow rows = pass(pass(source, window, forwards, false), window, backwards, true);
        if (whole.isEmpty()) {
            return rows;
        }
        List<Ref> ownKeys = plan.columns().fresh(keys);
        List<Ref> results = whole.stream().map(Rel.Call::result).toList();
        Flow totals = plan.project(
                groups.plan(source, new Rel.Group(window.input(), keys, whole, false, 0)),
                Columns.concat(ownKeys, results),
                Columns.concat(keys, results));
        return joins.plan(
                Rel.JoinKind.INNER,
                totals,
                rows,
                IntStream.range(0, keys.size())
                        .mapToObj(key -> Expr.test(Forms.IDENTICAL, ownKeys.get(key), keys.get(key)))
                        .toList());
    }

    private static List<Rel.Sort> sorts(Rel.Window window) {
        return Columns.concat(window.order(), window.ties());
    }

    private static boolean isOpen(Rel.Edge edge, Rel.Window window) {
        return edge.equals(UNBOUNDED)
                || (edge.unit() == Frame.Unit.PEERS
                        && edge.limit() == null
                        && window.order().isEmpty());
    }

    /** The numbers that one pass gives to copies break ties in the next, so that both have the rows in one order. */
    private Flow pass(Flow input, Rel.Window window, List<Rel.Windowed> calls, boolean reversed) {
        if (calls.isEmpty()) {
            return input;
        }
        List<Ref> keys = Columns.used(window.keys());
        List<Ref> values = Columns.concat(
                keys, sorts(window).stream().map(Rel.Sort::column).toList());
        List<Ref> leading = new ArrayList<>();
        values.forEach(
                value -> leading.add(leading.contains(value) ? plan.columns().fresh(value.type()) : value));
        List<Ref> rest = input.columns().stream()
                .filter(column -> Columns.place(leading, column.column()) < 0)
                .toList();
        Flow rows = plan.project(input, Columns.concat(leading, rest), Columns.concat(values, rest));
        List<Direction> directions = Stream.concat(
                        sorts(window).stream().map(Rel.Sort::direction),
                        rest.stream().map(column -> Direction.ASC_NULLS_LAST))
                .map(direction -> reversed ? direction.reversed() : direction)
                .toList();
        int node = plan.add(new Node.Window(
                rows.node(),
                keys.size(),
                window.order().size(),
                directions,
                calls.stream().map(windowed -> call(windowed, rows, reversed)).toList()));
        List<Ref> columns = new ArrayList<>(rows.columns());
        columns.add(plan.columns().fresh(Type.BIGINT));
        calls.forEach(windowed -> columns.add(windowed.call().result()));
        return new Flow(node, columns, rows.spreads(), rows.key(), false);
    }

    private static WindowCall call(Rel.Windowed windowed, Flow rows, boolean reversed) {
        Rel.Call call = windowed.call();
        Optional<Node.TopK.Rank> rank = Rel.Windowed.rank(call.name());
        if (rank.isPresent()) {
            return new WindowCall.Ranking(rank.get());
        }
        // Only the last value of the whole partition comes here with no bounds. It is the first that a reversed pass
        // meets.
        Rel.Edge start = reversed && windowed.start().equals(UNBOUNDED) ? CURRENT_ROW : windowed.start();
        Frame frame = reversed
                ? new Frame(edge(windowed.end(), rows, -1), edge(start, rows, -1))
                : new Frame(edge(start, rows, 1), edge(windowed.end(), rows, 1));
        Function<Aggregate, WindowCall> summed = aggregate -> windowed.number() == Rel.Windowed.TALLIED
                ? new WindowCall.Tallied(aggregate, frame)
                : new WindowCall.Summed(aggregate, frame);
        if (call.argument() == null) {
            return summed.apply(Aggregate.COUNT_ROWS);
        }
        Ref value = (Ref) rows.locate(call.argument());
        return switch (call.name()) {
            case "min", "max" -> new WindowCall.Extreme(value, call.name().equals("max"), frame);
            case Rel.Windowed.PICK, Rel.Windowed.PICK_NOT_NULL ->
                new WindowCall.Picked(
                        value,
                        reversed ? -windowed.number() : windowed.number(),
                        frame,
                        call.name().equals(Rel.Windowed.PICK) ? WindowCall.Nulls.RESPECTED : WindowCall.Nulls.IGNORED);
            case Rel.Call.COLLECT ->
                new WindowCall.Collected(value, rows.place(requireNonNull(call.filter())), reversed, frame);
            default ->
                summed.apply(new Aggregate(
                        Aggregate.Function.valueOf(call.name().toUpperCase(Locale.ROOT)),
                        value.column(),
                        value.type()));
        };
    }

    private static Frame.Edge edge(Rel.Edge edge, Flow rows, int sign) {
        Rel.Edge limit = edge.limit();
        return new Frame.Edge(
                edge.unit(),
                edge.value() == null ? sign * edge.rows() : rows.place(edge.value()),
                limit == null ? null : edge(limit, rows, sign));
    }
}
