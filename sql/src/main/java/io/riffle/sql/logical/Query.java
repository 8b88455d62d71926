package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.type.Field;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A relation with its shown columns and their order.
 *
 * @param shown the columns of the result, which may name one column of the relation twice
 * @param order the query's own ORDER BY, on canonical columns of the relation, which need not be shown
 * @param sequence that order, and after it any that the rows had before
 */
public record Query(Rel rel, List<String> names, List<Expr.Ref> shown, List<Rel.Sort> order, Sequence sequence) {
    public Query(Rel rel, List<String> names, List<Expr.Ref> shown, List<Rel.Sort> order) {
        this(rel, names, shown, order, Sequence.NONE.sortedBy(order));
    }

    public List<Field> fields() {
        return IntStream.range(0, names.size())
                .mapToObj(place -> new Field(names.get(place), shown.get(place).type()))
                .toList();
    }

    /** The same query on another relation, which has the columns that it names. */
    public Query on(Rel other) {
        return new Query(other, names, shown, order, sequence);
    }

    /** The relation with the shown columns and those of the sequence, and no others. */
    public Rel needed() {
        return rel.keep(Columns.used(Columns.concat(shown, sequence.columns())));
    }

    /** The rows as a materialized view holds them: as a table does, in no order, unless it has an ORDER BY of its own. */
    public Query materialized() {
        return order.isEmpty() ? new Query(rel, names, shown, order, new Sequence(List.of(), sequence.key())) : this;
    }
}
