package io.riffle.sql.physical;

import io.riffle.core.expr.Expr.Ref;
import java.util.List;

/**
 * A fact about where rows lie: those that agree on these columns are in one bucket.
 *
 * @param scheme names the function from the columns to the bucket. Two spreads agree only if their schemes do.
 */
record Spread(String scheme, List<Ref> columns) {
    static final String RIFFLE_HASH = "";
    /** All rows are in bucket 0, which is where Riffle's hash of no columns points. */
    static final Spread SINGLE = new Spread(RIFFLE_HASH, List.of());
}
