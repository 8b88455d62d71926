package io.riffle.sql.bind;

import io.riffle.core.batch.Direction;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.plan.Node.TopK.Bounds;
import io.riffle.core.plan.Node.TopK.Rank;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlOrderBy;
import org.jspecify.annotations.Nullable;

/** The ORDER BY, OFFSET and LIMIT of a query. */
record Ordering(List<Ordering.Item> items, Bounds bounds) {
    static final Ordering NONE = new Ordering(List.of(), Rel.Top.UNBOUNDED);

    /** What to sort by, and how. */
    record Item(SqlNode node, Direction direction) {
        static Item of(SqlNode written) {
            boolean placesNulls = written.getKind() == SqlKind.NULLS_FIRST || written.getKind() == SqlKind.NULLS_LAST;
            SqlNode directed = placesNulls ? Syntax.operands(written).get(0) : written;
            boolean nullsFirst = written.getKind() == SqlKind.NULLS_FIRST || written.getKind() == SqlKind.DESCENDING;
            return directed.getKind() == SqlKind.DESCENDING
                    ? new Item(
                            Syntax.operands(directed).get(0),
                            nullsFirst ? Direction.DESC_NULLS_FIRST : Direction.DESC_NULLS_LAST)
                    : new Item(directed, nullsFirst ? Direction.ASC_NULLS_FIRST : Direction.ASC_NULLS_LAST);
        }
    }

    static Ordering of(Binding binding, SqlOrderBy clause) {
        SqlNode fetch = clause.fetch;
        boolean withTies = fetch != null && Syntax.formName(fetch).equals("with ties");
        if (fetch != null && withTies) {
            if (clause.orderList.isEmpty() || clause.offset != null) {
                throw PlacedException.unsupported(fetch, "WITH TIES without ORDER BY, or with OFFSET,");
            }
            fetch = Syntax.operands(fetch).get(0);
        }
        long offset = count(binding, clause.offset, "OFFSET", SqlState.INVALID_ROW_COUNT_IN_OFFSET)
                .orElse(0L);
        long limit = count(binding, fetch, "LIMIT", SqlState.INVALID_ROW_COUNT_IN_LIMIT)
                .orElse(Long.MAX_VALUE);
        long last = limit > Long.MAX_VALUE - offset ? Long.MAX_VALUE : offset + limit;
        return new Ordering(
                clause.orderList.stream().map(Item::of).toList(),
                new Bounds(withTies ? Rank.RANK : Rank.ROW_NUMBER, offset, last));
    }

    private static Optional<Long> count(Binding binding, @Nullable SqlNode node, String clause, SqlState negative) {
        if (node == null) {
            return Optional.empty();
        }
        Expr bound = new ExprBinder(binding, Scope.EMPTY, clause).bind(node);
        Expr assigned = PlacedException.placing(node, () -> Coercions.assign(bound, new Field(clause, Type.BIGINT)));
        if (binding.parameters().pinned().addAll(Placeholders.in(assigned).toList())) {
            return Optional.of(1L);
        }
        if (!(assigned instanceof Expr.Literal literal)) {
            throw PlacedException.unsupported(node, "a " + clause + " that is not a constant");
        }
        Optional<Long> count = Optional.ofNullable((Long) literal.value());
        if (count.orElse(0L) < 0) {
            throw PlacedException.at(node, negative, "%s must not be negative", clause);
        }
        return count;
    }

    /** The place in the select list that an ordinal or a bare name means. */
    static OptionalInt place(SqlNode node, List<String> names, List<?> values) {
        if (Syntax.isLiteral(node, "number") && Types.number(Syntax.text(node)).value() instanceof Long ordinal) {
            if (ordinal < 1 || ordinal > names.size()) {
                throw PlacedException.at(
                        node, SqlState.INVALID_COLUMN_REFERENCE, "position %s is not in select list", ordinal);
            }
            return OptionalInt.of(ordinal.intValue() - 1);
        }
        if (Syntax.isLiteral(node, "number") || Syntax.isLiteral(node, "string")) {
            throw PlacedException.at(
                    node, SqlState.SYNTAX_ERROR, "a constant here must be a position in the select list");
        }
        if (!(node instanceof SqlIdentifier identifier) || !identifier.isSimple()) {
            return OptionalInt.empty();
        }
        int[] places = IntStream.range(0, names.size())
                .filter(place -> names.get(place).equals(identifier.getSimple()))
                .toArray();
        if (Arrays.stream(places).mapToObj(values::get).distinct().count() > 1) {
            throw PlacedException.at(node, SqlState.AMBIGUOUS_COLUMN, "\"%s\" is ambiguous", identifier);
        }
        return Arrays.stream(places).findFirst();
    }

    List<Direction> directions() {
        return items.stream().map(Item::direction).toList();
    }

    /** Cuts a query's rows as they follow each other. WITH TIES, it is the ORDER BY alone that says which tie. */
    Query limit(Query query, long groupSize) {
        if (bounds.equals(Rel.Top.UNBOUNDED)) {
            return query;
        }
        List<Rel.Sort> order =
                bounds.rank() == Rank.ROW_NUMBER ? query.sequence().sorts() : query.order();
        return query.on(new Rel.Top(query.rel(), List.of(), order, bounds, List.of(), groupSize));
    }

    /** Orders and limits a query that is not a plain select, by its output columns. */
    Query applyTo(Query query, Columns columns) {
        if (equals(NONE)) {
            return query;
        }
        Computed computed = new Computed(columns, query.rel());
        query.shown().forEach(computed::column);
        List<Rel.Sort> order = new ArrayList<>(items.isEmpty() ? query.order() : List.of());

        for (Item item : items) {
            int place = place(item.node(), query.names(), query.shown())
                    .orElseThrow(() -> PlacedException.at(
                            item.node(),
                            SqlState.UNDEFINED_COLUMN,
                            "ORDER BY here takes only the names or positions of result columns"));
            Ref column = query.shown().get(place);
            order.add(new Rel.Sort(computed.column(column.canonical()), item.direction()));
        }
        query.sequence().columns().forEach(computed::column);
        return limit(
                new Query(
                        computed.rel(),
                        query.names(),
                        query.shown(),
                        order,
                        query.sequence().sortedBy(order)),
                0);
    }
}
