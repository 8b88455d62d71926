package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One slice of a pass over several runs. The slice first ends where enough chunks have ended, in the order of all of them. Many
 * runs over one range of keys then each bring a whole chunk, so it is cut again, within those.
 */
final class RunScan {
    /** A slice takes about this many rows of each run that it touches, or the runs would cost more than their rows. */
    private static final int LEAST_ROWS_OF_RUN = 128;

    /** How many rows of a slice are looked at to find where to cut it. */
    private static final int SAMPLES = 512;

    /** Of more runs than this, many rows are likely to cancel, and the slice must be cut within their chunks. */
    private static final int MAX_SWEPT_RUNS = 12;

    /** A run, and its first chunk that has rows still to read. */
    private record Lane(RunSet.Member member, RunStore.Bounds bounds, int start) {
        /** What a chunk counts as, in rows: it may be full by its bytes. */
        long chunkWeight() {
            Run run = member.run();
            Sizes sizes = member.store().sizes();
            long byBytes = run.totals().bytes() * sizes.chunkRows() / sizes.chunkBytes();
            return Math.max(1, Math.min(sizes.chunkRows(), Math.max(run.rows(), byBytes) / run.chunks()));
        }

        int chunksLeft() {
            return member.run().chunks() - start;
        }
    }

    private final RowOrder order;
    private final @Nullable Batch after;
    private final int maxRows;
    private final List<Lane> lanes = new ArrayList<>();

    RunScan(List<RunSet.Member> members, RowOrder order, @Nullable Batch after, int maxRows) {
        this.order = order;
        this.after = after;
        this.maxRows = maxRows;
        for (RunSet.Member member : members) {
            RunStore.Bounds bounds = member.store().bounds(member.run());
            Lane lane = new Lane(member, bounds, after == null ? 0 : order.upperBound(bounds.lasts(), 0, after, 0));
            if (lane.chunksLeft() > 0) {
                lanes.add(lane);
            }
        }
    }

    Slice read() {
        Batch end = endOfChunks();
        List<Batch> pieces = new ArrayList<>();
        int runs = 0;
        for (Lane lane : lanes) {
            int before = pieces.size();
            read(lane, end, pieces);
            runs += pieces.size() > before ? 1 : 0;
        }
        Batch earlier = endWithin(pieces, Math.max(maxRows, (long) runs * LEAST_ROWS_OF_RUN));
        if (earlier != null) {
            pieces.replaceAll(piece -> order.between(piece, null, earlier));
        }
        Batch rows = Batch.concat(pieces);
        return new Slice(runs > 1 ? order.consolidate(rows) : rows, earlier == null ? end : earlier);
    }

    /** See {@link RunSet#sweep}. Only a chunk that the slice begins or ends in needs all its columns, to be cut. */
    Slice sweep(IntPredicate wanted) {
        if (lanes.size() > MAX_SWEPT_RUNS) {
            return read();
        }
        Batch end = endOfChunks();
        List<Batch> pieces = new ArrayList<>();
        for (Lane lane : lanes) {
            RunSet.Member member = lane.member();
            for (int chunk = lane.start(), stop = stop(lane, end); chunk < stop; chunk++) {
                boolean isCut = (after != null && order.compare(lane.bounds().firsts(), chunk, after, 0) <= 0)
                        || (end != null && order.compare(lane.bounds().lasts(), chunk, end, 0) > 0);
                pieces.add(member.recount()
                        .apply(
                                isCut
                                        ? order.between(member.store().chunk(member.run(), chunk), after, end)
                                                .masked(wanted)
                                        : member.store().chunkOnce(member.run(), chunk, wanted)));
            }
        }
        return new Slice(Batch.concat(pieces), end);
    }

    /** The first of a run's chunks that lies beyond the slice. */
    private int stop(Lane lane, @Nullable Batch end) {
        return end == null
                ? lane.member().run().chunks()
                : order.upperBound(lane.bounds().firsts(), lane.start(), end, 0);
    }

    /** Null if all that is left makes one slice. */
    private @Nullable Batch endOfChunks() {
        long left = 0;
        for (Lane lane : lanes) {
            left += lane.chunksLeft() * lane.chunkWeight();
        }
        if (left <= maxRows) {
            return null;
        }
        List<Batch> candidates = new ArrayList<>();
        for (Lane lane : lanes) {
            int count = (int) Math.min(lane.chunksLeft(), maxRows / lane.chunkWeight() + 1);
            candidates.add(Batch.of(
                    lane.bounds()
                            .lasts()
                            .slice(lane.start(), lane.start() + count)
                            .columns(),
                    LongColumn.constant(lane.chunkWeight(), count)));
        }
        Batch lasts = Batch.concat(candidates);
        int[] sorted = order.sort(lasts);
        int place = 0;
        for (long weight = lasts.diffs().get(sorted[0]);
                weight < maxRows;
                weight += lasts.diffs().get(sorted[place])) {
            place++;
        }
        Batch end = lasts.prefix(lasts.columns().size()).row(sorted[place]);
        for (Lane lane : lanes) {
            if (order.compare(lane.bounds().lasts(), lane.member().run().chunks() - 1, end, 0) > 0) {
                return end;
            }
        }
        return null;
    }

    private void read(Lane lane, @Nullable Batch end, List<Batch> pieces) {
        RunSet.Member member = lane.member();
        int stop = stop(lane, end);
        for (int chunk = lane.start(); chunk < stop; chunk++) {
            boolean readAgain = end != null && chunk == stop - 1;
            Batch all = readAgain
                    ? member.store().chunk(member.run(), chunk)
                    : member.store().chunkOnce(member.run(), chunk);
            Batch rows = order.between(all, chunk == lane.start() ? after : null, chunk == stop - 1 ? end : null);
            if (!rows.isEmpty()) {
                pieces.add(member.recount().apply(rows));
            }
        }
    }

    /** A row up to which the pieces have about the wanted rows, or null if they have not many more anyway. */
    private @Nullable Batch endWithin(List<Batch> pieces, long wanted) {
        if (pieces.size() < 2 || pieces.stream().mapToLong(Batch::size).sum() <= 2 * wanted) {
            return null;
        }
        int stride = (int) Math.max(1, wanted / SAMPLES);
        List<Batch> samples = new ArrayList<>();
        int row = 0;
        for (Batch piece : pieces) {
            int[] rows = new int[piece.size() / stride + 1];
            int count = 0;
            for (; row < piece.size(); row += stride) {
                rows[count++] = row;
            }
            row -= piece.size();
            samples.add(piece.prefix(piece.columns().size()).gather(rows, count));
        }
        Batch sample = Batch.concat(samples);
        return sample.row(order.sort(sample)[(int) (wanted / stride)]);
    }
}
