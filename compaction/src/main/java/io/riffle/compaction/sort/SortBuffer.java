package io.riffle.compaction.sort;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.RowOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Entries gathered in memory. Only the keys are sorted; the values stay where they were put. */
final class SortBuffer {
    /** Below half of G1's smallest region, so that no page needs a region of its own. */
    private static final int MAX_PAGE_BYTES = 128 * 1024;
    /** An entry's place, its key's offset, and the sort's working arrays. */
    private static final int ENTRY_OVERHEAD_BYTES = 48;

    private static final int READ_AHEAD = 32;

    private final BytesColumn.Builder keys = new BytesColumn.Builder(16);
    private final List<byte[]> pages = new ArrayList<>();
    private byte[] page = {};
    private int pageUsed;
    /** The page in the high half, and the offset of the value's length in the low half. */
    private long[] places = new long[16];

    private long bytes;

    void add(byte[] key, int keyLength, byte[] value, int valueLength) {
        int needed = Integer.BYTES + valueLength;
        if (needed > page.length - pageUsed) {
            page = new byte[Math.max(needed, (int) Math.min(bytes / 4, MAX_PAGE_BYTES))];
            pages.add(page);
            pageUsed = 0;
            bytes += page.length;
        }
        int entry = keys.size();
        if (entry == places.length) {
            places = Arrays.copyOf(places, entry * 2);
        }
        places[entry] = (long) (pages.size() - 1) << 32 | pageUsed;
        Bytes.putInt(page, pageUsed, valueLength);
        System.arraycopy(value, 0, page, pageUsed + Integer.BYTES, valueLength);
        pageUsed += needed;
        keys.append(key, 0, keyLength);
        // The keys' array grows by doubling.
        bytes += 2L * keyLength + ENTRY_OVERHEAD_BYTES;
    }

    long bytes() {
        return bytes;
    }

    Run sort() {
        BytesColumn column = keys.build();
        return new Sorted(column, RowOrder.ASCENDING.sort(Batch.inserts(List.of(column), column.size())));
    }

    /** A run that takes its memory whether it is being read or not. */
    final class Sorted implements Run {
        private final BytesColumn column;
        private final int[] order;

        private Sorted(BytesColumn column, int[] order) {
            this.column = column;
            this.order = order;
        }

        @Override
        public long entryCount() {
            return order.length;
        }

        @Override
        public long openBytes() {
            return bytes;
        }

        @Override
        public Cursor open() {
            return new Cursor() {
                private int rank;
                /** Kept so that the compiler keeps the reads. */
                @SuppressWarnings("unused")
                private int touched;

                @Override
                public boolean next() {
                    if (rank == order.length) {
                        return false;
                    }
                    if (rank % READ_AHEAD == 0) {
                        readAhead();
                    }
                    int entry = order[rank++];
                    byte[] holder = pages.get((int) (places[entry] >>> 32));
                    int start = (int) places[entry] + Integer.BYTES;
                    showKey(column.data(), column.start(entry), column.end(entry));
                    showValue(holder, start, start + Bytes.intAt(holder, start - Integer.BYTES));
                    return true;
                }

                /** Entries lie all over the memory. Touching many in a short loop lets their cache misses overlap. */
                private void readAhead() {
                    for (int ahead = rank; ahead < Math.min(rank + READ_AHEAD, order.length); ahead++) {
                        int entry = order[ahead];
                        byte[] holder = pages.get((int) (places[entry] >>> 32));
                        int start = (int) places[entry];
                        touched += holder[start]
                                + holder[Math.min(start + 64, holder.length - 1)]
                                + holder[Math.min(start + 128, holder.length - 1)];
                        touched += column.length(entry) == 0 ? 0 : column.data()[column.start(entry)];
                    }
                }
            };
        }
    }
}
