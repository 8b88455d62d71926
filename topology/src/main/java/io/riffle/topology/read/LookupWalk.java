package io.riffle.topology.read;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Node;
import io.riffle.state.RunSet;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Goes through the stored rows that lie within the keys and edges of a {@link Node.Lookup}. */
public final class LookupWalk {

    /** One end of a range of rows. */
    public record Bound(Batch key, boolean inclusive) {}

    private final RowOrder order;
    private final Batch keys;
    private final boolean isWhole;
    private final Node.Lookup.@Nullable Edge least;
    private final Node.Lookup.@Nullable Edge greatest;

    public LookupWalk(Node.Lookup node, Node.View view) {
        List<List<Expr.Literal>> values = isNull(node.least()) || isNull(node.greatest()) ? List.of() : node.keys();
        this.order = new RowOrder(view.order());
        this.keys = values.isEmpty()
                ? Batch.EMPTY
                : values.size() == 1
                        ? row(values.get(0))
                        : order.consolidate(Batch.concat(
                                values.stream().map(LookupWalk::row).toList()));
        this.isWhole = keys.columns().size() == node.key().size();
        this.least = isWhole ? node.least() : null;
        this.greatest = isWhole ? node.greatest() : null;
    }

    private static boolean isNull(Node.Lookup.@Nullable Edge edge) {
        return edge != null && edge.value().text() == null;
    }

    private static Batch row(List<Expr.Literal> values) {
        List<Column> columns = new ArrayList<>(values.size());
        values.forEach(value -> columns.add(value.column()));
        return Batch.inserts(columns, 1);
    }

    /** In the arrangement's order. */
    public Batch keys() {
        return keys;
    }

    /** Whether its keys have all columns that the look-up names. Else they would have been too many, and it finds more rows. */
    public boolean isWhole() {
        return isWhole;
    }

    /** Some rows beyond one, in the order in which they are stored also if it goes backwards. */
    public Slice next(RunSet runs, @Nullable Batch after, int maxRows, boolean backwards) {
        if (least == null && greatest == null && !backwards && !keys.isEmpty()) {
            return Lease.slice(runs, keys, after, maxRows);
        }
        int first = after != null
                ? order.lowerBound(keys, 0, after.prefix(keys.columns().size()), 0)
                : backwards ? keys.size() - 1 : 0;
        for (int place = first; place >= 0 && place < keys.size(); place += backwards ? -1 : 1) {
            Batch key = keys.row(place);
            Bound near = place == first && after != null ? new Bound(after, false) : bound(key, backwards);
            Bound far = bound(key, !backwards);
            Slice slice = runs.walk(near.key(), near.inclusive(), backwards);
            Batch rows = within(slice.rows(), far, backwards);
            Batch end = slice.resumeAfter();
            if (end != null && !within(end, far, backwards).isEmpty()) {
                return new Slice(rows, end);
            }
            if (!rows.isEmpty()) {
                return new Slice(rows, rows.row(backwards ? 0 : rows.size() - 1));
            }
        }
        return new Slice(Batch.EMPTY, null);
    }

    /** Where the rows of a key begin or end, in the order in which they are stored. No comparison lets a null through. */
    public Bound bound(Batch key, boolean isEnd) {
        Direction direction = order.direction(key.columns().size());
        boolean isGreatest = isEnd != direction.descending();
        Node.Lookup.Edge edge = isGreatest ? greatest : least;
        Node.Lookup.Edge opposite = isGreatest ? least : greatest;
        if (edge == null && opposite != null && direction.nullsFirst() != isEnd) {
            edge = new Node.Lookup.Edge(
                    opposite.column(), new Expr.Literal(null, opposite.value().type()), false);
        }
        if (edge == null) {
            return new Bound(key, true);
        }
        List<Column> longer = new ArrayList<>(key.columns());
        longer.add(edge.value().column());
        return new Bound(key.withColumns(longer), edge.inclusive());
    }

    /** Those of some sorted rows that a walk meets before a bound. */
    public Batch within(Batch rows, Bound far, boolean backwards) {
        int cut = far.inclusive() == backwards
                ? order.lowerBound(rows, 0, far.key(), 0)
                : order.upperBound(rows, 0, far.key(), 0);
        return backwards ? rows.slice(cut, rows.size()) : rows.slice(0, cut);
    }
}
