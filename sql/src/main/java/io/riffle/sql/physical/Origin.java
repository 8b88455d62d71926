package io.riffle.sql.physical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Failures;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.TimeCondition;
import java.util.List;
import java.util.Optional;

/**
 * A relation that only picks rows of a stored one, and computes columns of those.
 *
 * @param conditions on the scan's columns
 * @param output the relation as a projection of those
 */
record Origin(Rel.Scan scan, List<Expr> conditions, Rel.Project output) {
    static Optional<Origin> of(Rel rel) {
        if (rel instanceof Rel.Project project) {
            return of(project.input())
                    .map(below -> new Origin(
                            below.scan,
                            below.conditions,
                            new Rel.Project(
                                    below.scan,
                                    project.columns(),
                                    project.values().stream()
                                            .map(below.output::inline)
                                            .toList())));
        }
        Rel read = rel instanceof Rel.Filter filter ? filter.input() : rel;
        return read instanceof Rel.Scan scan && scan.table().envelope() == Table.Envelope.STORED
                ? Optional.of(new Origin(
                        scan,
                        rel.expressions().stream()
                                .flatMap(condition -> condition.conjuncts().stream())
                                .toList(),
                        new Rel.Project(scan, scan.columns(), List.copyOf(scan.columns()))))
                : Optional.empty();
    }

    /** Whether its conditions and columns can be left until after a join, with no change in its errors or in what a timer bounds. */
    static boolean canWait(Rel rel) {
        return !Failures.isPossibleIn(rel)
                && of(rel).filter(origin -> origin.conditions.stream().noneMatch(TimeCondition::readsTime))
                        .isPresent();
    }

    String labelOf(Ref column) {
        return scan.table()
                .fields()
                .get(scan.places().get(Columns.place(scan.columns(), column.column())))
                .name();
    }

    Optional<Ref> columnOf(String label) {
        return scan.columns().stream()
                .filter(column -> labelOf(column).equals(label))
                .findFirst();
    }

    List<String> labels() {
        return scan.columns().stream().map(this::labelOf).toList();
    }

    /** The column whose values an expression on the scan has, if perhaps in their canonical form or in a wider type. */
    static Optional<Ref> columnIn(Expr expr) {
        Expr bare = withoutCasts(expr);
        return isCanonical(bare)
                ? columnIn(((Expr.Call) bare).arguments().get(0))
                : bare instanceof Ref column ? Optional.of(column) : Optional.empty();
    }

    /** The same, if the expression is stored just as a key of that column is. */
    static Optional<Ref> keyIn(Expr expr) {
        return columnIn(expr).filter(column -> column.type().hasEqualForms() == isCanonical(withoutCasts(expr)));
    }

    private static boolean isCanonical(Expr expr) {
        return expr instanceof Expr.Call call && call.function().equals(Forms.CANONICAL);
    }

    private static Expr withoutCasts(Expr expr) {
        if (expr instanceof Expr.Call call
                && call.function().equals(Forms.CAST)
                && call.type().precision() == Type.ANY) {
            Kind from = call.arguments().get(0).type().kind();
            Kind to = call.type().kind();
            if (from == to || (from.isInteger() && to.isInteger() && from.widensTo(to))) {
                return withoutCasts(call.arguments().get(0));
            }
        }
        return expr;
    }
}
