package io.riffle.sql.physical;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Comparison;
import io.riffle.core.plan.Node;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.schema.Stored;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** How much of one arrangement a one-off query must read. */
record Narrowing(Stored arrangement, Node.Lookup lookup) {

    /** Takes the top-k that the origin's rows go to, if they do. */
    static Narrowing of(Stored arrangement, Origin origin, Optional<Rel.Top> top) {
        Node.Lookup all = Comparison.lookup(
                Comparison.among(origin.conditions()),
                arrangement.view().keyWidth(),
                (place, column) -> holds(arrangement, place, origin.labelOf(column)));
        return new Narrowing(
                arrangement,
                all.reading(
                        0,
                        List.of(),
                        top.flatMap(found -> limit(arrangement, all.key().size(), origin, found))
                                .orElse(null)));
    }

    /** Whether a place in the key has the values of a column. */
    private static boolean holds(Stored arrangement, int place, String label) {
        return arrangement.keyLabel(place).equals(label)
                || (!arrangement.relation().isIndex()
                        && arrangement.view().label(place).equals(label));
    }

    private static Optional<Node.Lookup.Limit> limit(Stored arrangement, int fixed, Origin origin, Rel.Top top) {
        List<Rel.Sort> order = new ArrayList<>(top.order());
        if (top.bounds().rank() == Node.TopK.Rank.ROW_NUMBER) {
            order.addAll(Sequence.ascending(top.input().columns().stream()
                    .takeWhile(column -> !column.type().hasEqualForms())
                    .toList()));
        }
        List<Direction> directions = arrangement.directions(arrangement.view().keyWidth());
        Boolean backwards = null;
        int width = fixed;
        for (Rel.Sort sort : order) {
            Optional<String> label =
                    Comparison.columnIn(origin.output().inline(sort.column())).map(origin::labelOf);
            if (label.isPresent()
                    && IntStream.range(0, width).anyMatch(place -> holds(arrangement, place, label.get()))) {
                continue;
            }
            if (label.isEmpty() || width == directions.size() || !holds(arrangement, width, label.get())) {
                break;
            }
            boolean isReversed = sort.direction() != directions.get(width);
            if ((isReversed && sort.direction() != directions.get(width).reversed())
                    || (backwards != null && backwards != isReversed)) {
                break;
            }
            backwards = isReversed;
            width++;
        }
        Expr condition = Expr.and(origin.conditions())
                .substitute(ref -> new Ref(Columns.place(origin.scan().columns(), ref.column()), ref.type()));
        return backwards == null
                        || HostFunctions.areCalledIn(condition)
                        || top.bounds().rank() == Node.TopK.Rank.DENSE_RANK
                ? Optional.empty()
                : Optional.of(new Node.Lookup.Limit(Math.max(1, top.bounds().last()), condition, width, backwards));
    }

    int worth() {
        return lookup.worth(arrangement.view());
    }
}
