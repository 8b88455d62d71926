package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Decorrelator;
import io.riffle.sql.logical.Failures;
import io.riffle.sql.logical.OuterColumns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Rel.JoinKind;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.jspecify.annotations.Nullable;

/** The subqueries of a clause. Each becomes a join that adds columns, and an expression over those stands for it. */
final class Subqueries {
    /**
     * A relation of at most one row for each outer row.
     *
     * @param operands outer expressions that it reads through the columns {@code inputs}
     * @param guards what holds for the outer rows that need its value
     */
    private record Pending(JoinKind kind, Rel rel, List<Ref> inputs, List<Expr> operands, List<Expr> guards) {}

    private record Call(String function, List<Expr> arguments) {}

    private final Map<Call, Ref> called = new HashMap<>();
    private final Map<Call, Ref> ofKeys = new HashMap<>();
    private final Binding binding;
    private final Columns columns;
    private final Scope scope;
    private final List<Pending> pending = new ArrayList<>();
    private final List<Expr> guards = new ArrayList<>();

    Subqueries(Binding binding, Scope scope) {
        this.binding = binding;
        this.columns = binding.columns();
        this.scope = scope;
    }

    /** Filters a relation by a WHERE clause. EXISTS and IN that must hold there are semi joins, and need no column. */
    static Rel where(Binding binding, Scope scope, Rel input, SqlNode clause, String name) {
        ExprBinder binder = new ExprBinder(binding, scope, name);
        Subqueries subqueries = binder.subqueries();
        List<Expr> plain = new ArrayList<>();
        List<Expr> afterJoins = new ArrayList<>();
        List<BinaryOperator<Rel>> semiJoins = new ArrayList<>();
        for (SqlNode conjunct : conjuncts(clause)) {
            boolean negated = Syntax.formName(conjunct).equals(Forms.NOT);
            SqlNode test = negated ? Syntax.operands(conjunct).get(0) : conjunct;
            String form = Syntax.formName(test);
            if (form.equals("exists")) {
                Rel inner = subqueries.bind(Syntax.operands(test).get(0)).rel();
                semiJoins.add((rel, source) -> Decorrelator.join(
                        binding.columns(), negated ? JoinKind.ANTI : JoinKind.SEMI, rel, source, inner, Expr.TRUE));
            } else if (!negated
                    && (form.equals("any")
                            || (form.equals("in") && Syntax.operands(test).size() == 2))
                    && Syntax.operands(test).get(1).isA(SqlKind.QUERY)) {
                List<SqlNode> operands = Syntax.operands(test);
                Query inner = subqueries.bind(operands.get(1));
                String operator = form.equals("any") ? Syntax.text(operands.get(2)) : Forms.EQUALS;
                Expr matches = PlacedException.placing(
                        test, () -> Conditions.compareRows(operator, binder.row(operands.get(0)), inner.shown()));
                semiJoins.add((rel, source) ->
                        Decorrelator.join(binding.columns(), JoinKind.SEMI, rel, source, inner.rel(), matches));
            } else {
                int before = subqueries.pending.size();
                Expr condition = binder.condition(conjunct, name);
                (subqueries.pending.size() == before ? plain : afterJoins).add(condition);
            }
        }
        Rel source = input.where(plain);
        Rel rel = subqueries.join(source, UnaryOperator.identity()).where(afterJoins);
        for (BinaryOperator<Rel> semiJoin : semiJoins) {
            rel = semiJoin.apply(rel, source);
        }
        return rel.keep(input.columns());
    }

    private static List<SqlNode> conjuncts(SqlNode node) {
        return Syntax.formName(node).equals(Forms.AND)
                ? Syntax.operands(node).stream()
                        .flatMap(operand -> conjuncts(operand).stream())
                        .toList()
                : List.of(node);
    }

    /** Binds an expression that counts only where a condition holds, so that its subqueries fail nowhere else. */
    Expr onlyIf(Expr condition, Supplier<Expr> expression) {
        guards.add(condition);
        Expr bound = expression.get();
        guards.remove(guards.size() - 1);
        return bound;
    }

    /** Whether what is being bound counts only under a condition. */
    boolean isGuarded() {
        return !Expr.and(guards).conjuncts().isEmpty();
    }

    private void add(JoinKind kind, Rel rel, List<Ref> inputs, List<Expr> operands) {
        boolean mayFail = Failures.isPossibleIn(rel) || operands.stream().anyMatch(Failures::isPossibleIn);
        List<Expr> needed = mayFail ? Expr.and(guards).conjuncts() : List.of();
        // What it reads of queries further out becomes an operand, so that the guards keep those values from it too.
        List<Ref> outer = needed.isEmpty()
                ? List.of()
                : Columns.free(rel).stream()
                        .filter(column -> scope.isOuter(column.column()))
                        .toList();
        List<Ref> copies = columns.fresh(outer);
        pending.add(new Pending(
                kind,
                new OuterColumns(outer, copies).replaceIn(rel),
                Columns.concat(inputs, copies),
                Columns.concat(operands, outer),
                needed));
    }

    /** What the subqueries read of the queries around them. */
    List<Expr> reads() {
        List<Expr> reads = new ArrayList<>();
        for (Pending each : pending) {
            reads.addAll(each.operands());
            Columns.free(each.rel()).stream()
                    .filter(column -> !each.inputs().contains(column))
                    .forEach(reads::add);
        }
        return reads;
    }

    /** Adds the subqueries' columns to a relation. The rewrite is applied to what they read of it. */
    Rel join(Rel source, UnaryOperator<Expr> rewrite) {
        Rel rel = source;
        for (Pending each : pending) {
            // The rewrite refuses an ungrouped column, and leaves a grouped one as it is.
            new ArrayList<Expr>(Columns.free(each.rel())).replaceAll(rewrite);
            // A guard that reads a rank cannot be known here.
            Set<Integer> known = Columns.ids(rel.columns());
            List<Expr> needed = each.guards().stream()
                    .map(rewrite)
                    .filter(guard -> guard.columns().stream().allMatch(id -> known.contains(id) || scope.isOuter(id)))
                    .toList();
            List<Expr> operands = each.operands().stream()
                    .map(rewrite)
                    .map(operand -> needed.isEmpty()
                            ? operand
                            : Expr.call(
                                    Forms.CASE,
                                    operand.type(),
                                    Expr.and(needed),
                                    operand,
                                    new Expr.Literal(null, operand.type())))
                    .toList();
            boolean fromSource = Columns.ids(source.columns())
                    .containsAll(Columns.ids(Columns.used(Columns.concat(operands, needed))));
            rel = Decorrelator.join(
                    columns,
                    needed.isEmpty() ? each.kind() : JoinKind.LEFT,
                    rel.extend(each.inputs(), operands),
                    (fromSource ? source : rel).where(needed).extend(each.inputs(), operands),
                    each.rel(),
                    Expr.TRUE);
        }
        return rel;
    }

    private Query bind(SqlNode query) {
        if (!query.isA(SqlKind.QUERY)) {
            throw PlacedException.unsupported(query, "anything but a subquery here");
        }
        return QueryBinder.bind(binding, query, scope);
    }

    private static Ref onlyColumn(Query query) {
        if (query.shown().size() != 1) {
            throw SqlState.SYNTAX_ERROR.error("subquery must return only one column");
        }
        return query.shown().get(0);
    }

    /** The values of a subquery as an array, in its order. */
    Expr array(SqlNode node) {
        Query query = bind(node);
        Ref value = onlyColumn(query);
        Ref result = columns.fresh(value.type().array());
        Ref all = columns.fresh(Type.BOOLEAN);
        Rel.Call call = new Rel.Call(
                result, Rel.Call.COLLECT, value, false, query.sequence().sorts(), all);
        add(
                JoinKind.LEFT,
                new Rel.Group(query.rel().extend(List.of(all), List.of(Expr.TRUE)), List.of(), List.of(call), false, 0),
                List.of(),
                List.of());
        return Expr.call(Forms.COALESCE, result.type(), result, new Expr.Literal("{}", result.type()));
    }

    Expr scalar(SqlNode node) {
        Query query = bind(node);
        Ref value = onlyColumn(query);
        Rel rel = query.rel().keep(List.of(value));
        if (Columns.isSingleRow(rel)) {
            add(alwaysHasRow(rel) ? JoinKind.INNER : JoinKind.LEFT, rel, List.of(), List.of());
            return value;
        }
        Rel.Call count = count(null);
        Rel.Call only = new Rel.Call(columns.fresh(value.type()), "min", value, false);
        add(JoinKind.LEFT, new Rel.Group(rel, List.of(), List.of(count, only), false, 0), List.of(), List.of());
        Expr failure = Expr.call(
                Forms.FAIL,
                value.type(),
                new Expr.Literal(SqlState.CARDINALITY_VIOLATION.name(), Type.TEXT),
                new Expr.Literal("more than one row returned by a subquery used as an expression", Type.TEXT));
        return Expr.call(
                Forms.CASE,
                value.type(),
                Expr.test(">", count.result(), Expr.Literal.of(1L, Type.BIGINT)),
                failure,
                only.result());
    }

    /**
     * The value of a function whose body is a query of at most one row. That reads the arguments that are no literals
     * through columns of its own.
     */
    Expr valueOf(String function, List<Expr> arguments, Function<List<Expr>, Query> body) {
        Call call = new Call(function, arguments);
        Ref known = ofKeys.get(call);
        if (known != null) {
            return known;
        }
        List<Expr> operands = arguments.stream()
                .filter(argument -> !(argument instanceof Expr.Literal))
                .distinct()
                .toList();
        List<Ref> inputs = columns.fresh(operands);
        Query query = body.apply(arguments.stream()
                .map(argument -> operands.contains(argument) ? inputs.get(operands.indexOf(argument)) : argument)
                .toList());
        add(JoinKind.LEFT, query.rel().keep(query.shown()), inputs, operands);
        called.put(call, onlyColumn(query));
        return onlyColumn(query);
    }

    /** From now on, a call that GROUP BY has made too stands for the value that it has there. Returns the columns of those. */
    Collection<Ref> share(Subqueries ofGroupBy) {
        ofKeys.putAll(ofGroupBy.called);
        return ofKeys.values();
    }

    boolean isEmpty() {
        return pending.isEmpty();
    }

    private static boolean alwaysHasRow(Rel rel) {
        return rel instanceof Rel.Project project
                ? alwaysHasRow(project.input())
                : rel instanceof Rel.Group group && group.total();
    }

    Expr exists(SqlNode query) {
        return hasRows(bind(query).rel(), List.of(), List.of());
    }

    /** True if any row of a subquery compares so; else null if any comparison is; else false. */
    Expr any(List<Expr> subject, String operator, SqlNode node) {
        Query query = bind(node);
        List<Expr> operands = subject.stream()
                .filter(value -> !(value instanceof Expr.Literal))
                .distinct()
                .toList();
        List<Ref> inputs = columns.fresh(operands);
        Expr matches = Conditions.compareRows(
                operator,
                subject.stream()
                        .map(value -> operands.contains(value) ? inputs.get(operands.indexOf(value)) : value)
                        .toList(),
                query.shown());
        Expr found = hasRows(query.rel().where(List.of(matches)), inputs, operands);
        Expr unknown;
        if (subject.size() == 1) {
            // Two counts say whether any comparison is null, without making them all.
            Rel.Call rows = count(null);
            Rel.Call values = count(query.shown().get(0));
            add(
                    JoinKind.INNER,
                    new Rel.Group(query.rel(), List.of(), List.of(rows, values), true, 0),
                    List.of(),
                    List.of());
            Expr anyRows = Expr.test(">", rows.result(), Expr.Literal.of(0L, Type.BIGINT));
            Expr subjectIsNull = Conditions.isNull(subject.get(0));
            unknown = Expr.test(
                    Forms.OR,
                    Expr.test(">", rows.result(), values.result()),
                    Expr.test(Forms.AND, anyRows, subjectIsNull));
        } else {
            List<Ref> again = columns.fresh(operands);
            Expr isNull = Expr.test(
                    Forms.IS_NULL,
                    matches.substitute(ref -> inputs.contains(ref) ? again.get(inputs.indexOf(ref)) : ref));
            unknown = hasRows(query.rel().where(List.of(isNull)), again, operands);
        }
        return Expr.test(Forms.CASE, found, Expr.TRUE, unknown, new Expr.Literal(null, Type.BOOLEAN), Expr.FALSE);
    }

    private Expr hasRows(Rel rel, List<Ref> inputs, List<Expr> operands) {
        Ref mark = columns.fresh(Type.BOOLEAN);
        add(
                JoinKind.LEFT,
                Rel.Group.distinct(rel.keep(List.of())).extend(List.of(mark), List.of(Expr.TRUE)),
                inputs,
                operands);
        return Expr.test(Forms.IS_TRUE, mark);
    }

    private Rel.Call count(@Nullable Ref column) {
        return new Rel.Call(columns.fresh(Type.BIGINT), column == null ? "count_rows" : "count", column, false);
    }
}
