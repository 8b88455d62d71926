package io.riffle.topology.time;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;

/**
 * Where some partitions of one table stand at the end of an epoch.
 *
 * @param slowest the least watermark of those that are not idle
 * @param fastest the greatest of all
 * @param byClock how far the clock would take the watermark if all were idle
 * @param horizon how far the slowest of those with a backlog is likely to get in the next epoch
 * @param backlogMillis the earliest timestamp of a message at which one of those has stopped
 */
public record Front(Watermark slowest, long fastest, long byClock, long horizon, long backlogMillis) {
    static final long NO_BACKLOG = Long.MAX_VALUE;

    Front and(Front other) {
        return new Front(
                slowest.least(other.slowest),
                Math.max(fastest, other.fastest),
                Math.min(byClock, other.byClock),
                Math.min(horizon, other.horizon),
                Math.min(backlogMillis, other.backlogMillis));
    }

    boolean isIdle() {
        return slowest.equals(Watermark.UNHELD);
    }

    Watermark watermark(String table) {
        return isIdle()
                ? new Watermark(Math.max(fastest, byClock), "all partitions of table \"%s\" are quiet".formatted(table))
                : slowest;
    }

    ByteWriter write(ByteWriter out) {
        return slowest.write(out)
                .writeLong(fastest)
                .writeLong(byClock)
                .writeLong(horizon)
                .writeLong(backlogMillis);
    }

    static Front read(ByteReader in) {
        return new Front(Watermark.read(in), in.readLong(), in.readLong(), in.readLong(), in.readLong());
    }
}
