package io.riffle.core.plan;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A plan as text: a line for each operator, with its inputs indented below it. */
public final class Explain {
    private final Plan plan;
    private final List<String> lines = new ArrayList<>();
    private final Set<Integer> shown = new HashSet<>();

    private Explain(Plan plan) {
        this.plan = plan;
    }

    public static List<String> lines(Plan plan) {
        Explain explain = new Explain(plan);
        explain.add(plan.nodes().size() - 1, "");
        return explain.lines;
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
        StringBuilder text = new StringBuilder(imported(lookup.from(), lookup.columns()));
        if (!lookup.keys().equals(List.of(List.of()))) {
            text.append(
                    lookup.keys().size() == 1
                            ? " key=" + list(lookup.keys().get(0), Explain::text)
                            : " keys=" + lookup.keys().size());
        }
        Optional.ofNullable(lookup.least())
                .ifPresent(edge ->
                        text.append(edge.inclusive() ? " from=" : " above=").append(text(edge.value())));
        Optional.ofNullable(lookup.greatest())
                .ifPresent(edge ->
                        text.append(edge.inclusive() ? " to=" : " below=").append(text(edge.value())));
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
        lines.add(indent + line(id) + " [" + id + "]");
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
        } else if (node instanceof Node.Project project) {
            return list(project.columns(), Explain::text);
        } else if (node instanceof Node.Filter filter) {
            return text(filter.condition());
        } else if (node instanceof Node.Exchange exchange) {
            return lower(exchange.routing()) + " key=" + list(exchange.key(), column -> "#" + column)
                    + (exchange.targets().isEmpty() ? "" : " to=" + list(exchange.targets(), String::valueOf));
        } else if (node instanceof Node.Reduce reduce) {
            return "key=" + leading(reduce.keyWidth()) + " " + list(reduce.aggregates(), Explain::text);
        } else if (node instanceof Node.Expand expand) {
            return list(expand.calls(), Explain::text) + " kept=" + list(expand.kept(), column -> "#" + column)
                    + (expand.keepsEmpty() ? " outer" : "");
        } else if (node instanceof Node.Collect collect) {
            return "key=" + leading(collect.keyWidth()) + " order=" + order(collect.keyWidth(), collect.order())
                    + (collect.distinct() ? " distinct" : "");
        } else if (node instanceof Node.Window window) {
            return "partition=" + leading(window.partitionWidth()) + " order="
                    + order(window.partitionWidth(), window.directions().subList(0, window.sortWidth())) + " "
                    + list(window.calls(), Explain::text);
        } else if (node instanceof Node.Timer timer) {
            Expr bound = timer.bound().substitute(time -> Expr.call(Forms.NOW, time.type()));
            return lower(timer.effect()) + " when #0 " + (timer.inclusive() ? "<= " : "< ") + text(bound);
        } else if (node instanceof Node.Join join) {
            return "key=" + leading(join.keyWidth());
        } else if (node instanceof Node.TopK topK) {
            return details(topK);
        } else if (node instanceof Node.View view) {
            return "key=" + list(view.stored().subList(0, view.keyWidth()), Field::name) + " buckets=" + plan.buckets();
        }
        return "";
    }

    private static String details(Node.TopK topK) {
        Node.TopK.Bounds bounds = topK.bounds();

        return lower(topK.stage()) + " " + lower(topK.form())
                + " group=" + leading(topK.groupWidth())
                + " order=" + order(topK.groupWidth(), topK.order())
                + " by=" + lower(bounds.rank())
                + " limit=" + (bounds.last() - bounds.offset())
                + (bounds.offset() == 0 ? "" : " offset=" + bounds.offset())
                + (topK.ranks().isEmpty() ? "" : " ranks=" + list(topK.ranks(), Explain::lower))
                + (topK.groupSize() == 0 ? "" : " group_size=" + topK.groupSize());
    }

    private static String text(WindowCall call) {
        String function;
        if (call instanceof WindowCall.Ranking ranking) {
            return lower(ranking.rank());
        } else if (call instanceof WindowCall.Summed summed) {
            function = text(summed.aggregate());
        } else if (call instanceof WindowCall.Extreme extreme) {
            function = (extreme.greatest() ? "max(" : "min(") + text(extreme.value()) + ")";
        } else if (call instanceof WindowCall.Picked picked) {
            function = picked.number() == WindowCall.Picked.LAST
                    ? "last_value(" + text(picked.value()) + ")"
                    : "nth_value(" + text(picked.value()) + ", " + picked.number() + ")";
        } else {
            function = "array_agg(" + text(((WindowCall.Collected) call).value()) + ")";
        }
        return function + " from " + text(call.frame().start()) + " to "
                + text(call.frame().end());
    }

    private static String text(Frame.Edge edge) {
        return switch (edge.unit()) {
            case UNBOUNDED -> "start";
            case ROWS -> "row" + (edge.amount() > 0 ? "+" : "") + (edge.amount() == 0 ? "" : edge.amount());
            case PEERS -> "peers";
            case VALUE -> "#" + edge.amount();
        };
    }

    private static String text(Aggregate aggregate) {
        return aggregate.column() < 0 ? "count(*)" : lower(aggregate.function()) + "(#" + aggregate.column() + ")";
    }

    private static String text(Expr expr) {
        if (expr instanceof Expr.Ref ref) {
            return "#" + ref.column();
        }
        if (expr instanceof Expr.Literal literal) {
            String text = literal.text();
            return text == null
                    ? "null"
                    : literal.type().kind().isNumber() ? text : "'" + text.replace("'", "''") + "'";
        }
        Expr.Call call = (Expr.Call) expr;
        List<Expr> arguments = call.arguments();
        if (call.function().equals(Forms.CAST) || call.function().equals(Forms.ASSIGN)) {
            return text(arguments.get(0)) + "::" + call.type();
        }
        if (call.function().startsWith("[")) {
            return text(arguments.get(0))
                    + arguments.stream().skip(1).map(Explain::text).collect(Collectors.joining(":", "[", "]"));
        }
        if (arguments.size() == 2 && !Character.isLetter(call.function().charAt(0))) {
            return "(" + text(arguments.get(0)) + " " + call.function() + " " + text(arguments.get(1)) + ")";
        }
        return call.function() + list(arguments, Explain::text);
    }

    private static String order(int first, List<Direction> directions) {
        return list(
                IntStream.range(0, directions.size()).boxed().toList(),
                place -> "#" + (first + place) + " " + lower(directions.get(place)));
    }

    private static String leading(int width) {
        return list(IntStream.range(0, width).boxed().toList(), column -> "#" + column);
    }

    private static <T> String list(List<T> items, Function<T, String> text) {
        return items.stream().map(text).collect(Collectors.joining(", ", "(", ")"));
    }

    private static String lower(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
