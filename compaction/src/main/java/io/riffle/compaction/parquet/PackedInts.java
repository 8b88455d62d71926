package io.riffle.compaction.parquet;

import java.nio.ByteBuffer;

/** Decodes Parquet's hybrid of run lengths and bit packing, in which it keeps levels and dictionary indexes. */
final class PackedInts {
    private final ByteBuffer bytes;
    private final int width;
    private int nextHeader;
    private int left;
    private int repeated;
    /** Where the next packed value starts, or -1 within a run of one value. */
    private long bit;

    /** The buffer is little-endian, and holds the values from its start. */
    PackedInts(ByteBuffer bytes, int width) {
        if (width < 0 || width > Integer.SIZE) {
            throw new IllegalArgumentException("a page has packed values of " + width + " bits");
        }
        this.bytes = bytes;
        this.width = width;
    }

    int next() {
        if (left == 0) {
            readHeader();
        }
        left--;
        if (bit < 0) {
            return repeated;
        }
        int at = (int) (bit >>> 3);
        int shift = (int) bit & 7;
        long word = at + Long.BYTES <= bytes.limit() ? bytes.getLong(at) : readBytes(at, (shift + width + 7) / 8);
        bit += width;
        return (int) (word >>> shift & (1L << width) - 1);
    }

    private void readHeader() {
        int header = 0;
        int part;
        int shift = 0;
        do {
            part = bytes.get(nextHeader++);
            header |= (part & 0x7F) << shift;
            shift += 7;
        } while (part < 0);
        int count = header >>> 1;
        if (count == 0) {
            throw new IllegalStateException("a page has a run of no values");
        }
        if ((header & 1) == 0) {
            left = count;
            bit = -1;
            repeated = (int) readBytes(nextHeader, (width + 7) / 8);
            nextHeader += (width + 7) / 8;
            if (width < Integer.SIZE && repeated >>> width != 0) {
                throw new IllegalStateException("a page has a value of more than " + width + " bits");
            }
        } else {
            left = Math.multiplyExact(count, 8);
            bit = 8L * nextHeader;
            nextHeader = Math.addExact(nextHeader, Math.multiplyExact(count, width));
        }
    }

    private long readBytes(int at, int count) {
        long word = 0;
        for (int index = 0; index < count; index++) {
            word |= (bytes.get(at + index) & 0xFFL) << 8 * index;
        }
        return word;
    }
}
