package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.type.Field;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlSelect;
import org.jspecify.annotations.Nullable;

/** Binds what is computed for each row alone, with no plan: RETURNING, and the query of a subscription. */
public final class ExcerptBinder {

    private ExcerptBinder() {}

    /** The view that a subscription follows, and what it wants of that one's shown columns. */
    public static Map.Entry<Relation, Excerpt> ofSubscription(Binding binding, SqlNode query) {
        SqlNode from = query instanceof SqlSelect select ? select.getFrom() : null;
        List<SqlNode> item =
                from == null ? List.of() : from.getKind() == SqlKind.AS ? Syntax.operands(from) : List.of(from, from);
        if (!(query instanceof SqlSelect select)
                || item.size() != 2
                || !(item.get(0) instanceof SqlIdentifier name)
                || !((SqlNodeList) select.getOperandList().get(0)).isEmpty()
                || Stream.of(select.getGroup(), select.getHaving(), select.getQualify())
                        .anyMatch(Objects::nonNull)) {
            throw PlacedException.at(
                    query,
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "SUBSCRIBE takes some rows and columns of one materialized view; create one for anything more");
        }
        Relation view = binding.relation(name);
        if (!view.isMaterializedView()) {
            throw PlacedException.at(
                    name, SqlState.WRONG_OBJECT_TYPE, "\"%s\" is not a materialized view", view.name());
        }
        binding.begin(query);
        List<String> alias = ((SqlIdentifier) item.get(1)).names;
        List<Scope.Name> names = names(
                alias.get(alias.size() - 1), requireNonNull(view.plan()).view().fields(), 0);
        Excerpt excerpt = bind(binding, names, select.getSelectList(), select.getWhere(), "SUBSCRIBE");
        if (binding.readsTime()) {
            throw PlacedException.at(
                    query, SqlState.FEATURE_NOT_SUPPORTED, "SUBSCRIBE cannot read the time; a view can");
        }
        return Map.entry(view, excerpt);
    }

    /** Columns that are known by their places, from some place on. */
    static List<Scope.Name> names(String table, List<Field> fields, int first) {
        return IntStream.range(0, fields.size())
                .mapToObj(place -> new Scope.Name(
                        table,
                        fields.get(place).name(),
                        new Expr.Ref(first + place, fields.get(place).type()),
                        false,
                        List.of()))
                .toList();
    }

    static Excerpt bind(
            Binding binding, List<Scope.Name> columns, List<SqlNode> items, @Nullable SqlNode where, String clause) {
        Scope scope = Scope.EMPTY.inner(columns);
        ExprBinder binder = new ExprBinder(binding, scope, clause);
        List<String> names = new ArrayList<>();
        List<Expr> values = new ArrayList<>();
        for (SqlNode item : items) {
            if (item instanceof SqlIdentifier star && star.isStar()) {
                scope.expand(star).forEach(column -> {
                    names.add(column.name());
                    values.add(column.column());
                });
            } else {
                names.add(ColumnNames.of(item));
                values.add(Coercions.typed(binder.withoutSubqueries(
                        item.getKind() == SqlKind.AS ? Syntax.operands(item).get(0) : item)));
            }
        }
        return new Excerpt(
                names,
                values,
                where == null
                        ? Expr.TRUE
                        : PlacedException.placing(
                                where, () -> Coercions.condition(binder.withoutSubqueries(where), "WHERE")));
    }
}
