package io.riffle.serdes;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive messages of one partition in a single array, so that they travel through Kafka Streams as one record.
 * This form never leaves the process.
 *
 * <p>The values lie side by side, each followed by a line feed, and so do the keys. One parser can then read them all.
 */
public final class Messages {
    public static final long NO_TIMESTAMP = -1;

    private static final int HEADER_BYTES = 12;
    private static final int MESSAGE_BYTES = 32;

    private final String topic;
    private final int partition;
    private final ByteBuffer bytes;
    private final int first;

    /** Reads what {@link #fold} made. */
    public Messages(String topic, int partition, byte[] folded) {
        this(topic, partition, ByteBuffer.wrap(folded).order(ByteOrder.nativeOrder()), 0);
    }

    private Messages(String topic, int partition, ByteBuffer bytes, int first) {
        this.topic = topic;
        this.partition = partition;
        this.bytes = bytes;
        this.first = first;
    }

    /** How to take a message of some client apart. */
    public interface Parts<M> {
        long offset(M message);

        byte @Nullable [] key(M message);

        byte @Nullable [] value(M message);

        long timestampMillis(M message);
    }

    /** A message that comes from no client. */
    public record Plain(long offset, long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {
        public Plain(long offset, byte @Nullable [] key, byte @Nullable [] value) {
            this(offset, NO_TIMESTAMP, key, value);
        }
    }

    private static final Parts<Plain> PLAIN = new Parts<>() {
        @Override
        public long offset(Plain message) {
            return message.offset();
        }

        @Override
        public byte @Nullable [] key(Plain message) {
            return message.key();
        }

        @Override
        public byte @Nullable [] value(Plain message) {
            return message.value();
        }

        @Override
        public long timestampMillis(Plain message) {
            return message.timestampMillis();
        }
    };

    public static Messages of(String topic, int partition, List<Plain> messages, long nextOffset) {
        return new Messages(topic, partition, fold(messages, PLAIN, nextOffset));
    }

    /** Folds messages, of which there may be none, together with the offset from which reading goes on. */
    public static <M> byte[] fold(List<M> messages, Parts<M> parts, long nextOffset) {
        long valueBytes = 0;
        long keyBytes = 0;
        for (M message : messages) {
            valueBytes += space(parts.value(message));
            keyBytes += space(parts.key(message));
        }
        int valueAt = HEADER_BYTES + MESSAGE_BYTES * messages.size();
        int keyAt = Math.toIntExact(valueAt + valueBytes);
        ByteBuffer out = ByteBuffer.allocate(Math.toIntExact(keyAt + keyBytes)).order(ByteOrder.nativeOrder());
        out.putInt(messages.size()).putLong(nextOffset);
        for (M message : messages) {
            out.putLong(parts.offset(message));
            keyAt = place(parts.key(message), keyAt, out);
            valueAt = place(parts.value(message), valueAt, out);
            out.putLong(parts.timestampMillis(message));
        }
        return out.array();
    }

    private static int space(byte @Nullable [] part) {
        return part == null ? 0 : part.length + 1;
    }

    private static int place(byte @Nullable [] part, int at, ByteBuffer out) {
        out.putInt(at).putInt(part == null ? -1 : at + part.length);
        if (part != null) {
            System.arraycopy(part, 0, out.array(), at, part.length);
            out.array()[at + part.length] = '\n';
        }
        return at + space(part);
    }

    /** The messages from an offset on. */
    public Messages from(long offset) {
        int skipped = 0;
        while (skipped < size() && offset(skipped) < offset) {
            skipped++;
        }
        return new Messages(topic, partition, bytes, first + skipped);
    }

    public String topic() {
        return topic;
    }

    public int partition() {
        return partition;
    }

    public int size() {
        return bytes.getInt(0) - first;
    }

    public long nextOffset() {
        return bytes.getLong(4);
    }

    public long offset(int message) {
        return bytes.getLong(entry(message));
    }

    /** The array that the starts and ends point into. */
    public byte[] data() {
        return bytes.array();
    }

    public int keyStart(int message) {
        return bytes.getInt(entry(message) + 8);
    }

    /** Negative if the message has no key. */
    public int keyEnd(int message) {
        return bytes.getInt(entry(message) + 12);
    }

    public int valueStart(int message) {
        return bytes.getInt(entry(message) + 16);
    }

    /** Negative if the message has no value. */
    public int valueEnd(int message) {
        return bytes.getInt(entry(message) + 20);
    }

    public long timestampMillis(int message) {
        return bytes.getLong(entry(message) + 24);
    }

    private int entry(int message) {
        return HEADER_BYTES + MESSAGE_BYTES * (first + message);
    }
}
