package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.RowOrder;
import java.util.ArrayList;
import java.util.List;

/** One step of a walk over several runs, from some place in either direction. It reads one chunk of each run at the most. */
record RunWalk(List<RunSet.Member> members, RowOrder order, boolean backwards) {
    /** Takes a key or a row, which the step leaves out unless it is inclusive. A key of no columns stands for all rows. */
    Slice from(Batch key, boolean inclusive) {
        int[] chunks = new int[members.size()];
        Batch end = null;
        for (int lane = 0; lane < chunks.length; lane++) {
            RunSet.Member member = members.get(lane);
            RunStore.Bounds bounds = member.store().bounds(member.run());
            Batch farEnds = backwards ? bounds.firsts() : bounds.lasts();
            chunks[lane] = cut(farEnds, key, inclusive) - (backwards ? 1 : 0);
            if (chunks[lane] < 0 || chunks[lane] >= farEnds.size()) {
                chunks[lane] = -1;
            } else if (end == null || order.compare(farEnds, chunks[lane], end, 0) < 0 != backwards) {
                end = farEnds.slice(chunks[lane], chunks[lane] + 1);
            }
        }
        List<Batch> pieces = new ArrayList<>();
        for (int lane = 0; end != null && lane < chunks.length; lane++) {
            if (chunks[lane] >= 0) {
                RunSet.Member member = members.get(lane);
                Batch rows = member.store().chunk(member.run(), chunks[lane]);
                int near = cut(rows, key, inclusive);
                int far = cut(rows, end, false);
                pieces.add(member.recount()
                        .apply(
                                backwards
                                        ? rows.slice(Math.min(far, near), near)
                                        : rows.slice(near, Math.max(far, near))));
            }
        }
        Batch rows = Batch.concat(pieces);
        return new Slice(pieces.size() > 1 && !rows.isEmpty() ? order.consolidate(rows) : rows, end);
    }

    /** The place in sorted rows that parts those which a walk from a key meets from the others. */
    private int cut(Batch sorted, Batch key, boolean inclusive) {
        return inclusive != backwards ? order.lowerBound(sorted, 0, key, 0) : order.upperBound(sorted, 0, key, 0);
    }
}
