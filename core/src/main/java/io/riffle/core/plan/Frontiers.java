package io.riffle.core.plan;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How far back the changes of each node can reach. A column's <i>frontier</i> is an expression on the watermarks and the time, with
 * this promise: once an epoch is done, no later one brings a diff whose value there is null or less than the frontier was in it.
 * So a row behind a frontier is final, and state that only such diffs could touch is of no use.
 */
public final class Frontiers {
    /**
     * @param derived columns that are an expression on another one of the same rows, as the end of a window is on its start
     * @param isConstant whether only the first epoch brings anything
     */
    private record Known(SortedMap<Integer, Expr> frontiers, Map<Integer, Expr> derived, boolean isConstant) {
        static final Known NOTHING = new Known(new TreeMap<>(), Map.of(), false);

        static Known of(Map<Integer, Expr> frontiers, Map<Integer, Expr> derived) {
            SortedMap<Integer, Expr> all = new TreeMap<>(frontiers);
            derived.forEach((column, value) ->
                    TimeExprs.lowerBound(value, all).ifPresent(bound -> all.putIfAbsent(column, bound)));
            return new Known(all, derived, false);
        }

        /** Takes where each column goes, or -1. */
        Known moved(IntUnaryOperator place) {
            SortedMap<Integer, Expr> kept = new TreeMap<>();
            Map<Integer, Expr> still = new TreeMap<>();
            frontiers.forEach((column, frontier) -> kept.put(place.applyAsInt(column), frontier));
            derived.forEach((column, value) -> {
                if (value.columns().stream().allMatch(root -> place.applyAsInt(root) >= 0)) {
                    still.put(
                            place.applyAsInt(column),
                            value.substitute(ref -> new Expr.Ref(place.applyAsInt(ref.column()), ref.type())));
                }
            });
            kept.remove(-1);
            still.remove(-1);
            return new Known(kept, still, isConstant);
        }

        Known first(int width) {
            return moved(column -> column < width ? column : -1);
        }

        /** With the frontiers of the first columns, and those of some others. */
        Known keeping(int width, Map<Integer, Expr> others) {
            Map<Integer, Expr> kept = new TreeMap<>(frontiers.headMap(width));
            kept.putAll(others);
            return of(kept, derived);
        }
    }

    private final List<Imported> imports;
    private final Labels labels;
    private final List<Known> known = new ArrayList<>();

    public Frontiers(List<Node> nodes, List<Imported> imports) {
        this.imports = imports;
        this.labels = new Labels(nodes, imports);
        nodes.forEach(node -> known.add(infer(node)));
    }

    /** What importers may rely on of a view's columns, by their labels. */
    public static Map<String, Expr> exported(Plan plan, Collection<String> wanted) {
        Map<String, Expr> exported = new TreeMap<>();
        if (!plan.watermarks().isEmpty()) {
            Map<Integer, Expr> all =
                    new Frontiers(plan.nodes(), plan.imports()).of(plan.view().input());
            wanted.forEach(label -> Optional.ofNullable(all.get(plan.view().placeOf(label)))
                    .filter(frontier -> !TimeExprs.readsClock(frontier))
                    .ifPresent(frontier -> exported.put(label, frontier)));
        }
        return exported;
    }

    Labels labels() {
        return labels;
    }

    /** By column. */
    public SortedMap<Integer, Expr> of(int node) {
        return known.get(node).frontiers();
    }

    /** Those that rest on watermarks alone. */
    public SortedMap<Integer, Expr> ofWatermarks(int node) {
        SortedMap<Integer, Expr> found = new TreeMap<>(of(node));
        found.values().removeIf(TimeExprs::readsClock);
        return found;
    }

    /** One of those columns, and if it can be one that does not just follow from another. */
    public Optional<Integer> timeOf(int node) {
        return Stream.concat(independent(node, Integer.MAX_VALUE).keySet().stream(), of(node).keySet().stream())
                .filter(ofWatermarks(node)::containsKey)
                .findFirst();
    }

    /** Those of a node's first columns, but for any that follows from another of them. */
    SortedMap<Integer, Expr> independent(int node, int width) {
        Known key = known.get(node).first(width);
        SortedMap<Integer, Expr> found = new TreeMap<>(key.frontiers());
        key.derived().forEach((column, value) -> {
            if (key.frontiers().keySet().containsAll(value.columns())
                    && TimeExprs.lowerBound(value, key.frontiers()).isPresent()) {
                found.remove(column);
            }
        });
        return found;
    }

    private Known infer(Node node) {
        if (node instanceof Node.Source source) {
            Timing.EventTime time = source.table().timing().eventTime();
            return time == null
                    ? Known.NOTHING
                    : Known.of(
                            Map.of(
                                    source.columns().indexOf(time.column()),
                                    TimeExprs.watermark(
                                            source.table().stateName(),
                                            source.table()
                                                    .fields()
                                                    .get(time.column())
                                                    .type())),
                            Map.of());
        } else if (node instanceof Node.Import rows) {
            List<String> columns =
                    Stream.concat(rows.key().stream(), rows.columns().stream()).toList();
            Map<Integer, Expr> found = new TreeMap<>();
            for (int column = 0; column < columns.size(); column++) {
                String label = columns.get(column);
                found.compute(
                        column,
                        (any, none) -> imports.get(rows.from()).frontiers().get(label));
            }
            return Known.of(found, Map.of());
        } else if (node instanceof Node.Constant) {
            return new Known(new TreeMap<>(), Map.of(), true);
        } else if (node instanceof Node.Union union) {
            return union.inputs().stream()
                    .map(known::get)
                    .reduce(Frontiers::ofBoth)
                    .orElseThrow();
        } else if (node instanceof Node.Join join) {
            return ofJoin(join);
        } else if (node instanceof Node.Enrich enrich) {
            return known.get(enrich.left());
        } else if (node instanceof Node.AsOf asOf) {
            return Known.of(
                    ofMatches(asOf)
                            .map(frontier -> Map.of(asOf.keyWidth(), frontier))
                            .orElse(Map.of()),
                    known.get(asOf.left()).derived());
        }
        return node instanceof Node.Unary unary ? ofUnary(unary, known.get(unary.input())) : Known.NOTHING;
    }

    private Known ofUnary(Node.Unary node, Known input) {
        if (node instanceof Node.Filter
                || node instanceof Node.Exchange
                || node instanceof Node.Negate
                || node instanceof Node.Accumulate
                || node instanceof Node.First
                || node instanceof Node.View) {
            return input;
        } else if (node instanceof Node.Project project) {
            return ofProject(project.columns(), input);
        } else if (node instanceof Node.Expand expand) {
            return ofExpand(expand, input);
        } else if (node instanceof Node.Repeat) {
            return input.first(labels.width(node.input()) - 1);
        } else if (node instanceof Node.Reduce reduce) {
            return input.first(reduce.keyWidth());
        } else if (node instanceof Node.Collect collect) {
            return input.first(collect.keyWidth());
        } else if (node instanceof Node.Percentiles picks) {
            return input.first(picks.keyWidth());
        } else if (node instanceof Node.TopK top) {
            // A row's rank depends only on the rows before it.
            return input.keeping(top.groupWidth() + (ascends(top.order()) ? 1 : 0), Map.of());
        } else if (node instanceof Node.Window window) {
            return input.keeping(
                    window.partitionWidth() + (looksOnlyBack(window, input.frontiers()) ? 1 : 0), Map.of());
        } else if (node instanceof Node.Final last) {
            return input.keeping(0, Map.of(last.column(), last.frontier()));
        } else if (node instanceof Node.Sessions sessions) {
            Expr frontier = sessions.frontier();
            return input.keeping(
                    sessions.onlyClosed() ? 0 : sessions.keyWidth(),
                    frontier == null ? Map.of() : Map.of(sessions.width() + 1, frontier));
        } else if (node instanceof Node.Timer timer
                && timer.effect() == Node.Timer.Effect.LEAVE
                && TimeExprs.isPoint(timer.bound().type())) {
            return input.keeping(0, Map.of(0, timer.bound().substitute(time -> TimeExprs.now())));
        }
        return Known.NOTHING;
    }

    private static boolean ascends(List<Direction> order) {
        return !order.isEmpty() && !order.get(0).descending();
    }

    /** Whether the rows are in ascending order of a column, and no frame reaches a greater value of that. */
    static boolean looksOnlyBack(Node.Window window, Map<Integer, Expr> frontiers) {
        Expr ofTime = frontiers.get(window.partitionWidth());
        Predicate<Frame.Edge> isBehind = edge -> {
            if (edge.unit() != Frame.Unit.VALUE) {
                return edge.amount() <= 0;
            }
            Expr ofEdge = frontiers.get((int) edge.amount());
            return ofTime != null
                    && ofEdge != null
                    && TimeExprs.least(ofEdge, ofTime).equals(ofEdge);
        };
        return window.sortWidth() > 0
                && ascends(window.directions())
                && window.calls().stream().map(call -> call.frame().end()).allMatch(isBehind);
    }

    private static Known ofProject(List<Expr> values, Known input) {
        IntUnaryOperator place = column -> IntStream.range(0, values.size())
                .filter(each -> values.get(each) instanceof Expr.Ref ref && ref.column() == column)
                .findFirst()
                .orElse(-1);
        SortedMap<Integer, Expr> frontiers = new TreeMap<>();
        Map<Integer, Expr> derived = new TreeMap<>(input.moved(place).derived());
        for (int column = 0; column < values.size(); column++) {
            Expr value = values.get(column);
            frontiers.compute(
                    column,
                    (any, none) ->
                            TimeExprs.lowerBound(value, input.frontiers()).orElse(null));
            if (TimeExprs.isPoint(value.type()) && value.columns().size() == 1) {
                int root = place.applyAsInt(value.columns().iterator().next());
                if (root >= 0 && root != column) {
                    derived.put(column, value.substitute(ref -> new Expr.Ref(root, ref.type())));
                }
            }
        }
        return new Known(frontiers, derived, input.isConstant());
    }

    /** A window that holds a time starts less than its size before that. */
    private static Known ofExpand(Node.Expand expand, Known input) {
        Known kept = input.moved(expand.kept()::indexOf);
        Expr.Call call = (Expr.Call) expand.calls().get(0);
        if (expand.calls().size() > 1 || expand.keepsEmpty() || !call.function().equals("window starts")) {
            return kept;
        }
        Map<Integer, Expr> start = new TreeMap<>();
        TimeExprs.lowerBound(call.arguments().get(0), input.frontiers())
                .ifPresent(time -> TimeExprs.lengthOf(call.arguments().get(2))
                        .ifPresent(size -> start.put(expand.kept().size(), TimeExprs.shift(time, 1 - size))));
        return kept.keeping(expand.kept().size(), start);
    }

    private static Known ofBoth(Known one, Known other) {
        SortedMap<Integer, Expr> frontiers = new TreeMap<>(one.frontiers());
        frontiers.keySet().retainAll(other.frontiers().keySet());
        frontiers.replaceAll((column, frontier) ->
                TimeExprs.least(frontier, requireNonNull(other.frontiers().get(column))));
        Map<Integer, Expr> derived = new TreeMap<>(one.derived());
        derived.entrySet().retainAll(other.derived().entrySet());
        return new Known(frontiers, derived, one.isConstant() && other.isConstant());
    }

    private Known ofJoin(Node.Join join) {
        int width = labels.width(join.left());
        Known left = ofSide(join, 0);
        Known right = ofSide(join, 1).moved(column -> width + column);
        Map<Integer, Expr> frontiers = new TreeMap<>(left.frontiers());
        Map<Integer, Expr> derived = new TreeMap<>(left.derived());
        frontiers.putAll(right.frontiers());
        derived.putAll(right.derived());
        return Known.of(frontiers, derived);
    }

    /** A side's row comes out when it changes itself, or while a change of the other side can reach it. */
    private Known ofSide(Node.Join join, int side) {
        Known own = known.get(join.inputs().get(side));
        if (known.get(join.inputs().get(1 - side)).isConstant()) {
            return own;
        }
        Map<Integer, Expr> frontiers = new TreeMap<>();
        reach(join, side).forEach((value, least) -> {
            TimeExprs.Shifted shifted = TimeExprs.Shifted.of(value);
            if (shifted.base() instanceof Expr.Ref ref && own.frontiers().get(ref.column()) != null) {
                frontiers.putIfAbsent(
                        ref.column(),
                        TimeExprs.least(own.frontiers().get(ref.column()), TimeExprs.shift(least, -shifted.micros())));
            }
        });
        return own.keeping(0, frontiers);
    }

    /** Values of one side's rows, each with the least that it must be for a later change of the other side to meet the row. */
    Map<Expr, Expr> reach(Node.Join join, int side) {
        int other = join.inputs().get(1 - side);
        Map<Expr, Expr> reach = new LinkedHashMap<>();
        of(other)
                .headMap(join.keyWidth())
                .forEach((column, frontier) -> reach.put(new Expr.Ref(column, frontier.type()), frontier));
        join.ranges().stream()
                .filter(range -> range.leftIsLater() == (side == 0))
                .forEach(range -> TimeExprs.lowerBound(range.earlier(), of(other))
                        .ifPresent(least -> reach.putIfAbsent(range.later(), least)));
        return reach;
    }

    /** The frontier of the times of the left rows that still come, or can get another match. */
    Optional<Expr> ofMatches(Node.AsOf node) {
        Expr left = of(node.left()).get(node.keyWidth());
        Expr right = of(node.right()).get(node.keyWidth());
        return left == null || right == null || node.direction().descending()
                ? Optional.empty()
                : Optional.of(TimeExprs.least(left, right));
    }
}
