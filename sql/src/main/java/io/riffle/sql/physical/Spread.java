package io.riffle.sql.physical;

import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Home;
import java.util.List;

/** A fact about where rows lie: those that agree on these columns are in one bucket. Two spreads agree only if their homes do. */
record Spread(Home home, List<Ref> columns) {
    /** Riffle's hash over all buckets of the plan that is being made. */
    static final Home OWN = Home.of(List.of());

    /** All rows are in bucket 0, which is where Riffle's hash of no columns points. */
    static final Spread SINGLE = new Spread(OWN, List.of());
}
