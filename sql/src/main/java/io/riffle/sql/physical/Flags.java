package io.riffle.sql.physical;

import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Node;
import io.riffle.sql.logical.TimeCondition;
import java.util.HashMap;
import java.util.Map;

/** Gives rows a column for each comparison with the time that some expressions make, which changes when that comparison does. */
final class Flags {
    private record Comparand(Expr value, Expr bound, boolean inclusive) {}

    private final PlanBuilder plan;
    private final Map<Comparand, Expr> flags = new HashMap<>();
    private Flow rows;

    Flags(PlanBuilder plan, Flow rows) {
        this.plan = plan;
        this.rows = rows;
    }

    /** The rows with the flags so far. */
    Flow rows() {
        return rows;
    }

    /** The expression on flags in the place of the time. */
    Expr replace(Expr expr) {
        return TimeCondition.withFlags(
                expr,
                condition -> flags.computeIfAbsent(
                        new Comparand(condition.value(), condition.bound(), condition.inclusive()), added -> {
                            rows = plan.timer(rows, condition, Node.Timer.Effect.FLAG);
                            return rows.columns().get(rows.columns().size() - 1);
                        }));
    }
}
