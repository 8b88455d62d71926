package io.riffle.core.window;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Frame;
import io.riffle.core.plan.Node;
import java.util.List;

/**
 * One frame of each row that is to be computed. Row {@code i} sees the rows from {@code from[i]} to before {@code to[i]},
 * on top of the state {@code seeds[i]}. Neither bound ever moves back within a stretch.
 */
record Spans(int[] rows, int[] from, int[] to, int[] seeds) {
    /** Seed 0 is the state of no rows. Each stretch that has a previous row has the next seed, which is that row's state. */
    static Spans of(Node.Window node, Frame frame, Batch batch, List<Stretch> stretches) {
        int size = stretches.stream()
                .mapToInt(stretch -> stretch.last() - stretch.first())
                .sum();
        Spans spans = new Spans(new int[size], new int[size], new int[size], new int[size]);
        int seed = 0;
        int index = 0;
        for (Stretch stretch : stretches) {
            boolean isSeeded = frame.carries() && stretch.hasPrevious();
            seed += stretch.hasPrevious() ? 1 : 0;
            int from = isSeeded
                    ? locate(node, frame.end(), 1, batch, stretch, stretch.first() - 1, stretch.start())
                    : stretch.start();
            int to = from;
            for (int row = stretch.first(); row < stretch.last(); row++, index++) {
                from = locate(node, frame.start(), 0, batch, stretch, row, from);
                to = locate(node, frame.end(), 1, batch, stretch, row, to);
                spans.rows[index] = row;
                spans.from[index] = Math.min(from, to);
                spans.to[index] = to;
                spans.seeds[index] = isSeeded ? seed : 0;
            }
        }
        return spans;
    }

    /** The place of the first row at an edge, or with {@code past} of 1 of the first after it, from an earlier place on. */
    private static int locate(
            Node.Window node, Frame.Edge edge, int past, Batch batch, Stretch stretch, int row, int earlier) {
        if (edge.unit() == Frame.Unit.ROWS) {
            return (int) Math.max(stretch.start(), Math.min(stretch.end(), row + edge.amount() + past));
        }
        int place = earlier;
        while (edge.unit() != Frame.Unit.UNBOUNDED
                && place < stretch.end()
                && Reach.compareToEdge(node, batch, place, edge, batch, row) < past) {
            place++;
        }
        return place;
    }

    int size() {
        return rows.length;
    }
}
