package io.riffle.sql.physical;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Home;
import io.riffle.sql.logical.JoinKey;
import io.riffle.sql.schema.Stored;
import java.util.List;

/**
 * A way for a join to read one side in place, from an arrangement that starts with its key.
 *
 * @param keys those of the join's that the arrangement starts with, in that order
 * @param columns the scan's columns that these are
 * @param placedBy the places among them that decide a row's bucket
 */
record Probe(
        Origin origin, Stored arrangement, List<JoinKey> keys, List<Ref> columns, Home home, List<Integer> placedBy) {
    List<Direction> order() {
        return arrangement.directions(keys.size());
    }

    /** Whether equal keys of the two lie in one task, and come in one order. */
    boolean meets(Probe other) {
        return keys.equals(other.keys)
                && order().equals(other.order())
                && home.slots().equals(other.home.slots())
                && (home.slots().size() == 1 || (home.equals(other.home) && placedBy.equals(other.placedBy)));
    }
}
