package io.riffle.core.window;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Frame;
import io.riffle.core.plan.Node;
import java.util.Arrays;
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
            int first = stretch.first() - (isSeeded ? 1 : 0);
            int[] starts = locate(node, frame.start(), 0, batch, stretch, first);
            int[] ends = locate(node, frame.end(), 1, batch, stretch, first);
            for (int row = stretch.first(); row < stretch.last(); row++, index++) {
                spans.rows[index] = row;
                spans.from[index] = Math.min(isSeeded ? ends[0] : starts[row - first], ends[row - first]);
                spans.to[index] = ends[row - first];
                spans.seeds[index] = isSeeded ? seed : 0;
            }
        }
        return spans;
    }

    /** For each row of a stretch from a first one on, the place of the first row at an edge, or with {@code past} of 1 of the first after it. */
    private static int[] locate(Node.Window node, Frame.Edge edge, int past, Batch batch, Stretch stretch, int first) {
        int[] groups = edge.unit() == Frame.Unit.GROUPS ? groups(node, batch, stretch) : new int[0];
        int start = stretch.start();
        int[] places = new int[stretch.last() - first];
        int place = start;
        for (int row = first; row < stretch.last(); row++) {
            switch (edge.unit()) {
                case UNBOUNDED -> {}
                case ROWS -> place = (int) Math.max(start, Math.min(stretch.end(), row + edge.amount() + past));
                case GROUPS -> {
                    while (place < stretch.end()
                            && groups[place - start] - groups[row - start] - edge.amount() < past) {
                        place++;
                    }
                }
                case PEERS, VALUE -> {
                    while (place < stretch.end() && Reach.compareToEdge(node, batch, place, edge, batch, row) < past) {
                        place++;
                    }
                }
            }
            places[row - first] = place;
        }
        Frame.Edge limit = edge.limit();
        if (limit != null) {
            int[] limits = locate(node, limit, past, batch, stretch, first);
            Arrays.setAll(
                    places, row -> past == 0 ? Math.max(places[row], limits[row]) : Math.min(places[row], limits[row]));
        }
        return places;
    }

    /** The number of each row's group of peers within its stretch. */
    private static int[] groups(Node.Window node, Batch batch, Stretch stretch) {
        int[] groups = new int[stretch.end() - stretch.start()];
        for (int place = 1; place < groups.length; place++) {
            int row = stretch.start() + place;
            groups[place] = groups[place - 1] + (Reach.arePeers(node, batch, row - 1, batch, row) ? 0 : 1);
        }
        return groups;
    }

    int size() {
        return rows.length;
    }
}
