package io.riffle.sql.physical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Table;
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
}
