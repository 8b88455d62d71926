package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlDelete;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlInsert;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlUpdate;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.jspecify.annotations.Nullable;

/** Binds INSERT, UPDATE and DELETE, each as a query for the rows that it adds and removes. */
public final class ChangeBinder {
    /** The table, and a query for the new rows, the old rows, or each old row followed by its new one. */
    public record Bound(Relation table, Query query) {}

    private final Binding binding;
    private final SqlIdentifier name;
    private final Relation relation;
    private final Table table;

    private ChangeBinder(Binding binding, SqlNode target) {
        this.binding = binding;
        this.name = (SqlIdentifier) target;
        this.relation = binding.relation(name);
        Table found = relation.table();
        if (found == null || found.envelope() != Table.Envelope.BATCHES) {
            String why = found == null ? "it is a view" : "Riffle never writes to its topic \"" + found.topic() + "\"";
            throw PlacedException.at(
                    name, SqlState.WRONG_OBJECT_TYPE, "cannot change \"%s\": %s", relation.name(), why);
        }
        this.table = found;
        binding.stores().writes(relation);
    }

    public static Bound bind(Binding binding, SqlNode change) {
        binding.begin(change);
        ChangeBinder binder =
                new ChangeBinder(binding, Syntax.operands(change).get(change instanceof SqlInsert ? 1 : 0));
        Rel rel = change instanceof SqlInsert insert
                ? binder.insert(insert)
                : change instanceof SqlUpdate update ? binder.update(update) : binder.delete((SqlDelete) change);
        return new Bound(
                binder.relation,
                new Query(rel, Collections.nCopies(rel.columns().size(), ""), rel.columns(), List.of()));
    }

    private Rel insert(SqlInsert insert) {
        SqlNodeList listed = insert.getTargetColumnList();
        List<Integer> targets = listed == null
                ? IntStream.range(0, table.fields().size()).boxed().toList()
                : places(listed);
        SqlNode source = insert.getSource();
        List<Expr> nulls = table.fields().stream()
                .<Expr>map(field -> new Expr.Literal(null, field.type()))
                .toList();
        BiFunction<List<Expr>, List<SqlNode>, List<Expr>> toRow = (values, nodes) -> {
            if (values.size() > targets.size() || (listed != null && values.size() < targets.size())) {
                throw PlacedException.at(
                        nodes.get(0),
                        SqlState.SYNTAX_ERROR,
                        "INSERT has %s expressions for %s target columns",
                        values.size(),
                        targets.size());
            }
            return assign(nulls, targets, values, nodes);
        };
        if (source.getKind() != SqlKind.VALUES) {
            Query query = QueryBinder.bind(binding, source);
            return project(
                    query.rel(),
                    toRow.apply(
                            QueryBinder.outputs(binding, query),
                            Collections.nCopies(query.shown().size(), source)));
        }
        List<ExprBinder> binders = new ArrayList<>();
        List<List<Expr>> rows = new ArrayList<>();
        int width = Syntax.operands(Syntax.operands(source).get(0)).size();
        for (SqlNode row : Syntax.operands(source)) {
            ExprBinder binder = new ExprBinder(binding, Scope.EMPTY, "VALUES");
            List<SqlNode> nodes = Syntax.operands(row);
            if (nodes.size() != width) {
                throw PlacedException.at(
                        nodes.get(0), SqlState.SYNTAX_ERROR, "VALUES lists must all be the same length");
            }
            binders.add(binder);
            rows.add(toRow.apply(
                    nodes.stream()
                            .map(node -> node.getKind() == SqlKind.DEFAULT
                                    ? new Expr.Literal(null, Type.UNKNOWN)
                                    : binder.bind(node))
                            .toList(),
                    nodes));
        }
        return QueryBinder.rows(binding, rows, binders);
    }

    private Rel update(SqlUpdate update) {
        FromBinder.Bound old = matching(update.getAlias(), update.getCondition());
        ExprBinder binder = new ExprBinder(binding, Scope.EMPTY.inner(old.names()), "UPDATE");
        List<SqlNode> nodes = update.getSourceExpressionList();
        List<Expr> before = columns(old);
        List<Expr> after = assign(
                before,
                places(update.getTargetColumnList()),
                nodes.stream().map(binder::bind).toList(),
                nodes);
        return project(binder.subqueries().join(old.rel(), UnaryOperator.identity()), Columns.concat(before, after));
    }

    private Rel delete(SqlDelete delete) {
        FromBinder.Bound old = matching(delete.getAlias(), delete.getCondition());
        return project(old.rel(), columns(old));
    }

    private FromBinder.Bound matching(@Nullable SqlIdentifier alias, @Nullable SqlNode where) {
        FromBinder.Bound all = FromBinder.bind(
                binding,
                alias == null ? name : SqlStdOperatorTable.AS.createCall(name.getParserPosition(), name, alias),
                Scope.EMPTY);
        return where == null
                ? all
                : new FromBinder.Bound(
                        Subqueries.where(binding, Scope.EMPTY.inner(all.names()), all.rel(), where, "WHERE"),
                        all.names(),
                        all.sequence());
    }

    /** A row with some values replaced. */
    private List<Expr> assign(List<Expr> row, List<Integer> targets, List<Expr> values, List<SqlNode> nodes) {
        List<Expr> result = new ArrayList<>(row);
        for (int place = 0; place < values.size(); place++) {
            int target = targets.get(place);
            Expr value = values.get(place);
            result.set(
                    target,
                    PlacedException.placing(
                            nodes.get(place),
                            () -> Coercions.assign(value, table.fields().get(target))));
        }
        return result;
    }

    private List<Integer> places(List<SqlNode> names) {
        return TableBinder.places(names, table.fields());
    }

    private static List<Expr> columns(FromBinder.Bound bound) {
        return bound.names().stream().<Expr>map(Scope.Name::column).toList();
    }

    private Rel project(Rel input, List<Expr> values) {
        List<Ref> outputs = binding.columns().fresh(values);
        return new Rel.Project(input, outputs, values);
    }
}
