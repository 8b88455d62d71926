package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import java.util.List;

/**
 * A relation with its shown columns and their order.
 *
 * @param shown the columns of the result, which may name one column of the relation twice
 * @param order sorts on canonical columns of the relation, which need not be shown
 */
public record Query(Rel rel, List<String> names, List<Expr.Ref> shown, List<Rel.Sort> order) {
    /** The relation with the shown columns and those of the order, and no others. */
    public Rel needed() {
        return rel.keep(Columns.used(
                Columns.concat(shown, order.stream().map(Rel.Sort::column).toList())));
    }
}
