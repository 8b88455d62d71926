package io.riffle.sql.bind;

import io.riffle.core.batch.Direction;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Kind;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlHint;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlSelect;
import org.jspecify.annotations.Nullable;

/** Binds one SELECT. All clauses are bound first, since any of them may show that the query has aggregates. */
final class SelectBinder implements ExprBinder.SetFunctions {
    /** An entry of the select list: an expression as written, or a column that a star stands for. */
    private record Item(SqlNode node, String name, @Nullable Ref column) {
        Expr bind(ExprBinder binder) {
            return column != null ? column : binder.bind(node);
        }
    }

    /** An expression and where it was written. */
    private record Written(SqlNode node, Expr expr) {}

    private final Binding binding;
    private final SqlSelect select;
    private final Scope scope;
    private final FromBinder.Bound from;
    private final Grouping grouping;
    private final Windows windows;
    private final Expansions expansions;
    private final ExprBinder binder;
    private final List<Item> items;
    private final List<String> names;
    private final long groupSize;
    private UnaryOperator<Expr> rewrite = UnaryOperator.identity();

    SelectBinder(Binding binding, SqlSelect select, Scope outer) {
        this.binding = binding;
        this.select = select;
        this.from = FromBinder.bind(binding, select.getFrom(), outer);
        this.scope = outer.inner(from.names());
        this.grouping = new Grouping(binding, scope, from.rel());
        this.windows = new Windows(binding.columns(), select.getWindowList());
        this.expansions = new Expansions(binding.columns());
        this.binder = new ExprBinder(binding, scope, this);
        this.items = select.getSelectList().stream().flatMap(this::items).toList();
        this.names = items.stream().map(Item::name).toList();
        this.groupSize = groupSize(select);
    }

    @Override
    public Expr aggregate(SqlNode call) {
        return grouping.aggregate(call);
    }

    @Override
    public Expr window(SqlNode call) {
        return windows.bind(call, binder);
    }

    @Override
    public Expr expand(Expr.Call call) {
        return grouping.expanded(call).orElseGet(() -> expansions.add(call));
    }

    Query bind(Ordering ordering) {
        SqlNode where = select.getWhere();
        Rel rel = where == null ? from.rel() : Subqueries.where(binding, scope, from.rel(), where, "WHERE");
        SqlNodeList groupBy = select.getGroup();
        if (groupBy != null) {
            grouping.groupBy(groupBy, this::groupKey);
            grouping.shareCallsWith(binder.subqueries());
        }
        List<Written> having = condition(select.getHaving(), node -> binder.condition(node, "HAVING"));
        if (!windows.isEmpty()) {
            throw PlacedException.at(
                    having.get(0).node(), SqlState.WINDOWING_ERROR, "window functions are not allowed in HAVING");
        }
        List<Written> values = items.stream()
                .map(item -> new Written(item.node(), item.bind(binder)))
                .toList();
        List<Written> sortValues = ordering.items().stream()
                .map(item -> outputOrInput(item.node(), values))
                .toList();
        Optional<SqlNode> distinct =
                ((SqlNodeList) select.getOperandList().get(0)).stream().findFirst();
        List<Written> distinctOn = distinct.stream()
                .flatMap(node -> Syntax.operands(node).stream())
                .map(node -> outputOrInput(node, values))
                .toList();
        IntStream.range(0, names.size())
                .forEach(place ->
                        binder.alias(names.get(place), values.get(place).expr()));
        List<Written> qualify = condition(select.getQualify(), node -> binder.condition(node, "QUALIFY"));
        List<Written> later = Stream.of(values, sortValues, distinctOn, qualify)
                .flatMap(List::stream)
                .toList();

        boolean grouped = groupBy != null || !having.isEmpty() || grouping.hasAggregates();
        Sequenced rows = PlacedException.placing(
                select, () -> rows(new Sequenced(rel, from.sequence()), grouped, having, qualify, later));
        List<Expr> shown = finish(values);
        Stream.of(sortValues, distinctOn, distinct.isPresent() && distinctOn.isEmpty() ? values : List.<Written>of())
                .flatMap(List::stream)
                .forEach(written -> PlacedException.placing(written.node(), () -> Coercions.sortable(written.expr())));
        List<Expr> sorted = typed(finish(sortValues));
        List<Expr> keys = typed(finish(distinctOn));
        List<Direction> directions = ordering.directions();

        Query query;
        if (distinct.isPresent() && keys.isEmpty()) {
            query = distinct(expand(rows), shown, sorted, ordering);
        } else if (expansions.isEmpty()
                || keys.isEmpty()
                || sorted.isEmpty()
                || expansions.areReadBy(Columns.concat(sorted, keys))) {
            query = project(expand(rows), shown, sorted, directions, keys);
        } else {
            // PostgreSQL calls functions that give rows after the sort if it can, and so after DISTINCT ON.
            List<Expr> read =
                    Columns.used(Columns.concat(
                                    shown,
                                    expansions.reads().stream().map(rewrite).toList()))
                            .stream()
                            .filter(rows.rel().columns()::contains)
                            .map(Expr.class::cast)
                            .toList();
            Query first = project(rows, read, sorted, directions, keys);
            Query all = project(
                    expand(new Sequenced(first.rel(), first.sequence())), shown, List.of(), List.of(), List.of());
            query = new Query(all.rel(), names, all.shown(), first.order(), all.sequence());
        }
        // The hint is about the groups that the select names, if it names any.
        boolean hintIsForLimit = keys.isEmpty() && !grouped && windows.isEmpty();
        return ordering.limit(query, hintIsForLimit ? groupSize : 0);
    }

    /** The rows for which the select list is computed, from those that WHERE lets through. */
    private Sequenced rows(
            Sequenced input, boolean grouped, List<Written> having, List<Written> qualify, List<Written> later) {
        List<Expr> reads = new ArrayList<>(Columns.concat(binder.subqueries().reads(), windows.reads()));
        Columns.concat(having, qualify).forEach(written -> reads.add(written.expr()));
        expansions.refuseIn(reads, "HAVING, QUALIFY, a window or the operand of a subquery");
        Sequenced rows = input;
        if (grouped) {
            later.forEach(written -> reads.add(written.expr()));
            rows = grouping.group(rows, Columns.concat(reads, expansions.reads()), groupSize);
            rewrite = grouping::rewrite;
        }
        Rel rel = binder.subqueries().join(rows.rel(), rewrite).where(finish(having));
        List<Expr> kept = Columns.concat(
                finish(later), expansions.reads().stream().map(rewrite).toList());
        return new Sequenced(
                windows.add(rel, rows.sequence(), kept, rewrite, groupSize).where(finish(qualify)), rows.sequence());
    }

    private Sequenced expand(Sequenced rows) {
        return expansions.expand(rows, rewrite);
    }

    /** Computes some values, sorts by others, and if there are keys leaves the first row of each. */
    private Query project(
            Sequenced rows, List<Expr> values, List<Expr> sorted, List<Direction> directions, List<Expr> keys) {
        Computed computed = new Computed(binding.columns(), rows.rel());
        List<Ref> shown =
                values.stream().map(value -> shownColumn(computed, value)).toList();
        List<Rel.Sort> order = IntStream.range(0, sorted.size())
                .mapToObj(
                        place -> new Rel.Sort(computed.column(sorted.get(place).canonical()), directions.get(place)))
                .toList();
        List<Ref> keyColumns = keys.stream()
                .map(key -> computed.column(key.canonical()))
                .distinct()
                .toList();
        // These come last, so that they are pruned unless something sorts by them.
        rows.sequence().columns().forEach(computed::column);
        Sequence sequence = rows.sequence().sortedBy(order);
        if (keys.isEmpty()) {
            return new Query(computed.rel(), names, shown, order, sequence);
        }
        List<Ref> leading = order.stream()
                .map(Rel.Sort::column)
                .distinct()
                .limit(keyColumns.size())
                .toList();
        if (!keyColumns.containsAll(leading)) {
            throw PlacedException.at(
                    select,
                    SqlState.INVALID_COLUMN_REFERENCE,
                    "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
        }
        Node.TopK.Bounds first = new Node.TopK.Bounds(Node.TopK.Rank.ROW_NUMBER, 0, 1);
        return new Query(
                new Rel.Top(computed.rel(), keyColumns, sequence.sorts(), first, List.of(), groupSize),
                names,
                shown,
                order,
                Sequence.keyedBy(keyColumns).sortedBy(order).thenBy(keyColumns));
    }

    private Query distinct(Sequenced rows, List<Expr> values, List<Expr> sorted, Ordering ordering) {
        Query all = project(new Sequenced(rows.rel(), Sequence.NONE), values, List.of(), List.of(), List.of());
        List<Expr> sortedColumns = new ArrayList<>();
        for (Expr value : sorted) {
            int place = typed(values).indexOf(value);
            if (place < 0) {
                throw PlacedException.at(
                        ordering.items().get(sortedColumns.size()).node(),
                        SqlState.INVALID_COLUMN_REFERENCE,
                        "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
            }
            sortedColumns.add(all.shown().get(place));
        }
        Sequenced distinct = new Sequenced(Rel.Group.distinct(all.rel()), Sequence.keyedBy(all.shown()));
        Query query = project(distinct, List.copyOf(all.shown()), sortedColumns, ordering.directions(), List.of());
        boolean addsColumns = !query.rel().columns().equals(distinct.rel().columns());
        return addsColumns ? query : query.on(distinct.rel());
    }

    private Ref shownColumn(Computed computed, Expr value) {
        Ref column = computed.column(Coercions.typed(value));
        if (value.type().kind() == Kind.UNKNOWN) {
            binding.untyped().put(column, value);
        }
        return column;
    }

    private static List<Expr> typed(List<Expr> values) {
        return values.stream().map(Coercions::typed).toList();
    }

    private List<Expr> finish(List<Written> expressions) {
        return expressions.stream()
                .map(written -> PlacedException.placing(written.node(), () -> rewrite.apply(written.expr())))
                .toList();
    }

    private List<Written> condition(@Nullable SqlNode node, Function<SqlNode, Expr> bind) {
        return node == null ? List.of() : List.of(new Written(node, bind.apply(node)));
    }

    /** In ORDER BY and DISTINCT ON, a bare name means an output column before an input column. */
    private Written outputOrInput(SqlNode node, List<Written> values) {
        OptionalInt place =
                Ordering.place(node, names, values.stream().map(Written::expr).toList());
        return new Written(
                node, place.isPresent() ? values.get(place.getAsInt()).expr() : binder.bind(node));
    }

    /** In GROUP BY it is the other way round. */
    private Expr groupKey(SqlNode node, ExprBinder keyBinder) {
        boolean isInput = node instanceof SqlIdentifier identifier
                && scope.findHere(identifier).isPresent();
        OptionalInt place = isInput ? OptionalInt.empty() : Ordering.place(node, names, items);
        return place.isPresent() ? items.get(place.getAsInt()).bind(keyBinder) : keyBinder.bind(node);
    }

    private Stream<Item> items(SqlNode node) {
        if (node instanceof SqlIdentifier star && star.isStar()) {
            return scope.expand(star).stream().map(name -> new Item(node, name.name(), name.column()));
        }
        return Stream.of(new Item(
                node.getKind() == SqlKind.AS ? Syntax.operands(node).get(0) : node, ColumnNames.of(node), null));
    }

    private static long groupSize(SqlSelect select) {
        for (SqlNode node : select.getHints()) {
            SqlHint hint = (SqlHint) node;
            if (hint.getName().equalsIgnoreCase("group_size")) {
                List<String> options = hint.getOptionList();
                if (options.size() != 1 || !options.get(0).matches("0*[1-9][0-9]{0,17}")) {
                    throw PlacedException.at(
                            hint, SqlState.INVALID_PARAMETER_VALUE, "GROUP_SIZE takes one whole number above zero");
                }
                return Long.parseLong(options.get(0));
            }
        }
        return 0;
    }
}
