package io.riffle.core.plan;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The keys by which a plan's operators keep their state, and how one is written for people. */
public final class Keys {
    private static final int MAX_VALUE_LENGTH = 60;

    private final Plan plan;
    private final Labels labels;
    private final Function<Imported, Optional<Node.View>> imports;

    /** Takes what finds the arrangement that the plan imports. */
    public Keys(Plan plan, Function<Imported, Optional<Node.View>> imports) {
        this.plan = plan;
        this.labels = new Labels(plan.nodes(), plan.imports());
        this.imports = imports;
    }

    /** How many of the first columns of a node's inputs are its key. None are if it takes each row by itself. */
    public static int width(Node node) {
        if (node instanceof Node.Binary join) {
            return join.keyWidth();
        } else if (node instanceof Node.Reduce reduce) {
            return reduce.keyWidth();
        } else if (node instanceof Node.TopK top) {
            return top.groupWidth();
        } else if (node instanceof Node.Window window) {
            return window.partitionWidth();
        } else if (node instanceof Node.Collect collect) {
            return collect.keyWidth();
        } else if (node instanceof Node.Percentiles picks) {
            return picks.keyWidth();
        } else if (node instanceof Node.Sessions sessions) {
            return sessions.keyWidth();
        } else if (node instanceof Node.First first) {
            return first.keyWidth();
        } else if (node instanceof Node.Resolve resolve) {
            return resolve.source().table().key().size();
        }
        return node instanceof Node.Store store ? store.source().table().key().size() : 0;
    }

    /** Such as {@code region = 'north', day = 5}. Takes a row of a node's key, or one of no columns if the values are not known. */
    public String describe(int node, Batch key) {
        int input = plan.nodes().get(node).inputs().get(0);
        List<String> names = labels.of(input);
        return IntStream.range(0, width(plan.nodes().get(node)))
                .mapToObj(place -> names.get(place) + " = "
                        + typeOf(input, place)
                                .filter(type -> !key.columns().isEmpty()
                                        && type.kind().storage()
                                                == key.column(place).storage())
                                .map(type -> literal(key.column(place), type.kind()))
                                .orElse("?"))
                .collect(Collectors.joining(", "));
    }

    private static String literal(Column column, Kind kind) {
        Object value = Values.get(column, kind, 0);
        return ExprText.literal(
                value == null ? null : ExprText.cut(TextForm.format(value, kind), MAX_VALUE_LENGTH), kind);
    }

    /** Follows a column back to the node that says its type. Nothing for one that a window or a set-returning function adds. */
    private Optional<Type> typeOf(int id, int column) {
        Node node = plan.nodes().get(id);
        if (node instanceof Node.Source source) {
            Table table = source.table();
            return Optional.of(table.fields()
                    .get((table.isResolvedAfterExchange() ? table.key() : source.columns()).get(column))
                    .type());
        } else if (node instanceof Node.Resolve resolve) {
            return Optional.of(resolve.source()
                    .table()
                    .fields()
                    .get(resolve.source().columns().get(column))
                    .type());
        } else if (node instanceof Node.Import rows) {
            String label = column < rows.key().size()
                    ? rows.key().get(column)
                    : rows.columns().get(column - rows.key().size());
            return imports.apply(plan.imports().get(rows.from()))
                    .filter(view -> view.placeOf(label) >= 0)
                    .map(view -> view.stored().get(view.placeOf(label)).type());
        } else if (node instanceof Node.Constant constant) {
            return Optional.of(constant.types().get(column));
        } else if (node instanceof Node.Project project) {
            return Optional.of(project.columns().get(column).type());
        } else if (node instanceof Node.Expand expand) {
            return column < expand.kept().size()
                    ? typeOf(expand.input(), expand.kept().get(column))
                    : Optional.empty();
        } else if (node instanceof Node.Reduce reduce && column >= reduce.keyWidth()) {
            return Optional.of(
                    reduce.aggregates().get(column - reduce.keyWidth()).resultType());
        } else if (node instanceof Node.Binary join && column >= labels.width(join.left())) {
            int place = column - labels.width(join.left());
            return join instanceof Node.Enrich enrich
                    ? Optional.of(enrich.values().get(place).type())
                    : typeOf(join.right(), place);
        } else if (node.inputs().isEmpty()) {
            return Optional.empty();
        }
        int input = node.inputs().get(0);
        int passed =
                node instanceof Node.Collect || node instanceof Node.Percentiles ? width(node) : labels.width(input);
        return column < passed ? typeOf(input, column) : Optional.empty();
    }
}
