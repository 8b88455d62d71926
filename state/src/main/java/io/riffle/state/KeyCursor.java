package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.RowOrder;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Moves back and forth over the keys of a collection and of changes to it, without copying rows. The collection has at
 * most one row for a key. The cursor rests between two keys, and describes the one that it last moved over.
 */
public final class KeyCursor {
    /** A place between two rows of one run. */
    static final class Lane {
        private final RunStore store;
        private final Run run;
        private final boolean isChange;
        private final Batch lasts;
        private int chunk = -1;
        private Batch rows = Batch.EMPTY;
        private int place;

        Lane(RunStore store, Run run, boolean isChange) {
            this.store = store;
            this.run = run;
            this.isChange = isChange;
            this.lasts = store.bounds(run).lasts();
        }

        /** The row of {@code rows} that a step of 1 or -1 would move over, or -1 if the run ends there. */
        private int peek(int step) {
            if (place == (step > 0 ? rows.size() : 0)) {
                if (chunk + step < 0 || chunk + step >= run.chunks()) {
                    return -1;
                }
                load(chunk + step);
                place = step > 0 ? 0 : rows.size();
            }
            return step > 0 ? place : place - 1;
        }

        private void load(int index) {
            if (index != chunk) {
                chunk = index;
                rows = store.chunk(run, index);
            }
        }
    }

    private final List<Lane> lanes;
    private final Direction[] directions;
    private Batch fence = Batch.EMPTY;
    private int fenceRow;
    private int fenceWidth;
    private Batch batch = Batch.EMPTY;
    private int row;
    private long before;
    private long change;

    /** Takes the collection's runs from the oldest to the newest. It starts before the first key. */
    KeyCursor(List<Lane> lanes, RowOrder order, int keyWidth) {
        this.lanes = lanes;
        this.directions =
                IntStream.range(0, keyWidth).mapToObj(order::direction).toArray(Direction[]::new);
    }

    /** From now on, moves only over the keys whose first columns are those of a row. */
    public void keepTo(Batch rows, int index, int width) {
        fence = rows;
        fenceRow = index;
        fenceWidth = width;
    }

    /** Goes before the keys that start as a row does. */
    public void seekBefore(Batch rows, int index) {
        seek(rows, index, 0);
    }

    /** Goes after the keys that start as a row does. */
    public void seekAfter(Batch rows, int index) {
        seek(rows, index, 1);
    }

    public boolean next() {
        return move(1);
    }

    public boolean previous() {
        return move(-1);
    }

    /** With {@link #row}, the key's row in the collection if it has one there, and else some row that starts with the key. */
    public Batch batch() {
        return batch;
    }

    public int row() {
        return row;
    }

    /** Whether the collection has the key. */
    public boolean wasThere() {
        return before > 0;
    }

    /** Whether it has the key after the changes. */
    public boolean isThere() {
        return before + change > 0;
    }

    /** How many copies it has then, where the key is the whole row. */
    public long copies() {
        return before + change;
    }

    /** Compares the key with that of a row. */
    public int compareTo(Batch rows, int index) {
        return compare(batch, row, rows, index, directions.length);
    }

    private void seek(Batch target, int targetRow, int past) {
        for (Lane lane : lanes) {
            lane.load(Math.min(lane.run.chunks() - 1, search(lane.lasts, lane.chunk, target, targetRow, past)));
            lane.place = search(lane.rows, lane.place, target, targetRow, past);
        }
    }

    /** The first row that is not before a target, or is after it. A search costs the logarithm of its distance from a guess. */
    private int search(Batch sorted, int guess, Batch target, int targetRow, int past) {
        int width = Math.min(directions.length, target.columns().size());
        int size = sorted.size();
        int low = Math.max(0, Math.min(guess, size));
        int high = low;
        for (int step = 1; high < size && compare(sorted, high, target, targetRow, width) < past; step *= 2) {
            low = high + 1;
            high = Math.min(size, high + step);
        }
        boolean wentForward = low > guess;
        for (int step = 1;
                !wentForward && low > 0 && compare(sorted, low - 1, target, targetRow, width) >= past;
                step *= 2) {
            high = low - 1;
            low = Math.max(0, low - step - 1);
        }
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (compare(sorted, middle, target, targetRow, width) < past) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** Passes over the keys whose diffs cancel. */
    private boolean move(int step) {
        do {
            Batch nearest = null;
            int nearestRow = 0;
            for (Lane lane : lanes) {
                int at = lane.peek(step);
                if (at >= 0
                        && (nearest == null
                                || step * compare(lane.rows, at, nearest, nearestRow, directions.length) < 0)) {
                    nearest = lane.rows;
                    nearestRow = at;
                }
            }
            if (nearest == null || compare(nearest, nearestRow, fence, fenceRow, fenceWidth) != 0) {
                return false;
            }
            take(step, nearest, nearestRow);
        } while (before == 0 && change == 0);
        return true;
    }

    /** Each version of a row retracts the one before, so the newest that was inserted is the one that stands. */
    private void take(int step, Batch key, int keyRow) {
        batch = key;
        row = keyRow;
        before = 0;
        change = 0;
        for (Lane lane : lanes) {
            for (int at = lane.peek(step);
                    at >= 0 && compare(lane.rows, at, key, keyRow, directions.length) == 0;
                    at = lane.peek(step)) {
                long diff = lane.rows.diffs().get(at);
                before += lane.isChange ? 0 : diff;
                change += lane.isChange ? diff : 0;
                if (!lane.isChange && diff > 0) {
                    batch = lane.rows;
                    row = at;
                }
                lane.place += step;
            }
        }
    }

    private int compare(Batch left, int leftRow, Batch right, int rightRow, int width) {
        int order = 0;
        for (int column = 0; order == 0 && column < width; column++) {
            order = directions[column].compare(left.column(column), leftRow, right.column(column), rightRow);
        }
        return Integer.signum(order);
    }
}
