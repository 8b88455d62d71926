package io.riffle.sql.physical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.sql.logical.Columns;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A node of the plan, with what is known of its rows.
 *
 * @param key columns that tell the rows apart as they are stored, if any are known
 */
record Flow(int node, List<Ref> columns, List<Spread> spreads, Optional<List<Ref>> key, boolean insertOnly) {
    /** Whether rows that agree on these columns are in one bucket. */
    boolean gathers(List<Ref> group) {
        Set<Integer> ids = Columns.ids(group);
        return spreads.stream().anyMatch(spread -> ids.containsAll(Columns.ids(spread.columns())));
    }

    /** The spreads that rest on these columns alone. */
    List<Spread> spreadsWithin(List<Ref> kept) {
        Set<Integer> ids = Columns.ids(kept);
        return spreads.stream()
                .filter(spread -> ids.containsAll(Columns.ids(spread.columns())))
                .toList();
    }

    /** An expression with its columns named by their place in this node. */
    Expr locate(Expr expr) {
        return expr.substitute(ref -> new Ref(place(ref), ref.type()));
    }

    int place(Ref column) {
        int place = Columns.place(columns, column.column());
        if (place < 0) {
            throw new IllegalStateException("column " + column + " is not among " + columns);
        }
        return place;
    }

    Flow at(int newNode) {
        return new Flow(newNode, columns, spreads, key, insertOnly);
    }

    Flow withKey(List<Ref> newKey) {
        return new Flow(node, columns, spreads, Optional.of(newKey), insertOnly);
    }
}
