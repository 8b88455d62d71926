package io.riffle.state;

import java.nio.ByteBuffer;

/** The key of a stored entry: arrangement (4 bytes), the run's place (8), part (1) and index (4), big-endian. */
record EntryKey(int arrangement, long place, Part part, int index) {
    /** The order of these constants is part of the format. */
    enum Part {
        MANIFEST,
        CHUNK,
        BOUNDS,
        FILTERS
    }

    byte[] toBytes() {
        return ByteBuffer.allocate(17)
                .putInt(arrangement)
                .putLong(place)
                .put((byte) part.ordinal())
                .putInt(index)
                .array();
    }
}
