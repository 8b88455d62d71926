package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;

/** The GROUP BY and the aggregates of one select. */
final class Grouping {

    static final String OUTER_AGGREGATE = "an aggregate of an outer query's columns alone";
    private static final int MAX_SETS = 4096;

    private final Binding binding;
    private final Columns columns;
    private final Scope scope;
    private final Set<Integer> inputIds;
    private final ExprBinder binder;
    private final Expansions expansions;
    private final Map<AggregateCall, Ref> calls = new LinkedHashMap<>();
    /** Each key with its column after grouping. A plain column keeps its id, so that subqueries can go on reading it. */
    private final Map<Expr, Ref> keys = new LinkedHashMap<>();

    private final Map<List<Expr>, Ref> groupingCalls = new LinkedHashMap<>();
    private List<Set<Expr>> sets = List.of(Set.of());

    Grouping(Binding binding, Scope scope, Rel input) {
        this.binding = binding;
        this.columns = binding.columns();
        this.scope = scope;
        this.inputIds = Columns.ids(input.columns());
        this.expansions = new Expansions(columns);
        this.binder = new ExprBinder(
                binding, scope, ExprBinder.SetFunctions.rowsOnly("GROUP BY or the argument of an aggregate", call -> {
                    Ref column = expansions.add(call);
                    inputIds.add(column.column());
                    return column;
                }));
    }

    /** The column of a function that gives rows, if GROUP BY has the call, and so makes those before the groups. */
    Optional<Ref> expanded(Expr.Call call) {
        return expansions.find(call);
    }

    boolean hasAggregates() {
        return !calls.isEmpty();
    }

    /** Takes GROUP BY, with a way to turn an ordinal or an alias into the expression that it stands for. */
    void groupBy(List<SqlNode> elements, BiFunction<SqlNode, ExprBinder, Expr> resolve) {
        for (SqlNode element : elements) {
            List<Set<Expr>> combined = new ArrayList<>();
            for (Set<Expr> more : setsOf(element, resolve)) {
                sets.forEach(set -> combined.add(union(List.of(set, more))));
                more.forEach(this::addKey);
                checkSetCount(combined.size(), element);
            }
            sets = combined;
        }
    }

    /** Lets the later clauses find the functions that GROUP BY calls. */
    void shareCallsWith(Subqueries later) {
        later.share(binder.subqueries()).forEach(column -> inputIds.add(column.column()));
    }

    private List<Set<Expr>> setsOf(SqlNode element, BiFunction<SqlNode, ExprBinder, Expr> resolve) {
        if (element.getKind() == SqlKind.GROUPING_SETS) {
            return Syntax.operands(element).stream()
                    .flatMap(operand -> setsOf(operand, resolve).stream())
                    .toList();
        }
        if (element.getKind() == SqlKind.ROLLUP || element.getKind() == SqlKind.CUBE) {
            List<Set<Expr>> parts = Syntax.operands(element).stream()
                    .map(operand -> setsOf(operand, resolve).get(0))
                    .toList();
            if (element.getKind() == SqlKind.ROLLUP) {
                return IntStream.rangeClosed(0, parts.size())
                        .mapToObj(length -> union(parts.subList(0, length)))
                        .toList();
            }
            checkSetCount(1L << Math.min(parts.size(), 32), element);
            return IntStream.range(0, 1 << parts.size())
                    .mapToObj(bits -> union(IntStream.range(0, parts.size())
                            .filter(part -> (bits >> part & 1) != 0)
                            .mapToObj(parts::get)
                            .toList()))
                    .toList();
        }
        List<SqlNode> nodes = element instanceof SqlNodeList list
                ? list
                : Syntax.formName(element).equals("row") ? Syntax.operands(element) : List.of(element);
        return List.of(new LinkedHashSet<>(nodes.stream()
                .map(node -> PlacedException.placing(node, () -> Coercions.sortable(resolve.apply(node, binder))))
                .toList()));
    }

    private static void checkSetCount(long count, SqlNode element) {
        if (count > MAX_SETS) {
            throw PlacedException.at(
                    element, SqlState.STATEMENT_TOO_COMPLEX, "too many grouping sets (the most is %s)", MAX_SETS);
        }
    }

    private static Set<Expr> union(List<Set<Expr>> parts) {
        return parts.stream().flatMap(Set::stream).collect(Collectors.toCollection(LinkedHashSet::new));
    }

    private void addKey(Expr key) {
        keys.computeIfAbsent(
                key,
                added -> added instanceof Ref ref && inputIds.contains(ref.column())
                        ? ref
                        : columns.fresh(added.type()));
    }

    /** What stands for an aggregate, which may be wrapped in DISTINCT, ORDER BY and FILTER. */
    Expr aggregate(SqlNode node) {
        AggregateCall.Written written = AggregateCall.Written.of(node);
        if (written.name().equals("grouping")) {
            List<Expr> asked =
                    Syntax.operands(written.call()).stream().map(binder::bind).toList();
            if (!keys.keySet().containsAll(asked)) {
                throw SqlState.GROUPING_ERROR.error("arguments to GROUPING must be grouping expressions");
            }
            return groupingCalls.computeIfAbsent(asked, added -> columns.fresh(Type.INTEGER));
        }
        int namedBefore = binding.namedColumns().size();
        return AggregateCall.bind(written, binder, call -> {
            expansions.refuseIn(call.reads(), "the argument of an aggregate");
            // An aggregate belongs to the innermost query whose columns it names, be it within a subquery.
            Set<Integer> named = Columns.ids(binding.namedColumns()
                    .subList(namedBefore, binding.namedColumns().size()));
            if (named.stream().anyMatch(scope::isOuter) && Collections.disjoint(named, inputIds)) {
                throw PlacedException.unsupported(written.call(), OUTER_AGGREGATE);
            }
            return calls.computeIfAbsent(call, added -> columns.fresh(call.resultType()));
        });
    }

    /** Groups the input. Columns that later clauses read become keys too if their table's primary key is one. */
    Sequenced group(Sequenced input, List<Expr> laterReads, long groupSize) {
        Set<Integer> read = Columns.ids(Columns.used(laterReads));
        for (Scope.Name name : scope.names()) {
            if ((read.contains(name.column().column()) || binding.sessionEnds().contains(name.column()))
                    && sets.stream().allMatch(set -> isDecidedByTableKey(name.column(), set))) {
                addKey(name.column());
                sets = sets.stream()
                        .map(set -> union(List.of(set, Set.of(name.column()))))
                        .toList();
            }
        }
        expansions.refuseIn(binder.subqueries().reads(), "the operand of a subquery");
        Sequenced rows = expansions.expand(
                new Sequenced(binder.subqueries().join(input.rel(), UnaryOperator.identity()), input.sequence()),
                UnaryOperator.identity());
        List<Ref> outputs = Stream.of(keys, calls, groupingCalls)
                .flatMap(map -> map.values().stream())
                .toList();
        List<Rel> branches =
                sets.stream().map(set -> branch(rows, set, outputs, groupSize)).toList();
        return branches.size() == 1
                ? new Sequenced(branches.get(0), Sequence.keyedBy(List.copyOf(keys.values())))
                : new Sequenced(new Rel.Union(outputs, branches), Sequence.NONE);
    }

    private Rel branch(Sequenced rows, Set<Expr> set, List<Ref> outputs, long groupSize) {
        Computed computed = new Computed(columns, rows.rel());
        List<Expr> values = new ArrayList<>();
        keys.keySet()
                .forEach(key ->
                        values.add(set.contains(key) ? computed.column(key) : new Expr.Literal(null, key.type())));
        List<Ref> groupKeys = Columns.used(values);
        List<Ref> byValue = Columns.withEqualForms(groupKeys).stream()
                .filter(key -> !isDecidedByTableKey(key, set))
                .toList();
        List<Rel.Call> groupCalls = new ArrayList<>();
        calls.forEach((call, result) -> {
            groupCalls.add(call.on(computed::column, result));
            values.add(result);
        });
        rows.sequence().sorted().forEach(computed::column);
        // Where the query leaves the order open, all arrays take that of their values side by side, and so line up.
        List<Rel.Sort> order = rows.sequence()
                .thenBy(groupCalls.stream()
                        .filter(call -> call.name().equals(Rel.Call.COLLECT) && !call.distinct())
                        .map(call -> requireNonNull(call.argument()))
                        .toList())
                .sorts();
        groupCalls.replaceAll(call -> call.thenBy(order));
        for (List<Expr> asked : groupingCalls.keySet()) {
            values.add(Expr.Literal.of(
                    asked.stream().mapToLong(key -> set.contains(key) ? 0 : 1).reduce(0, (bits, bit) -> bits * 2 + bit),
                    Type.INTEGER));
        }
        return new Rel.Project(
                new Rel.Group(computed.rel(), groupKeys, byValue, groupCalls, set.isEmpty(), groupSize),
                outputs,
                values);
    }

    /** Whether some keys hold the primary key of a column's table, so that a group has the column from just one row. */
    private boolean isDecidedByTableKey(Ref column, Set<Expr> set) {
        return scope.names().stream()
                .anyMatch(name ->
                        name.column().equals(column) && !name.tableKey().isEmpty() && set.containsAll(name.tableKey()));
    }

    /** An expression over the input as one over the groups. */
    Expr rewrite(Expr expr) {
        Ref key = expr instanceof Expr.Literal && sets.size() == 1 ? null : keys.get(expr);
        if (key != null) {
            return key;
        }
        if (expr instanceof Expr.Call call) {
            // A constant that is a key stands for that key only where it is a whole column.
            List<Expr> arguments = call.arguments().stream()
                    .map(argument -> argument instanceof Expr.Literal ? argument : rewrite(argument))
                    .toList();
            return new Expr.Call(call.function(), arguments, call.type());
        }
        if (expr instanceof Ref ref && inputIds.contains(ref.column())) {
            String name = scope.names().stream()
                    .filter(each -> each.column().equals(ref))
                    .map(Scope.Name::name)
                    .findFirst()
                    .orElse("?");
            throw SqlState.GROUPING_ERROR.error(
                    "column \"%s\" must appear in the GROUP BY clause or be used in an aggregate function", name);
        }
        return expr;
    }
}
