package io.riffle.core.batch;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;

/** Single rows of any batches, to be copied into one. */
public final class RowPicks {
    private final List<Batch> sources = new ArrayList<>();
    private final IdentityHashMap<Batch, Integer> numbers = new IdentityHashMap<>();
    private int[] sourceOf = new int[16];
    private int[] rows = new int[16];
    private int size;

    public int size() {
        return size;
    }

    public void add(Batch source, int row) {
        if (size == rows.length) {
            sourceOf = Arrays.copyOf(sourceOf, 2 * size);
            rows = Arrays.copyOf(rows, 2 * size);
        }
        sourceOf[size] = numbers.computeIfAbsent(source, added -> {
            sources.add(added);
            return sources.size() - 1;
        });
        rows[size++] = row;
    }

    /** Turns round the order of the picks from one on. */
    public void reverseFrom(int first) {
        for (int low = first, high = size - 1; low < high; low++, high--) {
            swap(sourceOf, low, high);
            swap(rows, low, high);
        }
    }

    private static void swap(int[] values, int one, int other) {
        int value = values[one];
        values[one] = values[other];
        values[other] = value;
    }

    /** The first columns of the rows, each inserted once. */
    public Batch build(int width) {
        int[] starts = new int[sources.size() + 1];
        for (int pick = 0; pick < size; pick++) {
            starts[sourceOf[pick] + 1]++;
        }
        Arrays.setAll(starts, source -> starts[source] + (source == 0 ? 0 : starts[source - 1]));
        int[] next = starts.clone();
        int[] places = new int[size];
        int[] bySource = new int[size];
        for (int pick = 0; pick < size; pick++) {
            places[pick] = next[sourceOf[pick]]++;
            bySource[places[pick]] = rows[pick];
        }
        List<Batch> parts = new ArrayList<>();
        for (int source = 0; source < sources.size(); source++) {
            int[] own = Arrays.copyOfRange(bySource, starts[source], starts[source + 1]);
            parts.add(sources.get(source).prefix(width).gather(own, own.length));
        }
        return parts.size() > 1 ? Batch.concat(parts).gather(places, size) : Batch.concat(parts);
    }
}
