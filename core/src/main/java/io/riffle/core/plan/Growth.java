package io.riffle.core.plan;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which nodes only gain rows from epoch to epoch. It also follows rows that stay while some of their columns change, as the groups
 * of an append table do: with those columns left out, and no condition on them that can cease to hold, such rows only come.
 */
public final class Growth {
    /** How a column of a row that stays can change. A null may become any value. */
    private enum Trend {
        RISES,
        FALLS,
        VARIES
    }

    private static final Optional<Map<Integer, Trend>> FIXED = Optional.of(Map.of());

    private final List<Node> nodes;
    private final List<Imported> imports;

    /** For each node whose rows all stay, the columns that change. */
    private final List<Optional<Map<Integer, Trend>>> trends = new ArrayList<>();

    private @Nullable Labels labels;

    public Growth(List<Node> nodes, List<Imported> imports) {
        this.nodes = nodes;
        this.imports = imports;
        nodes.forEach(node -> trends.add(infer(node)));
    }

    /** Whether the sum of a node's diffs in one epoch never takes a row out. */
    public boolean onlyGains(int node) {
        return trends.get(node).equals(FIXED);
    }

    private int width(int node) {
        if (labels == null) {
            labels = new Labels(nodes, imports);
        }
        return labels.width(node);
    }

    private static Optional<Map<Integer, Trend>> fixedIf(boolean holds) {
        return holds ? FIXED : Optional.empty();
    }

    private Optional<Map<Integer, Trend>> infer(Node node) {
        if (node instanceof Node.Source source) {
            return fixedIf(source.table().envelope() == Table.Envelope.APPEND);
        } else if (node instanceof Node.Import rows) {
            return fixedIf(imports.get(rows.from()).onlyInserts());
        } else if (node instanceof Node.Lookup rows) {
            return fixedIf(imports.get(rows.from()).onlyInserts());
        } else if (node instanceof Node.Constant
                || node instanceof Node.Final
                || node instanceof Node.First
                || (node instanceof Node.Sessions sessions && sessions.onlyClosed())) {
            return FIXED;
        } else if (node instanceof Node.Enrich enrich) {
            return fixedIf(onlyGains(enrich.left()));
        } else if (node instanceof Node.Union || node instanceof Node.Join) {
            return node.inputs().stream().allMatch(input -> trends.get(input).isPresent())
                    ? ofSeveral(node)
                    : Optional.empty();
        }
        return node instanceof Node.Unary unary
                ? trends.get(unary.input()).flatMap(input -> ofUnary(unary, input))
                : Optional.empty();
    }

    private Optional<Map<Integer, Trend>> ofSeveral(Node node) {
        Map<Integer, Trend> all = new HashMap<>();
        for (int port = 0; port < node.inputs().size(); port++) {
            Map<Integer, Trend> input = trends.get(node.inputs().get(port)).orElseThrow();
            if (node instanceof Node.Join join && !keepsKey(input, join.keyWidth())) {
                return Optional.empty();
            }
            int first = node instanceof Node.Join join && port == 1 && !input.isEmpty() ? width(join.left()) : 0;
            input.forEach((column, trend) ->
                    all.merge(first + column, trend, (one, other) -> one == other ? one : Trend.VARIES));
        }
        return Optional.of(all);
    }

    private static boolean keepsKey(Map<Integer, Trend> changing, int keyWidth) {
        return changing.keySet().stream().allMatch(column -> column >= keyWidth);
    }

    private Optional<Map<Integer, Trend>> ofUnary(Node.Unary node, Map<Integer, Trend> input) {
        Map<Integer, Trend> output = new HashMap<>();
        if (node instanceof Node.Exchange
                || node instanceof Node.Accumulate
                || node instanceof Node.View
                || (node instanceof Node.TopK top && top.stage() == Node.TopK.Stage.BUCKET)) {
            // A bucket stage only leaves out what its final stage would.
            return Optional.of(input);
        } else if (node instanceof Node.Filter filter) {
            return Optional.of(input).filter(any -> staysTrue(filter.condition(), input));
        } else if (node instanceof Node.Project project) {
            for (int column = 0; column < project.columns().size(); column++) {
                output.compute(
                        column, (place, none) -> trendOf(project.columns().get(place), input));
            }
        } else if (node instanceof Node.Reduce reduce && keepsKey(input, reduce.keyWidth())) {
            reduce.aggregates()
                    .forEach(aggregate -> output.put(reduce.keyWidth() + output.size(), trendOf(aggregate, input)));
        } else if (node instanceof Node.TopK top
                && input.isEmpty()
                && top.bounds().equals(new Node.TopK.Bounds(Node.TopK.Rank.ROW_NUMBER, 0, 1))) {
            IntStream.range(top.groupWidth(), width(top.input())).forEach(column -> output.put(column, Trend.VARIES));
            if (!top.order().isEmpty() && !top.order().get(0).nullsFirst()) {
                output.put(top.groupWidth(), top.order().get(0).descending() ? Trend.RISES : Trend.FALLS);
            }
        } else {
            return fixedIf(input.isEmpty()
                    && (node instanceof Node.Expand
                            || node instanceof Node.Repeat
                            || (node instanceof Node.Timer timer && timer.effect() == Node.Timer.Effect.ENTER)));
        }
        return Optional.of(output);
    }

    private static Trend trendOf(Aggregate aggregate, Map<Integer, Trend> input) {
        boolean grows = EnumSet.of(Aggregate.Function.COUNT_ROWS, Aggregate.Function.COUNT, Aggregate.Function.BOOL_OR)
                .contains(aggregate.function());
        return grows && !input.containsKey(aggregate.column()) ? Trend.RISES : Trend.VARIES;
    }

    /** Null if it does not change. */
    private static @Nullable Trend trendOf(Expr value, Map<Integer, Trend> changing) {
        if (value instanceof Expr.Ref ref) {
            return changing.get(ref.column());
        }
        if (value instanceof Expr.Call call
                && call.function().equals(Forms.CAST)
                && call.type().kind().isNumber()
                && call.type().precision() == Type.ANY
                && call.arguments().get(0).type().kind().isInteger()
                && call.arguments().get(0).type().kind().widensTo(call.type().kind())) {
            return trendOf(call.arguments().get(0), changing);
        }
        return changing.isEmpty() || Collections.disjoint(value.columns(), changing.keySet()) ? null : Trend.VARIES;
    }

    private static boolean staysTrue(Expr condition, Map<Integer, Trend> changing) {
        if (trendOf(condition, changing) == null || trendOf(condition, changing) == Trend.RISES) {
            return true;
        }
        if (!(condition instanceof Expr.Call call)) {
            return false;
        }
        List<Expr> sides = call.arguments();
        return switch (call.function()) {
            case Forms.AND, Forms.OR -> sides.stream().allMatch(side -> staysTrue(side, changing));
            case ">", ">=" -> staysAbove(sides.get(0), sides.get(1), changing);
            case "<", "<=" -> staysAbove(sides.get(1), sides.get(0), changing);
            default -> false;
        };
    }

    private static boolean staysAbove(Expr upper, Expr lower, Map<Integer, Trend> changing) {
        return Objects.requireNonNullElse(trendOf(upper, changing), Trend.RISES) == Trend.RISES
                && Objects.requireNonNullElse(trendOf(lower, changing), Trend.FALLS) == Trend.FALLS;
    }
}
