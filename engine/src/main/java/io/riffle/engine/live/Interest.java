package io.riffle.engine.live;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.type.SessionZone;
import io.riffle.sql.schema.Access;
import java.time.ZoneId;

/**
 * What a subscriber wants of a view.
 *
 * @param excerpt of the view's shown columns
 *
 */
public record Interest(Excerpt excerpt, HostFunctions functions, ZoneId zone, Access access) {

    boolean seesErrors() {
        return !access.isLimited();
    }

    /** Takes whether the rows are diffs, of which some may cancel once they have lost columns. */
    Batch pick(Batch rows, boolean areChanges) {
        Batch picked = SessionZone.during(zone, () -> excerpt.apply(rows, functions));
        boolean losesColumns = excerpt.values().stream()
                        .filter(Expr.Ref.class::isInstance)
                        .distinct()
                        .count()
                < rows.columns().size();
        return areChanges && losesColumns && picked.size() > 1 ? RowOrder.ASCENDING.consolidate(picked) : picked;
    }
}
