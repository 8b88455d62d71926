package io.riffle.core.window;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.plan.Frame;
import io.riffle.core.plan.Node;
import java.util.List;
import java.util.stream.Stream;

/** How far the frames of a window's functions extend from a row, apart from what carries on from the row before. */
public final class Reach {
    private final Node.Window node;
    private final List<Frame.Edge> byValue;
    private final long rowsBack;
    private final long rowsAhead;

    public Reach(Node.Window node) {
        List<Frame.Edge> edges = node.calls().stream()
                .flatMap(call -> Stream.of(call.frame().start(), call.frame().end()))
                .distinct()
                .toList();
        List<Long> offsets = edges.stream()
                .filter(edge -> edge.unit() == Frame.Unit.ROWS)
                .map(Frame.Edge::amount)
                .toList();
        this.node = node;
        this.byValue = edges.stream()
                .filter(edge -> edge.unit() == Frame.Unit.PEERS || edge.unit() == Frame.Unit.VALUE)
                .toList();
        this.rowsBack = -offsets.stream().reduce(0L, Math::min);
        this.rowsAhead = offsets.stream().reduce(0L, Math::max);
    }

    /** Whether any frame of a row extends to an earlier one, given how many rows lie between them. */
    public boolean back(Batch rows, int row, Batch earlier, int earlierRow, long between) {
        return between < rowsBack || byValue(rows, row, earlier, earlierRow, -1);
    }

    /** Whether any frame of a row extends to a later one, given how many rows lie between them. */
    public boolean ahead(Batch rows, int row, Batch later, int laterRow, long between) {
        return between < rowsAhead || byValue(rows, row, later, laterRow, 1);
    }

    private boolean byValue(Batch rows, int row, Batch others, int other, int sign) {
        for (Frame.Edge edge : byValue) {
            if (sign * compareToEdge(node, others, other, edge, rows, row) <= 0) {
                return true;
            }
        }
        return false;
    }

    /** On which side of an edge of a row's frame another row lies, by their sort values. */
    static int compareToEdge(Node.Window node, Batch others, int other, Frame.Edge edge, Batch rows, int row) {
        int order = 0;
        for (int place = 0; order == 0 && place < node.sortWidth(); place++) {
            int column = node.partitionWidth() + place;
            Column atEdge = rows.column(edge.unit() == Frame.Unit.VALUE ? (int) edge.amount() : column);
            order = node.directions().get(place).compare(others.column(column), other, atEdge, row);
        }
        return Integer.signum(order);
    }
}
