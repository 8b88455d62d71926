package io.riffle.core.plan;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.type.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A plan as text: a line for each operator, with its inputs indented below it. */
public final class Explain {
    private final Plan plan;
    private final List<String> lines = new ArrayList<>();
    private final Set<Integer> shown = new HashSet<>();

    private final Labels labels;
    private IntFunction<String> notes = id -> "";

    private Explain(Plan plan) {
        this.plan = plan;
        this.labels = new Labels(plan.nodes(), plan.imports());
    }

    public static List<String> lines(Plan plan) {
        return lines(plan, id -> "");
    }

    /** What each node does, by its number. Its {@link #name} is not repeated. */
    public static List<String> details(Plan plan) {
        return plan.nodes().stream().map(new Explain(plan)::details).toList();
    }

    /** Takes what gives the end of the line of the node with a number. */
    public static List<String> lines(Plan plan, IntFunction<String> notes) {
        Explain explain = new Explain(plan);
        explain.notes = notes;
        explain.add(plan.nodes().size() - 1, "");
        return explain.lines;
    }

    /** A line for each arrangement, which says what bounds it. */
    public static List<String> state(Plan plan) {
        StateBounds bounds = new StateBounds(plan);
        return IntStream.range(0, plan.nodes().size())
                .boxed()
                .flatMap(id -> bounds.of(id).stream()
                        .map(bound -> "State [%s] %s: %s".formatted(id, bound.role(), bound.text())))
                .toList();
    }

    /** How the plan of a one-off query gets at the rows of each table and view that is stored. */
    public static List<String> reads(Plan plan) {
        Explain explain = new Explain(plan);
        return IntStream.range(0, plan.nodes().size())
                .filter(id -> plan.nodes().get(id) instanceof Node.Import
                        || plan.nodes().get(id) instanceof Node.Lookup)
                .mapToObj(id -> "As a SELECT: " + explain.line(id))
                .toList();
    }

    public static String name(Node node) {
        if (node instanceof Node.Import imported && imported.probed()) {
            return "Probe";
        }
        return node instanceof Node.Lookup lookup && lookup.isScan()
                ? "Scan"
                : node.getClass().getSimpleName();
    }

    private String line(int id) {
        Node node = plan.nodes().get(id);
        return (name(node) + " " + details(node)).strip();
    }

    private String imported(int from, List<String> columns) {
        Imported imported = plan.imports().get(from);
        return imported.relation() + " " + list(columns, label -> label)
                + (imported.index().isEmpty() ? "" : " index=" + imported.index());
    }

    private String details(Node.Lookup lookup) {
        ExprText constants = new ExprText(List.of());
        StringBuilder text = new StringBuilder(imported(lookup.from(), lookup.columns()));
        if (!lookup.keys().equals(List.of(List.of()))) {
            text.append(
                    lookup.keys().size() == 1
                            ? " key=" + list(lookup.keys().get(0), constants::of)
                            : " keys=" + lookup.keys().size());
        }
        Optional.ofNullable(lookup.least())
                .ifPresent(edge ->
                        text.append(edge.inclusive() ? " from=" : " above=").append(constants.of(edge.value())));
        Optional.ofNullable(lookup.greatest())
                .ifPresent(edge ->
                        text.append(edge.inclusive() ? " to=" : " below=").append(constants.of(edge.value())));
        Optional.ofNullable(lookup.limit())
                .ifPresent(limit ->
                        text.append(limit.backwards() ? " last=" : " first=").append(limit.rows()));
        return text.toString();
    }

    private void add(int id, String indent) {
        if (!shown.add(id)) {
            lines.add(indent + "Shared [" + id + "]");
            return;
        }
        Node node = plan.nodes().get(id);
        lines.add(indent + line(id) + " [" + id + "]" + notes.apply(id));
        node.inputs().forEach(input -> add(input, indent + "  "));
    }

    private String details(Node node) {
        if (node instanceof Node.Source source) {
            return source.table().name() + " "
                    + list(
                            source.columns(),
                            column -> source.table().fields().get(column).name());
        } else if (node instanceof Node.Import imported) {
            return imported(imported.from(), imported.columns());
        } else if (node instanceof Node.Lookup lookup) {
            return details(lookup);
        } else if (node instanceof Node.Constant constant) {
            return "rows=" + constant.rows().size();
        } else if (node instanceof Node.Enrich enrich) {
            ExprText pairs = new ExprText(labels.ofPairs(enrich));
            return "key=" + leading(enrich.keyWidth(), pairs)
                    + (enrich.condition().equals(Expr.TRUE) ? "" : " on " + pairs.of(enrich.condition()))
                    + (enrich.outer() ? " outer" : "");
        } else if (node instanceof Node.AsOf asOf) {
            ExprText pairs = new ExprText(labels.ofPairs(asOf));
            return "key=" + leading(asOf.keyWidth(), pairs) + " " + pairs.column(asOf.keyWidth())
                    + (asOf.direction().descending() ? " <" : " >") + (asOf.inclusive() ? "= " : " ")
                    + pairs.column(asOf.leftWidth() + asOf.keyWidth()) + (asOf.outer() ? " outer" : "");
        } else if (node instanceof Node.View view) {
            return "key=" + list(view.stored().subList(0, view.keyWidth()), Field::name) + " buckets=" + plan.buckets();
        }
        return node.inputs().isEmpty()
                ? ""
                : details(node, new ExprText(labels.of(node.inputs().get(0))));
    }

    private static String details(Node node, ExprText text) {
        if (node instanceof Node.Project project) {
            return list(project.columns(), text::of);
        } else if (node instanceof Node.Filter filter) {
            return text.of(filter.condition());
        } else if (node instanceof Node.Exchange exchange) {
            return ExprText.lower(exchange.routing()) + " key=" + list(exchange.key(), text::column)
                    + (exchange.targets().isEmpty() ? "" : " to=" + list(exchange.targets(), String::valueOf));
        } else if (node instanceof Node.Reduce reduce) {
            return "key=" + leading(reduce.keyWidth(), text) + " " + list(reduce.aggregates(), text::of);
        } else if (node instanceof Node.Percentiles picks) {
            return "key=" + leading(picks.keyWidth(), text) + " "
                    + list(picks.percentiles(), each -> text.of(each, picks.keyWidth()));
        } else if (node instanceof Node.Expand expand) {
            return list(expand.calls(), text::of) + " kept=" + list(expand.kept(), text::column)
                    + (expand.keepsEmpty() ? " outer" : "");
        } else if (node instanceof Node.Collect collect) {
            return "key=" + leading(collect.keyWidth(), text) + " order="
                    + order(collect.keyWidth(), collect.order(), text) + (collect.distinct() ? " distinct" : "");
        } else if (node instanceof Node.Window window) {
            return "partition=" + leading(window.partitionWidth(), text) + " order="
                    + order(window.partitionWidth(), window.directions().subList(0, window.sortWidth()), text) + " "
                    + list(window.calls(), call -> framed(call, text));
        } else if (node instanceof Node.Timer timer) {
            return ExprText.lower(timer.effect()) + " when " + text.column(0) + (timer.inclusive() ? " <= " : " < ")
                    + new ExprText(List.of("now()")).of(timer.bound());
        } else if (node instanceof Node.Final last) {
            return "when " + text.column(last.column()) + " < " + text.of(last.frontier());
        } else if (node instanceof Node.First first) {
            return "key=" + leading(first.keyWidth(), text) + " order=" + order(first.keyWidth(), first.order(), text);
        } else if (node instanceof Node.Sessions sessions) {
            return "key=" + leading(sessions.keyWidth(), text) + " time=" + text.column(sessions.keyWidth()) + " gap="
                    + text.of(TimeExprs.interval(sessions.gapMicros())) + (sessions.onlyClosed() ? " closed" : "");
        } else if (node instanceof Node.Join join) {
            return "key=" + leading(join.keyWidth(), text);
        }
        return node instanceof Node.TopK topK ? details(topK, text) : "";
    }

    private static String details(Node.TopK topK, ExprText text) {
        Node.TopK.Bounds bounds = topK.bounds();
        return ExprText.lower(topK.stage()) + " " + ExprText.lower(topK.form()) + " group="
                + leading(topK.groupWidth(), text) + " order="
                + order(topK.groupWidth(), topK.order(), text) + " by=" + ExprText.lower(bounds.rank()) + " limit="
                + (bounds.last() - bounds.offset()) + (bounds.offset() == 0 ? "" : " offset=" + bounds.offset())
                + (topK.ranks().isEmpty() ? "" : " ranks=" + list(topK.ranks(), ExprText::lower))
                + (topK.groupSize() == 0 ? "" : " group_size=" + topK.groupSize());
    }

    private static String framed(WindowCall call, ExprText text) {
        return call instanceof WindowCall.Ranking
                ? text.of(call)
                : text.of(call) + " from " + edge(call.frame().start(), text) + " to "
                        + edge(call.frame().end(), text);
    }

    private static String edge(Frame.Edge edge, ExprText text) {
        String offset = (edge.amount() > 0 ? "+" : "") + (edge.amount() == 0 ? "" : edge.amount());
        String own = switch (edge.unit()) {
            case UNBOUNDED -> "start";
            case ROWS -> "row" + offset;
            case PEERS, GROUPS -> "peers" + offset;
            case VALUE -> text.column((int) edge.amount());
        };
        Frame.Edge limit = edge.limit();
        return limit == null ? own : own + " within " + edge(limit, text);
    }

    private static String order(int first, List<Direction> directions, ExprText text) {
        return list(
                IntStream.range(0, directions.size()).boxed().toList(),
                place -> text.column(first + place) + " " + ExprText.lower(directions.get(place)));
    }

    private static String leading(int width, ExprText text) {
        return list(IntStream.range(0, width).boxed().toList(), text::column);
    }

    private static <T> String list(List<T> items, Function<T, String> text) {
        return items.stream().map(text).collect(Collectors.joining(", ", "(", ")"));
    }
}
