package io.riffle.sql.bind;

import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Excerpt;
import io.riffle.sql.schema.Relation;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An INSERT, UPDATE or DELETE of one of Riffle's own tables, as far as it is no query. That gives: for an INSERT, each row's number and
 * its given values; for an UPDATE, the old row and the new; for a DELETE, the old row. What RETURNING reads of other relations follows.
 *
 * @param row for an INSERT, the table's columns from its given values
 * @param returning over the table's columns, and then those of other relations
 */
public record Change(
        Verb verb, Relation table, List<Expr> row, @Nullable Conflict conflict, Excerpt returning) {

    /** The kinds of change. */
    public enum Verb {
        INSERT,
        UPDATE,
        DELETE
    }

    /**
     * What becomes of a row whose key is there already. Both read the row that stands, and then the new one.
     *
     * @param row none for DO NOTHING
     */
    public record Conflict(List<Expr> row, Expr condition) {}

    public Change map(UnaryOperator<Expr> change) {
        return new Change(
                verb,
                table,
                row.stream().map(change).toList(),
                conflict == null
                        ? null
                        : new Conflict(
                                conflict.row().stream().map(change).toList(), change.apply(conflict.condition())),
                returning.map(change));
    }
}
