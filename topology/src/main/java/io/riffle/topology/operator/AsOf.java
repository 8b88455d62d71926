package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.RowPicks;
import io.riffle.core.plan.Node;
import io.riffle.state.Arrangement;
import io.riffle.state.KeyCursor;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Matches each left row with the last right row of its key before it. Both sides are stored by key and time.
 *
 * <p>A step first matches the left side's changes with the right side as it is now. Then it goes from each change of the right side
 * through the left rows that were there, and stops at the first whose match is what it was: so are all up to the next change.
 */
final class AsOf implements Operator {
    private enum Phase {
        LEFT_CHANGES,
        /** The cursor's row is the next change of the right side. */
        RIGHT_CHANGES,
        /** The cursor's row is a left one whose match has changed, as those after it may have. */
        AFTER_A_CHANGE
    }

    /** The output of one slice. */
    private final class Pairs {
        private final RowPicks lefts = new RowPicks();
        private final RowPicks rights = new RowPicks();
        private final LongColumn.Builder diffs = new LongColumn.Builder(64);
        private final RowPicks alone = new RowPicks();
        private final LongColumn.Builder aloneDiffs = new LongColumn.Builder(64);

        void add(Batch rows, int row, @Nullable KeyCursor match, long diff) {
            if (match != null) {
                lefts.add(rows, row);
                rights.add(match.batch(), match.row());
                diffs.append(diff);
            } else if (node.outer()) {
                alone.add(rows, row);
                aloneDiffs.append(diff);
            }
        }

        void emit(long epoch) {
            List<Column> columns = new ArrayList<>(lefts.build(node.leftWidth()).columns());
            columns.addAll(rights.build(rightWidth).columns());
            wiring.emit(epoch, Batch.of(columns, diffs.build()));
            wiring.emit(
                    epoch,
                    Stateless.padded(
                            Batch.of(alone.build(node.leftWidth()).columns(), aloneDiffs.build()), node.rightTypes()));
        }
    }

    private final Node.AsOf node;
    private final Wiring wiring;
    private final int keyWidth;
    private final int rightWidth;
    private final Arrangement left;
    private final Arrangement right;

    AsOf(Node.AsOf node, Wiring wiring) {
        this.node = node;
        this.wiring = wiring;
        this.keyWidth = node.keyWidth();
        this.rightWidth = node.rightTypes().size();
        Layout layout = new Layout(RowOrder.within(keyWidth, List.of(node.direction())), 0);
        this.left = wiring.arrange("left", layout, Wiring.Merging.WHEN_STEPPED);
        this.right = wiring.arrange("right", layout, Wiring.Merging.WHEN_STEPPED);
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        (port == 0 ? left : right).append(epoch, batch);
    }

    @Override
    public List<Arrangement> inputs() {
        return List.of(left, right);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        PhaseCursor<Phase> at = PhaseCursor.read(cursor, Phase.values());
        Pairs pairs = new Pairs();
        PhaseCursor<Phase> next =
                at.phase() == Phase.LEFT_CHANGES ? matchChanges(epoch, at.row(), pairs) : rematch(epoch, at, pairs);
        pairs.emit(epoch);
        return next == null ? null : next.toBytes();
    }

    private @Nullable PhaseCursor<Phase> matchChanges(long epoch, @Nullable Batch after, Pairs pairs) {
        Slice slice = left.runs().at(epoch).scan(after, wiring.sizes().sliceRows());
        Batch rows = slice.rows();
        if (!rows.isEmpty()) {
            KeyCursor now = right.runs().upTo(epoch).cursor(rightWidth);
            Batch times = rows.prefix(keyWidth + 1);
            for (int row = 0; row < rows.size(); row++) {
                pairs.add(rows, row, match(now, times, row), rows.diffs().get(row));
            }
        }
        if (slice.resumeAfter() != null) {
            return new PhaseCursor<>(Phase.LEFT_CHANGES, slice.resumeAfter());
        }
        return right.runs().at(epoch).isEmpty() || left.runs().upTo(epoch - 1).isEmpty()
                ? null
                : new PhaseCursor<>(Phase.RIGHT_CHANGES, null);
    }

    /** Moves a cursor of the right side to the match of a key and time, and returns it if there is one. */
    private @Nullable KeyCursor match(KeyCursor versions, Batch times, int row) {
        if (times.column(keyWidth).isNull(row)) {
            return null;
        }
        versions.keepTo(times, row, keyWidth);
        seek(versions, times, row, node.inclusive());
        while (versions.previous()) {
            if (versions.isThere()) {
                return versions;
            }
        }
        return null;
    }

    private static void seek(KeyCursor cursor, Batch times, int row, boolean past) {
        if (past) {
            cursor.seekAfter(times, row);
        } else {
            cursor.seekBefore(times, row);
        }
    }

    private @Nullable PhaseCursor<Phase> rematch(long epoch, PhaseCursor<Phase> at, Pairs pairs) {
        KeyCursor changes = right.runs().at(epoch).cursor(rightWidth);
        KeyCursor before = right.runs().upTo(epoch - 1).cursor(rightWidth);
        KeyCursor now = right.runs().upTo(epoch).cursor(rightWidth);
        KeyCursor rows = left.runs().upTo(epoch - 1).cursor(node.leftWidth());
        boolean isOpen = at.phase() == Phase.AFTER_A_CHANGE;
        Batch key = Objects.requireNonNullElse(at.row(), Batch.EMPTY);
        if (isOpen) {
            rows.keepTo(key, 0, keyWidth);
            rows.seekAfter(key, 0);
        } else if (at.row() != null) {
            changes.seekBefore(key, 0);
        }
        for (int work = 0; isOpen || changes.next(); work++) {
            if (!isOpen) {
                key = changes.batch().slice(changes.row(), changes.row() + 1);
                if (work >= wiring.sizes().sliceRows()) {
                    return new PhaseCursor<>(Phase.RIGHT_CHANGES, key);
                }
                rows.keepTo(key, 0, keyWidth);
                seek(rows, key.prefix(keyWidth + 1), 0, !node.inclusive());
            }
            if (!rows.next()) {
                changes.seekAfter(key.prefix(keyWidth), 0);
                isOpen = false;
                continue;
            }
            Batch times = rows.batch().prefix(keyWidth + 1);
            KeyCursor old = match(before, times, rows.row());
            KeyCursor current = match(now, times, rows.row());
            isOpen = old == null || current == null
                    ? old != current
                    : old.compareTo(current.batch(), current.row()) != 0;
            if (!isOpen) {
                seek(changes, times, rows.row(), node.inclusive());
                continue;
            }
            pairs.add(rows.batch(), rows.row(), old, -rows.copies());
            pairs.add(rows.batch(), rows.row(), current, rows.copies());
            if (work >= wiring.sizes().sliceRows()) {
                return new PhaseCursor<>(Phase.AFTER_A_CHANGE, rows.batch().row(rows.row()));
            }
        }
        return null;
    }
}
