package io.riffle.core.window;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.plan.Frame;
import io.riffle.core.plan.Node;
import java.util.List;
import java.util.stream.Stream;

/** How far the frames of a window's functions extend from a row, apart from what carries on from the row before. */
public final class Reach {
    private static final Frame.Edge PEERS = new Frame.Edge(Frame.Unit.PEERS, 0);

    /** @param groups 0 for peers, 1 for rows of neighbouring groups of peers, and so on */
    public record Distance(long rowsBetween, long groups) {}

    /** The rows that a walk away from some row has passed. */
    public final class Gap {
        private long rows;
        private long groups;
        private Batch last;
        private int lastRow;

        private Gap(Batch origin, int row) {
            this.last = origin;
            this.lastRow = row;
        }

        public void pass(Batch batch, int row) {
            rows++;
            groups = to(batch, row).groups();
            last = batch;
            lastRow = row;
        }

        /** How far the next row of the walk is from where that began. */
        public Distance to(Batch batch, int row) {
            return new Distance(rows, groups + (countsGroups && !arePeers(node, last, lastRow, batch, row) ? 1 : 0));
        }

        public void write(ByteWriter out) {
            out.writeLong(rows);
            if (countsGroups) {
                out.writeLong(groups);
            }
        }

        /** Goes on from a gap that was written when this one's origin had just been passed. */
        public void read(ByteReader in) {
            rows = in.readLong();
            groups = countsGroups ? in.readLong() : 0;
        }
    }

    private final Node.Window node;
    private final List<Frame.Edge> byValue;
    private final boolean countsGroups;
    private final long rowsBack;
    private final long rowsAhead;
    private final long groupsBack;
    private final long groupsAhead;

    public Reach(Node.Window node) {
        List<Frame.Edge> edges = node.calls().stream()
                .flatMap(call -> Stream.of(call.frame().start(), call.frame().end()))
                .flatMap(edge -> Stream.concat(Stream.of(edge), Stream.ofNullable(edge.limit())))
                .distinct()
                .toList();
        this.node = node;
        this.byValue = edges.stream()
                .filter(edge -> edge.unit() == Frame.Unit.PEERS || edge.unit() == Frame.Unit.VALUE)
                .toList();
        this.countsGroups = edges.stream().anyMatch(edge -> edge.unit() == Frame.Unit.GROUPS);
        this.rowsBack = farthest(edges, Frame.Unit.ROWS, -1);
        this.rowsAhead = farthest(edges, Frame.Unit.ROWS, 1);
        this.groupsBack = farthest(edges, Frame.Unit.GROUPS, -1);
        this.groupsAhead = farthest(edges, Frame.Unit.GROUPS, 1);
    }

    private static long farthest(List<Frame.Edge> edges, Frame.Unit unit, int sign) {
        return edges.stream()
                .filter(edge -> edge.unit() == unit)
                .mapToLong(edge -> sign * edge.amount())
                .reduce(0, Math::max);
    }

    /** Begins a walk at a row. */
    public Gap from(Batch rows, int row) {
        return new Gap(rows, row);
    }

    /** Whether any frame of a row extends to an earlier one, given how far apart the two are. */
    public boolean back(Batch rows, int row, Batch earlier, int earlierRow, Distance apart) {
        return apart.rowsBetween() < rowsBack
                || (countsGroups && apart.groups() <= groupsBack)
                || byValue(rows, row, earlier, earlierRow, -1);
    }

    /** The same for a later one. */
    public boolean ahead(Batch rows, int row, Batch later, int laterRow, Distance apart) {
        return apart.rowsBetween() < rowsAhead
                || (countsGroups && apart.groups() <= groupsAhead)
                || byValue(rows, row, later, laterRow, 1);
    }

    private boolean byValue(Batch rows, int row, Batch others, int other, int sign) {
        for (Frame.Edge edge : byValue) {
            if (sign * compareToEdge(node, others, other, edge, rows, row) <= 0) {
                return true;
            }
        }
        return false;
    }

    static boolean arePeers(Node.Window node, Batch others, int other, Batch rows, int row) {
        return compareToEdge(node, others, other, PEERS, rows, row) == 0;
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
