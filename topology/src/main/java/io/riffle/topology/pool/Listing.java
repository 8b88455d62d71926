package io.riffle.topology.pool;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.time.Time;
import io.riffle.topology.epoch.Message;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What the clock knows of one view. It is one entry of the clock's.
 *
 * <pre>
 * listing = version:byte last target alone:byte retired:byte n (bucket epoch read alarm)*
 * </pre>
 */
final class Listing {
    private static final int VERSION = 1;

    private record Word(long epoch, long read, long alarmMillis) {}

    /** The last epoch that the view was given, or 0. */
    long last;

    /** The sum of the offsets that it was told to read up to in that epoch. */
    long target;

    /** Whether that epoch is the view's alone. */
    boolean alone;

    /** Stays, so that a clock on an instance that has not heard of it yet gives the view no further epoch. */
    boolean retired;

    long listedAtMillis;
    long idleAtMillis;

    /** How long its last step took, as far as this clock has seen. */
    long tookMillis;

    private final SortedMap<Integer, Word> buckets = new TreeMap<>();

    Listing() {}

    Listing(byte[] bytes) {
        ByteReader in = new ByteReader(bytes).expectVersion("a view's listing", VERSION);
        last = in.readLong();
        target = in.readLong();
        alone = in.readBoolean();
        retired = in.readBoolean();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            buckets.put(in.readInt(), new Word(in.readLong(), in.readLong(), in.readLong()));
        }
    }

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(64).writeByte(VERSION).writeLong(last).writeLong(target);
        out.writeBoolean(alone).writeBoolean(retired);
        return out.writeAll(
                        buckets.entrySet(),
                        bucket -> out.writeLong(bucket.getKey())
                                .writeLong(bucket.getValue().epoch())
                                .writeLong(bucket.getValue().read())
                                .writeLong(bucket.getValue().alarmMillis()))
                .toBytes();
    }

    void hear(int bucket, Message.Done done, long nowMillis) {
        buckets.put(bucket, new Word(done.epoch(), done.read(), done.alarmMillis()));
        idleAtMillis = nowMillis;
        tookMillis = last > 0 && isIdle(buckets.size()) ? nowMillis - listedAtMillis : tookMillis;
    }

    boolean isIdle(int bucketCount) {
        boolean idle = buckets.size() == bucketCount;
        for (Word word : buckets.values()) {
            idle &= word.epoch() >= last;
        }
        return idle;
    }

    /** For an idle view: the sum of its positions. */
    long read() {
        long read = 0;
        for (Word word : buckets.values()) {
            read += word.read();
        }
        return read;
    }

    /** For an idle view: when its first row comes due. */
    long alarmMillis() {
        long alarm = Time.NEVER;
        for (Word word : buckets.values()) {
            alarm = Math.min(alarm, word.alarmMillis());
        }
        return alarm;
    }
}
