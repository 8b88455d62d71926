package io.riffle.sql.bind;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * UNION ALL gives its parts one after the other, each in its own order. So it is sorted by the number of the part, and
 * then by columns that the parts share as far as their types allow.
 */
final class UnionAll {
    private UnionAll() {}

    /** A part with its number, as the first thing that it is sorted by. */
    static Query numbered(Query part, long number, Columns columns) {
        List<Ref> added = List.of(columns.fresh(Type.INTEGER));
        return new Query(
                part.rel().extend(added, List.of(Expr.Literal.of(number, Type.INTEGER))),
                part.names(),
                part.shown(),
                List.of(),
                part.sequence().sortedBy(Sequence.ascending(added)));
    }

    /** Takes sides that are numbered parts or unions of such, and the values that each shows. */
    static Query of(List<Query> sides, List<List<Expr>> values, Columns columns) {
        List<Rel.Sort> sorts = new ArrayList<>();
        List<Map<Rel.Sort, Expr>> filled = new ArrayList<>();
        for (Query side : sides) {
            filled.add(place(side.sequence().sorts(), sorts, columns));
        }
        List<Rel> inputs = new ArrayList<>();
        for (int side = 0; side < sides.size(); side++) {
            List<Expr> row = new ArrayList<>(values.get(side));
            for (Rel.Sort sort : sorts) {
                row.add(filled.get(side)
                        .getOrDefault(sort, new Expr.Literal(null, sort.column().type())));
            }
            inputs.add(new Rel.Project(sides.get(side).rel(), columns.fresh(row), row));
        }
        List<Ref> shown = columns.fresh(values.get(0));
        Sequence sequence = new Sequence(sorts, Optional.empty());
        return new Query(
                new Rel.Union(Columns.concat(shown, sequence.sorted()), inputs),
                sides.get(0).names(),
                shown,
                List.of(),
                sequence);
    }

    /** Finds a side's sorts, in their order, among the union's, to which it adds those that are missing. */
    private static Map<Rel.Sort, Expr> place(List<Rel.Sort> own, List<Rel.Sort> shared, Columns columns) {
        Map<Rel.Sort, Expr> filled = new HashMap<>();
        int place = 0;
        for (Rel.Sort sort : own) {
            while (place < shared.size() && !isAlike(shared.get(place), sort)) {
                place++;
            }
            if (place == shared.size()) {
                shared.add(new Rel.Sort(columns.fresh(sort.column().type()), sort.direction()));
            }
            filled.put(shared.get(place++), sort.column());
        }
        return filled;
    }

    private static boolean isAlike(Rel.Sort one, Rel.Sort other) {
        return one.direction() == other.direction()
                && one.column().type().equals(other.column().type());
    }
}
