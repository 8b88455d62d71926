package io.riffle.core.batch;

import java.util.Arrays;

/**
 * A stable sort of rows, one column at a time: the rows are radix-sorted on a column, and each stretch of ties goes on
 * to the next. A long is one radix key; bytes give a key for every seven of them.
 */
final class Sorter {
    private static final int INSERTION_SORT_ROWS = 12;
    private static final int RADIX_SORT_ROWS = 96;
    private static final int BYTES_PER_KEY = 7;
    /** Values that agree on this many keys are compared whole, which bounds the recursion. */
    private static final int MAX_KEYS_PER_VALUE = 16;

    /** The row numbers in order, and for each place whether its row equals the one before. */
    record Sorted(int[] rows, boolean[] equalsPrevious) {}

    private final Column[] columns;
    private final Direction[] directions;
    private final int[] rows;
    private final boolean[] equalsPrevious;
    private final long[] keys;
    private final long[] spareKeys;
    private final int[] spareRows;

    private Sorter(Batch batch, RowOrder order) {
        int size = batch.size();
        columns = new Column[batch.columns().size()];
        directions = new Direction[columns.length];
        for (int index = 0; index < columns.length; index++) {
            Column column = batch.column(index);
            columns[index] =
                    column instanceof NumericColumn numerics && numerics.isUniform() ? numerics.digits() : column;
            directions[index] = order.direction(index);
        }
        rows = new int[size];
        Arrays.setAll(rows, row -> row);
        equalsPrevious = new boolean[size];
        keys = new long[size];
        spareKeys = new long[size];
        spareRows = new int[size];
    }

    static Sorted sort(Batch batch, RowOrder order) {
        Sorter sorter = new Sorter(batch, order);
        sorter.sortFrom(0, 0, batch.size());
        return new Sorted(sorter.rows, sorter.equalsPrevious);
    }

    /** Sorts a stretch of rows that agree on the columns before the given one. */
    private void sortFrom(int column, int from, int to) {
        if (to - from < 2) {
            return;
        }
        if (column == columns.length) {
            Arrays.fill(equalsPrevious, from + 1, to, true);
        } else if (to - from == 2) {
            sortPair(column, from);
        } else if (!columns[column].mayHaveNulls()) {
            sortValues(column, 0, from, to);
        } else {
            int split = separateNulls(column, from, to);
            if (directions[column].nullsFirst()) {
                sortFrom(column + 1, from, split);
                sortValues(column, 0, split, to);
            } else {
                sortValues(column, 0, from, split);
                sortFrom(column + 1, split, to);
            }
        }
    }

    /** Most ties are of two rows, such as those of an update. */
    private void sortPair(int firstColumn, int from) {
        int order = 0;
        for (int column = firstColumn; order == 0 && column < columns.length; column++) {
            order = compare(column, rows[from], rows[from + 1]);
        }
        equalsPrevious[from + 1] = order == 0;
        if (order > 0) {
            int first = rows[from];
            rows[from] = rows[from + 1];
            rows[from + 1] = first;
        }
    }

    private int separateNulls(int column, int from, int to) {
        int front = from;
        int back = 0;
        for (int i = from; i < to; i++) {
            if (columns[column].isNull(rows[i]) == directions[column].nullsFirst()) {
                rows[front++] = rows[i];
            } else {
                spareRows[back++] = rows[i];
            }
        }
        System.arraycopy(spareRows, 0, rows, front, back);
        return front;
    }

    private void sortValues(int column, int depth, int from, int to) {
        if (to - from < 2) {
            return;
        }
        long flip = directions[column].descending() ? -1 : 0;
        if (columns[column] instanceof LongColumn longs) {
            for (int i = from; i < to; i++) {
                keys[i] = longs.get(rows[i]) ^ flip;
            }
        } else if (columns[column] instanceof BytesColumn bytes && depth < MAX_KEYS_PER_VALUE) {
            for (int i = from; i < to; i++) {
                keys[i] = key(bytes, rows[i], depth) ^ flip;
            }
        } else {
            sortByComparing(column, from, to);
            return;
        }
        sortKeys(from, to);
        boolean isBytes = columns[column] instanceof BytesColumn;
        for (int start = from; start < to; ) {
            long key = keys[start];
            int end = start + 1;
            while (end < to && keys[end] == key) {
                end++;
            }
            if (end - start > 1) {
                if (isBytes && ((key ^ flip) & 0xFF) > BYTES_PER_KEY) {
                    sortValues(column, depth + 1, start, end);
                } else {
                    sortFrom(column + 1, start, end);
                }
            }
            start = end;
        }
    }

    /** Seven bytes, then how many there were, or eight if more follow. */
    private static long key(BytesColumn column, int row, int depth) {
        int start = column.start(row) + depth * BYTES_PER_KEY;
        int length = Math.min(column.end(row) - start, BYTES_PER_KEY + 1);
        long key = length;
        for (int i = 0; i < Math.min(length, BYTES_PER_KEY); i++) {
            key |= (column.data()[start + i] & 0xFFL) << (56 - 8 * i);
        }
        return key ^ Long.MIN_VALUE;
    }

    private void sortKeys(int from, int to) {
        if (to - from <= INSERTION_SORT_ROWS) {
            insertionSort(from, to);
            return;
        }
        long min = keys[from];
        long max = min;
        boolean inOrder = true;
        for (int i = from + 1; i < to; i++) {
            inOrder &= keys[i] >= max;
            min = Math.min(min, keys[i]);
            max = Math.max(max, keys[i]);
        }
        if (!inOrder) {
            radixSort(from, to, min, Long.SIZE - Long.numberOfLeadingZeros(max - min));
        }
    }

    /** Sorts on as many top bits as tell most keys apart, and then again within what they leave tied. */
    private void radixSort(int from, int to, long min, int bits) {
        int sizeBits = Integer.SIZE - Integer.numberOfLeadingZeros(to - from);
        int sortedBits = Math.min(bits, to - from < RADIX_SORT_ROWS ? sizeBits : sizeBits + 6);
        int maxDigitBits = Math.min(12, sizeBits);
        int passes = (sortedBits + maxDigitBits - 1) / maxDigitBits;
        int digitBits = (sortedBits + passes - 1) / passes;
        int ignoredBits = Math.max(0, bits - passes * digitBits);
        int[] places = new int[(1 << digitBits) + 1];
        for (int pass = 0; pass < passes; pass++) {
            distribute(from, to, min, ignoredBits + pass * digitBits, places);
        }
        for (int start = from; ignoredBits > 0 && start < to; ) {
            long top = (keys[start] - min) >>> ignoredBits;
            int end = start + 1;
            while (end < to && (keys[end] - min) >>> ignoredBits == top) {
                end++;
            }
            sortKeys(start, end);
            start = end;
        }
    }

    private void distribute(int from, int to, long min, int shift, int[] places) {
        int mask = places.length - 2;
        Arrays.fill(places, 0);
        for (int i = from; i < to; i++) {
            places[((int) ((keys[i] - min) >>> shift) & mask) + 1]++;
        }
        for (int digit = 1; digit < places.length; digit++) {
            places[digit] += places[digit - 1];
        }
        for (int i = from; i < to; i++) {
            int place = places[(int) ((keys[i] - min) >>> shift) & mask]++;
            spareKeys[place] = keys[i];
            spareRows[place] = rows[i];
        }
        System.arraycopy(spareKeys, 0, keys, from, to - from);
        System.arraycopy(spareRows, 0, rows, from, to - from);
    }

    private void insertionSort(int from, int to) {
        for (int i = from + 1; i < to; i++) {
            long key = keys[i];
            int row = rows[i];
            int place = i;
            for (; place > from && keys[place - 1] > key; place--) {
                keys[place] = keys[place - 1];
                rows[place] = rows[place - 1];
            }
            keys[place] = key;
            rows[place] = row;
        }
    }

    private void sortByComparing(int column, int from, int to) {
        mergeSort(column, from, to);
        for (int start = from; start < to; ) {
            int end = start + 1;
            while (end < to && compare(column, rows[start], rows[end]) == 0) {
                end++;
            }
            sortFrom(column + 1, start, end);
            start = end;
        }
    }

    private void mergeSort(int column, int from, int to) {
        if (to - from < 2) {
            return;
        }
        int middle = (from + to) >>> 1;
        mergeSort(column, from, middle);
        mergeSort(column, middle, to);
        if (compare(column, rows[middle - 1], rows[middle]) <= 0) {
            return;
        }
        System.arraycopy(rows, from, spareRows, from, middle - from);
        int right = middle;
        for (int left = from, place = from; left < middle; place++) {
            boolean takeLeft = right == to || compare(column, spareRows[left], rows[right]) <= 0;
            rows[place] = takeLeft ? spareRows[left++] : rows[right++];
        }
    }

    private int compare(int column, int left, int right) {
        return directions[column].compare(columns[column], left, columns[column], right);
    }
}
