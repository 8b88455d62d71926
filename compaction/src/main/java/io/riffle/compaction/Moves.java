package io.riffle.compaction;

import io.riffle.compaction.sort.Bytes;
import io.riffle.compaction.sort.Crew;
import io.riffle.compaction.sort.SpillFile;
import io.riffle.compaction.sort.SpillSpace;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Where a rewrite put each row, so that deletes that land meanwhile can follow. It takes 8 bytes of the spill space for
 * each row, and as much again once it is asked.
 */
final class Moves implements AutoCloseable {
    private static final int BLOCK_BYTES = 64 * 1024;

    private final SpillSpace space;
    private final long originCount;
    private final long memoryBytes;
    private final Bytes block = new Bytes();
    /** The origin of each output row. */
    private final SpillFile origins;
    /** The output row of each origin. With it, catching up costs a read for each delete rather than for each row. */
    private @Nullable SpillFile destinations;

    Moves(SpillSpace space, long originCount, long memoryBytes) {
        this.space = space;
        this.originCount = originCount;
        this.memoryBytes = memoryBytes;
        origins = space.newFile();
    }

    /** Notes where the next output row came from. */
    void add(long origin) {
        block.writeLong(origin);
        if (block.size() == BLOCK_BYTES) {
            flush();
        }
    }

    /** The row's number among all the output rows. The row must have been written. */
    long destination(long origin) {
        if (destinations == null) {
            flush();
            destinations = space.newFile();
            invertInto(destinations);
        }
        destinations.read(origin * Long.BYTES, block.array(), Long.BYTES);
        return Bytes.longAt(block.array(), 0);
    }

    private void flush() {
        origins.append(block.array(), block.size());
        block.clear();
    }

    /** One pass over the origins for each stretch of destinations that fits the memory. */
    private void invertInto(SpillFile inverse) {
        int stretch = (int) Math.min(Math.max(1, Math.min(memoryBytes, 1 << 30) / Long.BYTES), originCount);
        ByteBuffer rows = ByteBuffer.allocate(stretch * Long.BYTES);
        byte[] read = new byte[BLOCK_BYTES];
        for (long first = 0; first < originCount; first += stretch) {
            Crew.checkInterrupt();
            for (long offset = 0; offset < origins.size(); offset += BLOCK_BYTES) {
                int length = (int) Math.min(BLOCK_BYTES, origins.size() - offset);
                origins.read(offset, read, length);
                for (int at = 0; at < length; at += Long.BYTES) {
                    long index = Bytes.longAt(read, at) - first;
                    if (index >= 0 && index < stretch) {
                        rows.putLong((int) index * Long.BYTES, (offset + at) / Long.BYTES);
                    }
                }
            }
            inverse.append(rows.array(), (int) Math.min(stretch, originCount - first) * Long.BYTES);
        }
    }

    @Override
    public void close() {
        try (origins) {
            if (destinations != null) {
                destinations.close();
            }
        }
    }
}
