package io.riffle.compaction.sink;

import java.util.Arrays;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The sort keys of the rows that are still to be found, each with how many copies. */
final class Wanted {
    private static final int ENTRY_OVERHEAD_BYTES = 80;

    private final NavigableMap<byte[], Long> copies = new TreeMap<>(Arrays::compareUnsigned);
    private long count;
    private long bytes;

    void add(byte[] key, long copyCount) {
        copies.put(key, copyCount);
        count += copyCount;
        bytes += key.length + ENTRY_OVERHEAD_BYTES;
    }

    boolean overlaps(KeyRanges.Range range) {
        byte[] first = copies.ceilingKey(range.first());
        return first != null && Arrays.compareUnsigned(first, range.last()) <= 0;
    }

    boolean contains(byte[] key) {
        return copies.containsKey(key);
    }

    void found(byte[] key) {
        copies.computeIfPresent(key, (same, left) -> left == 1 ? null : left - 1);
        count--;
    }

    long count() {
        return count;
    }

    long bytes() {
        return bytes;
    }
}
