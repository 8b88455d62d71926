package io.riffle.core.plan;

import io.riffle.core.expr.Expander;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the columns of each node of a plan are called: as in their table or view, or by how they are computed. Where two
 * of a node's have one name, each gets its table's before it.
 */
public final class Labels {
    static final String NAMELESS = "?column?";

    private static final int MAX_LENGTH = 60;

    private record Label(String table, String name) {}

    private final List<Imported> imports;
    private final List<List<Label>> labels = new ArrayList<>();

    public Labels(List<Node> nodes, List<Imported> imports) {
        this.imports = imports;
        nodes.forEach(node -> labels.add(labelsOf(node)));
    }

    public List<String> of(int node) {
        return namesOf(labels.get(node));
    }

    /** Those of a left row followed by a right one. */
    List<String> ofPairs(Node.Binary node) {
        return namesOf(Stream.concat(labels.get(node.left()).stream(), labels.get(node.right()).stream())
                .toList());
    }

    int width(int node) {
        return labels.get(node).size();
    }

    private static List<String> namesOf(List<Label> all) {
        Map<String, Long> tables =
                all.stream().distinct().collect(Collectors.groupingBy(Label::name, Collectors.counting()));
        return all.stream()
                .map(label -> tables.getOrDefault(label.name(), 1L) > 1
                                && !label.table().isEmpty()
                        ? label.table() + "." + label.name()
                        : label.name())
                .toList();
    }

    private List<Label> labelsOf(Node node) {
        if (node instanceof Node.Source source) {
            return ofMessages(source);
        } else if (node instanceof Node.Inherit inherit) {
            return ofMessages(inherit.source());
        } else if (node instanceof Node.Resolve resolve) {
            return ofTable(resolve.source().table(), resolve.source().columns());
        } else if (node instanceof Node.Import rows) {
            return ofImport(rows.from(), Stream.concat(rows.key().stream(), rows.columns().stream()));
        } else if (node instanceof Node.Lookup rows) {
            return ofImport(rows.from(), rows.columns().stream());
        } else if (node instanceof Node.Constant constant) {
            return computed(
                    List.of(), IntStream.rangeClosed(1, constant.types().size()).mapToObj(number -> "column" + number));
        } else if (node instanceof Node.Enrich enrich) {
            List<Label> pair = Stream.concat(labels.get(enrich.left()).stream(), labels.get(enrich.right()).stream())
                    .toList();
            ExprText text = new ExprText(namesOf(pair));
            return Stream.concat(
                            labels.get(enrich.left()).stream(),
                            enrich.values().stream().map(value -> label(value, pair, text)))
                    .toList();
        } else if (node instanceof Node.Binary join) {
            return Stream.concat(labels.get(join.left()).stream(), labels.get(join.right()).stream())
                    .toList();
        }
        return derived(
                node,
                labels.get(node.inputs().get(0)),
                new ExprText(of(node.inputs().get(0))));
    }

    /** A node that is not named here passes on its input's columns. So does an Accumulate, for the sake of its Reduce. */
    private static List<Label> derived(Node node, List<Label> input, ExprText text) {
        if (node instanceof Node.Project project) {
            return project.columns().stream()
                    .map(column -> label(column, input, text))
                    .toList();
        } else if (node instanceof Node.Expand expand) {
            return computed(
                    expand.kept().stream().map(place -> at(input, place)).toList(),
                    Stream.concat(
                            expand.calls().stream()
                                    .flatMap(call -> Expander.columns((Expr.Call) call).stream())
                                    .map(Field::name),
                            Stream.of("ordinality")));
        } else if (node instanceof Node.Reduce reduce) {
            return computed(
                    first(input, reduce.keyWidth()),
                    reduce.aggregates().stream().map(text::of));
        } else if (node instanceof Node.Percentiles picks) {
            return computed(
                    first(input, picks.keyWidth()),
                    picks.percentiles().stream().map(each -> text.of(each, picks.keyWidth())));
        } else if (node instanceof Node.Collect collect) {
            return computed(
                    first(input, collect.keyWidth()),
                    Stream.of("array_agg("
                            + text.column(collect.keyWidth() + collect.order().size()) + ")"));
        } else if (node instanceof Node.Window window) {
            return computed(
                    input,
                    Stream.concat(Stream.of("?copy?"), window.calls().stream().map(text::of)));
        } else if (node instanceof Node.Sessions) {
            return computed(input, Stream.of("window_start", "window_end"));
        } else if (node instanceof Node.Timer timer && timer.effect() == Node.Timer.Effect.FLAG) {
            return computed(input, Stream.of("passed(" + text.column(0) + ")"));
        } else if (node instanceof Node.TopK top) {
            return computed(input, top.ranks().stream().map(ExprText::lower));
        }
        return node instanceof Node.Repeat ? first(input, input.size() - 1) : input;
    }

    private static Label label(Expr column, List<Label> input, ExprText text) {
        if (column instanceof Expr.Call call && call.function().equals(Forms.CANONICAL)) {
            return label(call.arguments().get(0), input, text);
        }
        return column instanceof Expr.Ref ref
                ? at(input, ref.column())
                : new Label("", ExprText.cut(text.of(column), MAX_LENGTH));
    }

    private static Label at(List<Label> input, int place) {
        return place < input.size() ? input.get(place) : new Label("", NAMELESS);
    }

    private static List<Label> first(List<Label> input, int count) {
        return IntStream.range(0, count).mapToObj(place -> at(input, place)).toList();
    }

    private static List<Label> computed(List<Label> kept, Stream<String> added) {
        return Stream.concat(kept.stream(), added.map(name -> new Label("", name)))
                .toList();
    }

    /** Messages that are still to be resolved start with what identifies their row. */
    private static List<Label> ofMessages(Node.Source source) {
        Table table = source.table();
        if (!table.isResolvedAfterExchange()) {
            return ofTable(table, source.columns());
        }
        return ofTable(
                table,
                table.key().isEmpty()
                        ? IntStream.range(0, table.fields().size()).boxed().toList()
                        : table.key());
    }

    private static List<Label> ofTable(Table table, List<Integer> places) {
        return places.stream()
                .map(place -> new Label(table.name(), table.fields().get(place).name()))
                .toList();
    }

    private List<Label> ofImport(int from, Stream<String> names) {
        return names.map(name -> new Label(imports.get(from).relation(), name)).toList();
    }
}
