package io.riffle.topology.pool;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.time.Time;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.epoch.Point;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * What the clock knows of one view. It is one entry of the clock's.
 *
 * <pre>
 * listing = version:byte last target stamp alone:byte retired:byte points n pin* n (bucket epoch read alarm points)*
 * </pre>
 */
final class Listing {
    private static final int VERSION = 1;

    private record Word(long epoch, long read, long alarmMillis, List<Point> imported) {}

    /** The last epoch that the view was given, or 0. */
    long last;

    /** The sum of the offsets that it was told to read up to in that epoch. */
    long target;

    /** The sum of those that were judged and admitted then. */
    long stamp;

    /** Whether that epoch is the view's alone. */
    boolean alone;

    /** Stays, so that a clock on an instance that has not heard of it yet gives the view no further epoch. */
    boolean retired;

    /** What it was told to see of its imports in that epoch. */
    List<Point> imports = List.of();

    /** The epochs that its buckets were last told to keep apart. */
    List<Long> pins = List.of();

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
        stamp = in.readLong();
        alone = in.readBoolean();
        retired = in.readBoolean();
        imports = Point.read(in);
        pins = in.readAll(in::readLong);
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            buckets.put(in.readInt(), new Word(in.readLong(), in.readLong(), in.readLong(), Point.read(in)));
        }
    }

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(64)
                .writeByte(VERSION)
                .writeLong(last)
                .writeLong(target)
                .writeLong(stamp);
        Point.write(imports, out.writeBoolean(alone).writeBoolean(retired)).writeAll(pins, out::writeLong);
        return out.writeAll(
                        buckets.entrySet(),
                        bucket -> Point.write(
                                bucket.getValue().imported(),
                                out.writeLong(bucket.getKey())
                                        .writeLong(bucket.getValue().epoch())
                                        .writeLong(bucket.getValue().read())
                                        .writeLong(bucket.getValue().alarmMillis())))
                .toBytes();
    }

    void hear(int bucket, Message.Done done, long nowMillis) {
        buckets.put(bucket, new Word(done.epoch(), done.read(), done.alarmMillis(), done.imported()));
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

    /** Whether a bucket has ended the last epoch without seeing all that it was told to. */
    boolean isSpoiled() {
        for (Word word : buckets.values()) {
            if (word.epoch() >= last && !word.imported().equals(imports)) {
                return true;
            }
        }
        return false;
    }

    /** Gives the epochs of other views that this one may still read. */
    void forEachNeed(Consumer<Point> need) {
        if (!retired) {
            imports.forEach(need);
            buckets.values().forEach(word -> word.imported().forEach(need));
        }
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
