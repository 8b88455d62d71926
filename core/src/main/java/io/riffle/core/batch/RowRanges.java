package io.riffle.core.batch;

import java.util.Arrays;

/** Selected rows of a batch, as ascending ranges. Ranges that touch are joined. */
public final class RowRanges {
    private int[] bounds = new int[16];
    private int length;
    private int rows;

    public void add(int from, int to) {
        if (from == to) {
            return;
        }
        rows += to - from;
        if (length > 0 && bounds[length - 1] == from) {
            bounds[length - 1] = to;
            return;
        }
        if (length == bounds.length) {
            bounds = Arrays.copyOf(bounds, length * 2);
        }
        bounds[length++] = from;
        bounds[length++] = to;
    }

    public int rows() {
        return rows;
    }

    /** The selected rows: a slice that copies nothing if there is one range. */
    public Batch select(Batch batch) {
        return length <= 2 ? batch.slice(bounds[0], bounds[1]) : batch.gather(toArray(), rows);
    }

    public int[] toArray() {
        int[] selected = new int[rows];
        int count = 0;
        for (int range = 0; range < length; range += 2) {
            for (int row = bounds[range]; row < bounds[range + 1]; row++) {
                selected[count++] = row;
            }
        }
        return selected;
    }
}
