package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.util.List;

/**
 * What one operator has done in one bucket, since that came to its instance.
 *
 * <pre>
 * figures = nanos in out rows n (hash key:batch rows)*
 * </pre>
 *
 * @param nanos without the time of the operators to which it gave rows
 */
public record Figures(long nanos, long rowsIn, long rowsOut, Sample sample) {
    /** A key is hot from this share of an operator's rows on. */
    public static final double LEAST_SHARE = 0.05;

    public static final Figures NONE = new Figures(0, 0, 0, new Sample(0, List.of()));

    /** The hot keys among so many rows. */
    public record Sample(long rows, List<HotKey> hot) {}

    /**
     * A key, and about how many rows had it.
     *
     * @param key one row. It has no columns if the values are too long to keep
     */
    public record HotKey(long hash, Batch key, long rows) {}

    public void write(ByteWriter out) {
        out.writeLong(nanos).writeLong(rowsIn).writeLong(rowsOut).writeLong(sample.rows());
        out.writeAll(
                sample.hot(),
                hot -> out.writeLong(hot.hash()).writeBatch(hot.key()).writeLong(hot.rows()));
    }

    public static Figures read(ByteReader in) {
        return new Figures(
                in.readLong(),
                in.readLong(),
                in.readLong(),
                new Sample(in.readLong(), in.readAll(() -> new HotKey(in.readLong(), in.readBatch(), in.readLong()))));
    }
}
