package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.Node;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A walk down sorted rows that ranks each group as it was before an epoch and as it is after, side by side, and picks
 * the difference. A row's first count is its copies before and its second those after; a third, if there is one, marks
 * a row after which rows may be missing.
 *
 * <p>The <em>top</em> of a group is its rows up to the limit, offset included, with all their copies.
 */
final class TopKWalk {
    /** Why a walk stopped. */
    enum Outcome {
        /** Both rankings are past the limit. */
        DONE,
        /** The old top is used up and the new one has room, so the rest must come from the input. */
        NEEDS_INPUT,
        /** It passed a marked row. */
        CUT_OFF,
        /** It ran out of rows. */
        AT_END
    }

    /** How the walk of one group goes. */
    record Mode(boolean readsTop, boolean hadTop, boolean keepsTop) {}

    private final Batch rows;
    private final LongColumn countsBefore;
    private final LongColumn countsAfter;
    private final LongColumn cuts;
    private final boolean[] ties;
    private final boolean showsRanks;
    private final RankCounter before;
    private final RankCounter after;
    private final Selection output;
    private final Selection top = new Selection(List.of());
    private int position;

    /** Takes the row that the walk passed last, if it goes on from an earlier slice. */
    TopKWalk(Node.TopK node, Batch rows, @Nullable Batch previous, RankCounter before, RankCounter after) {
        this.rows = rows;
        this.before = before;
        this.after = after;
        this.showsRanks = !node.ranks().isEmpty();
        this.output = new Selection(node.ranks());
        List<Column> counts = rows.counts();
        countsBefore = rows.diffs();
        countsAfter = (LongColumn) counts.get(Math.min(1, counts.size() - 1));
        cuts = counts.size() > 2 ? (LongColumn) counts.get(2) : LongColumn.constant(0, rows.size());
        int width = node.groupWidth() + node.order().size();
        boolean tiesMatter = !rows.isEmpty() && (showsRanks || node.bounds().rank() != Node.TopK.Rank.ROW_NUMBER);
        ties = tiesMatter ? RowOrder.continuesKey(rows, width) : new boolean[rows.size()];
        if (tiesMatter && previous != null) {
            ties[0] = RowOrder.ASCENDING.compare(previous.prefix(width), 0, rows, 0) == 0;
        }
    }

    Outcome walk(int from, int to, Mode mode) {
        for (position = from; position < to; position++) {
            boolean tied = ties[position];
            boolean wasPast = before.isPast(tied);
            boolean isPast = after.isPast(tied);
            if (wasPast && (isPast || mode.readsTop())) {
                return isPast ? Outcome.DONE : Outcome.NEEDS_INPUT;
            }
            long old = Math.max(0, countsBefore.get(position));
            long now = Math.max(0, countsAfter.get(position));
            pick(tied, old, now);
            top.add(position, (mode.keepsTop() && !isPast ? now : 0) - (mode.hadTop() && !wasPast ? old : 0));
            before.pass(tied, old);
            after.pass(tied, now);
            if (cuts.get(position) > 0) {
                return Outcome.CUT_OFF;
            }
        }
        return Outcome.AT_END;
    }

    private void pick(boolean tied, long old, long now) {
        if (showsRanks) {
            output.addRanked(position, before, tied, old, -1);
            output.addRanked(position, after, tied, now, 1);
        } else {
            output.add(position, after.selected(tied, now) - before.selected(tied, old));
        }
    }

    /** What {@link Outcome#AT_END} comes to when the rows that ran out were all the group's. */
    Outcome atEndOfGroup(Mode mode) {
        return mode.readsTop() && before.isPast(false) && !after.isPast(false) ? Outcome.NEEDS_INPUT : Outcome.DONE;
    }

    /** Walks a whole group from its start, and picks nothing unless that settles it. */
    Outcome walkGroup(int from, int to, Mode mode) {
        int outputSize = output.size();
        int topSize = top.size();
        before.reset();
        after.reset();
        Outcome outcome = walk(from, to, mode);
        outcome = outcome == Outcome.AT_END ? atEndOfGroup(mode) : outcome;
        if (outcome != Outcome.DONE) {
            output.truncate(outputSize);
            top.truncate(topSize);
        }
        return outcome;
    }

    /** The row at which the walk stopped. */
    int position() {
        return position;
    }

    /** The changes to the result, already consolidated unless ranks are shown. */
    Batch output() {
        return output.from(rows);
    }

    /** The changes to the stored tops, as a run. */
    Batch topChanges() {
        return top.from(rows);
    }
}
