package io.riffle.sql.bind;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gives expressions over a relation columns of their own. Equal expressions share one, and a column is its own. */
final class Computed {
    private final Columns ids;
    private final Rel input;
    private final Set<Integer> inputIds;
    private final Map<Expr, Ref> columns = new LinkedHashMap<>();

    Computed(Columns ids, Rel input) {
        this.ids = ids;
        this.input = input;
        this.inputIds = Columns.ids(input.columns());
    }

    Ref column(Expr expr) {
        return columns.computeIfAbsent(
                expr,
                added -> added instanceof Ref ref && inputIds.contains(ref.column()) ? ref : ids.fresh(added.type()));
    }

    /** The columns that were asked for, in that order. */
    Rel rel() {
        return new Rel.Project(input, List.copyOf(columns.values()), List.copyOf(columns.keySet()));
    }
}
