package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlOrderBy;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlSetOperator;
import org.apache.calcite.sql.SqlWith;
import org.apache.calcite.sql.SqlWithItem;

/** Binds a query: WITH, set operations and VALUES here, and each SELECT in a {@link SelectBinder}. */
public final class QueryBinder {
    private final Binding binding;
    private final Columns columns;
    /** How many parts of UNION ALL have been bound. */
    private long parts;

    private QueryBinder(Binding binding) {
        this.binding = binding;
        this.columns = binding.columns();
    }

    public static Query bind(Binding binding, SqlNode query) {
        return bindWhole(binding, query, 0);
    }

    private static Query bindWhole(Binding binding, SqlNode node, long lapseMicros) {
        binding.begin(node);
        if (!Syntax.formName(node).equals(Syntax.EMIT_FINAL)) {
            return bind(binding, node, Scope.EMPTY);
        }
        Query query = bind(binding, Syntax.operands(node).get(0), Scope.EMPTY);
        return query.on(new Rel.Emit(query.rel(), Rel.Emit.Mode.FINAL, List.of(), lapseMicros));
    }

    /** A query whose rows go to a client. */
    public static Query bindAnswer(Binding binding, SqlNode query) {
        return SystemBinder.shown(binding, bind(binding, query));
    }

    public static Query bindView(Binding binding, Statement.CreateView view) {
        Query query = bindWhole(binding, view.query(), ViewOptions.lapseMicros(view));
        return new Query(
                query.rel(), renamed(query.names(), view.columns()), query.shown(), query.order(), query.sequence());
    }

    static Query bind(Binding binding, SqlNode query, Scope scope) {
        return new QueryBinder(binding).query(query, scope, Ordering.NONE);
    }

    /** Names with the first ones replaced. */
    static List<String> renamed(List<String> names, List<SqlNode> newNames) {
        if (newNames.size() > names.size()) {
            throw PlacedException.at(
                    newNames.get(names.size()),
                    SqlState.INVALID_COLUMN_REFERENCE,
                    "there are %s columns but %s names for them",
                    names.size(),
                    newNames.size());
        }
        return Columns.concat(
                newNames.stream()
                        .map(name -> ((SqlIdentifier) name).getSimple())
                        .toList(),
                names.subList(newNames.size(), names.size()));
    }

    /** The shown columns, with those that have no type yet as the literals that they are. */
    static List<Expr> outputs(Binding binding, Query query) {
        return query.shown().stream()
                .map(column -> binding.untyped().getOrDefault(column, column))
                .toList();
    }

    /** Rows of expressions, each column of one type. */
    static Rel rows(Binding binding, List<List<Expr>> rows, List<ExprBinder> binders) {
        List<Ref> outputs = binding.columns().fresh(rows.get(0));
        List<List<Expr.Literal>> constants = new ArrayList<>();
        List<Rel> parts = new ArrayList<>();
        for (int place = 0; place < rows.size(); place++) {
            List<Expr> row = rows.get(place);
            if (row.stream().allMatch(Expr.Literal.class::isInstance)) {
                constants.add(row.stream().map(Expr.Literal.class::cast).toList());
            } else {
                parts.add(new Rel.Project(
                        binders.get(place).subqueries().join(Rel.Rows.UNIT, UnaryOperator.identity()), outputs, row));
            }
        }
        if (!constants.isEmpty()) {
            parts.add(new Rel.Rows(outputs, constants));
        }
        return parts.size() == 1 ? parts.get(0) : new Rel.Union(outputs, parts);
    }

    private Query query(SqlNode node, Scope scope, Ordering ordering) {
        if (node instanceof SqlSelect select) {
            return new SelectBinder(binding, select, scope).bind(ordering);
        }
        if (node instanceof SqlWith with) {
            Scope inner = scope;
            Set<String> defined = new HashSet<>();
            for (SqlNode item : with.withList) {

                if (!defined.add(((SqlWithItem) item).name.getSimple())) {
                    throw PlacedException.at(
                            item,
                            SqlState.DUPLICATE_ALIAS,
                            "WITH query name \"%s\" specified more than once",
                            ((SqlWithItem) item).name);
                }
                inner = inner.defining((SqlWithItem) item, new Recursion(binding, inner, (SqlWithItem) item).rows());
            }
            return query(with.body, inner, ordering);
        }
        if (node instanceof SqlOrderBy ordered) {
            return ordering.applyTo(query(ordered.query, scope, Ordering.of(binding, ordered)), columns);
        }
        return ordering.applyTo(
                switch (node.getKind()) {
                    case UNION, INTERSECT, EXCEPT -> setOperation((SqlCall) node, scope);
                    case VALUES -> values(node, scope);
                    case EXPLICIT_TABLE ->
                        throw PlacedException.unsupported(Syntax.operands(node).get(0), "TABLE as a query");
                    default -> throw PlacedException.unsupported(node, node.getKind() + " as a query");
                },
                columns);
    }

    private Query values(SqlNode node, Scope scope) {
        List<ExprBinder> binders = new ArrayList<>();
        List<List<Expr>> rows = new ArrayList<>();
        for (SqlNode row : Syntax.operands(node)) {
            ExprBinder binder = new ExprBinder(binding, scope, "VALUES");
            binders.add(binder);
            rows.add(Syntax.operands(row).stream().map(binder::bind).toList());
        }
        List<List<Expr>> numbered = new ArrayList<>();
        for (List<Expr> row : unifyColumns(rows, node, "VALUES")) {
            numbered.add(Columns.concat(row, List.of(Expr.Literal.of((long) numbered.size(), Type.INTEGER))));
        }
        Rel rel = rows(binding, numbered, binders);
        int width = rel.columns().size() - 1;
        return new Query(
                rel,
                IntStream.rangeClosed(1, width)
                        .mapToObj(number -> "column" + number)
                        .toList(),
                rel.columns().subList(0, width),
                List.of(),
                rows.size() == 1
                        ? Sequence.keyedBy(List.of())
                        : Sequence.numberedBy(rel.columns().get(width)));
    }

    private static List<List<Expr>> unifyColumns(List<List<Expr>> rows, SqlNode node, String construct) {
        int width = rows.get(0).size();
        if (rows.stream().anyMatch(row -> row.size() != width)) {
            throw PlacedException.at(
                    node, SqlState.SYNTAX_ERROR, "all parts of %s must have the same number of columns", construct);
        }
        List<List<Expr>> byColumn = IntStream.range(0, width)
                .mapToObj(column -> PlacedException.placing(
                        node,
                        () -> Coercions.unify(
                                rows.stream().map(row -> row.get(column)).toList(), construct)))
                .toList();
        return IntStream.range(0, rows.size())
                .mapToObj(
                        row -> byColumn.stream().map(column -> column.get(row)).toList())
                .toList();
    }

    private Query setOperation(SqlCall call, Scope scope) {
        List<Query> sides = new ArrayList<>();
        for (SqlNode side : call.getOperandList()) {
            Query query = query(side, scope, Ordering.NONE);
            sides.add(isUnionAll(call) && !isUnionAll(side) ? UnionAll.numbered(query, parts++, columns) : query);
        }
        List<List<Expr>> values = unifyColumns(
                sides.stream().map(side -> outputs(binding, side)).toList(),
                call,
                call.getKind().name());
        if (isUnionAll(call)) {
            return UnionAll.of(sides, values, columns);
        }
        List<Rel.Project> inputs = IntStream.range(0, sides.size())
                .mapToObj(side ->
                        new Rel.Project(sides.get(side).rel(), columns.fresh(values.get(side)), values.get(side)))
                .toList();
        Rel rel = call.getKind() == SqlKind.UNION
                ? Rel.Group.distinct(new Rel.Union(columns.fresh(values.get(0)), List.copyOf(inputs)))
                : asOnLeft(
                        compareCounts(inputs, call.getKind(), ((SqlSetOperator) call.getOperator()).isAll()),
                        inputs.get(0));
        return new Query(rel, sides.get(0).names(), rel.columns(), List.of());
    }

    private static boolean isUnionAll(SqlNode node) {
        return node.getKind() == SqlKind.UNION && ((SqlSetOperator) ((SqlCall) node).getOperator()).isAll();
    }

    /** Takes canonical rows, and gives each as an equal row of the left side has it: 1.50 and not 1.5. */
    private static Rel asOnLeft(Rel canonical, Rel left) {
        if (Columns.withEqualForms(left.columns()).isEmpty()) {
            return canonical;
        }
        List<Expr> same = IntStream.range(0, left.columns().size())
                .mapToObj(place -> Expr.test(
                        Forms.SAME,
                        canonical.columns().get(place),
                        left.columns().get(place)))
                .toList();
        return new Rel.Join(Rel.JoinKind.INNER, canonical, Rel.Group.distinct(left), Expr.and(same))
                .keep(left.columns());
    }

    /** INTERSECT and EXCEPT count each canonical row on each side, in a union whose last two columns say which side it is from. */
    private Rel compareCounts(List<Rel.Project> sides, SqlKind kind, boolean all) {
        List<Rel> inputs = new ArrayList<>();
        for (int side = 0; side < sides.size(); side++) {
            Rel.Project values = sides.get(side);
            List<Expr> row = Columns.concat(
                    values.values().stream().map(Expr::canonical).toList(),
                    List.of(Expr.Literal.of(1L - side, Type.INTEGER), Expr.Literal.of((long) side, Type.INTEGER)));
            inputs.add(new Rel.Project(values.input(), columns.fresh(row), row));
        }
        Rel union = new Rel.Union(columns.fresh(inputs.get(0).columns()), inputs);
        List<Ref> shown = union.columns().subList(0, union.columns().size() - 2);
        List<Rel.Call> counts = union.columns().subList(shown.size(), shown.size() + 2).stream()
                .map(side -> new Rel.Call(columns.fresh(Type.BIGINT), "sum", side, false))
                .toList();
        Ref left = counts.get(0).result();
        Ref right = counts.get(1).result();
        Expr zero = Expr.Literal.of(0L, Type.BIGINT);
        Expr copies = kind == SqlKind.INTERSECT
                ? Expr.call(Forms.LEAST, Type.BIGINT, left, right)
                : all
                        ? Expr.call("-", Type.BIGINT, left, right)
                        : Expr.call(Forms.CASE, Type.BIGINT, Expr.test(Forms.EQUALS, right, zero), left, zero);
        Ref times = columns.fresh(Type.BIGINT);
        Rel counted = new Rel.Project(
                        new Rel.Group(union, shown, counts, false, 0),
                        Columns.concat(shown, List.of(times)),
                        Columns.concat(shown, List.of(copies)))
                .where(List.of(Expr.test(">", times, zero)));
        return all ? new Rel.Repeat(counted, times) : counted.keep(shown);
    }
}
