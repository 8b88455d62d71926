package io.riffle.serdes;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive messages of one partition, with their bytes in a single array.
 *
 * <p>The values lie side by side, each followed by a line feed, and so do the keys. One parser can then read them all.
 */
public final class Messages {
    public static final long NO_TIMESTAMP = -1;

    private final String topic;
    private final int partition;
    private final Builder parts;
    private final int first;
    private final int end;
    private final long nextOffset;

    private Messages(String topic, int partition, Builder parts, int first, int end, long nextOffset) {
        this.topic = topic;
        this.partition = partition;
        this.parts = parts;
        this.first = first;
        this.end = end;
        this.nextOffset = nextOffset;
    }

    /** A message by itself. */
    public record Plain(long offset, long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {
        public Plain(long offset, byte @Nullable [] key, byte @Nullable [] value) {
            this(offset, NO_TIMESTAMP, key, value);
        }
    }

    /** Takes messages, of which there may be none, and the offset from which reading goes on. */
    public static Messages of(String topic, int partition, List<Plain> messages, long nextOffset) {
        Builder builder = new Builder(messages.size());
        for (Plain message : messages) {
            builder.add(message.offset(), message.timestampMillis());
            if (message.key() != null) {
                builder.key(message.key(), 0, message.key().length);
            }
            if (message.value() != null) {
                builder.value(message.value(), 0, message.value().length);
            }
        }
        return builder.build(topic, partition, nextOffset);
    }

    /** The messages from an offset on. */
    public Messages from(long offset) {
        int skipped = 0;
        while (skipped < size() && offset(skipped) < offset) {
            skipped++;
        }
        return new Messages(topic, partition, parts, first + skipped, end, nextOffset);
    }

    /** The messages before an offset. */
    public Messages until(long offset) {
        int kept = size();
        while (kept > 0 && offset(kept - 1) >= offset) {
            kept--;
        }
        return new Messages(topic, partition, parts, first, first + kept, Math.min(offset, nextOffset));
    }

    public Plain plain(int message) {
        return new Plain(
                offset(message),
                timestampMillis(message),
                keyEnd(message) < 0 ? null : Arrays.copyOfRange(data(), keyStart(message), keyEnd(message)),
                valueEnd(message) < 0 ? null : Arrays.copyOfRange(data(), valueStart(message), valueEnd(message)));
    }

    /** Each message by itself. */
    public List<Plain> plain() {
        return IntStream.range(0, size()).mapToObj(this::plain).toList();
    }

    public String topic() {
        return topic;
    }

    public int partition() {
        return partition;
    }

    public int size() {
        return end - first;
    }

    public long nextOffset() {
        return nextOffset;
    }

    public long offset(int message) {
        return parts.offsets[first + message];
    }

    /** The array that the starts and ends point into. */
    public byte[] data() {
        return parts.values;
    }

    public int keyStart(int message) {
        return parts.valueBytes + parts.keyStarts[first + message];
    }

    /** Negative if the message has no key. */
    public int keyEnd(int message) {
        int next = keyStart(message + 1);
        return next == keyStart(message) ? -1 : next - 1;
    }

    public int valueStart(int message) {
        return parts.valueStarts[first + message];
    }

    /** Negative if the message has no value. */
    public int valueEnd(int message) {
        int[] starts = parts.valueStarts;
        int next = starts[first + message + 1];
        return next == starts[first + message] ? -1 : next - 1;
    }

    public long timestampMillis(int message) {
        return parts.timestamps[first + message];
    }

    /** Gathers messages, for one {@link #build}. */
    public static final class Builder {
        /** Room is made for the messages still to come by the size of those so far, once there are this many. */
        private static final int TELLING_MESSAGES = 64;

        private static final int MOST_BYTES_GUESSED = 32 << 20;

        private final long[] offsets;
        private final long[] timestamps;
        private final int[] keyStarts;
        private final int[] valueStarts;
        private byte[] keys = new byte[0];
        private byte[] values = new byte[0];
        private int keyBytes;
        private int valueBytes;
        private int size;

        /** Takes how many messages there are at most. */
        public Builder(int capacity) {
            offsets = new long[capacity];
            timestamps = new long[capacity];
            keyStarts = new int[capacity + 1];
            valueStarts = new int[capacity + 1];
        }

        /** Adds a message, which has no key or value until it is given them. */
        public void add(long offset, long timestampMillis) {
            offsets[size] = offset;
            timestamps[size] = timestampMillis;
            keyStarts[size] = keyBytes;
            valueStarts[size++] = valueBytes;
        }

        public void key(byte[] source, int from, int length) {
            if (length >= keys.length - keyBytes) {
                keys = grown(keys, keyBytes + 1L + length);
            }
            System.arraycopy(source, from, keys, keyBytes, length);
            keyBytes += length;
            keys[keyBytes++] = '\n';
        }

        public void value(byte[] source, int from, int length) {
            if (length >= values.length - valueBytes) {
                values = grown(values, keyBytes + 1L + valueBytes + length);
            }
            System.arraycopy(source, from, values, valueBytes, length);
            valueBytes += length;
            values[valueBytes++] = '\n';
        }

        private byte[] grown(byte[] bytes, long needed) {
            long guess = size < TELLING_MESSAGES ? 0 : Math.min(needed * offsets.length / size, MOST_BYTES_GUESSED);
            return Arrays.copyOf(bytes, Math.toIntExact(Math.max(guess + guess / 16, needed + needed / 2)));
        }

        /** The size of the keys and values so far. */
        public long bytes() {
            return (long) keyBytes + valueBytes;
        }

        public Messages build(String topic, int partition, long nextOffset) {
            keyStarts[size] = keyBytes;
            valueStarts[size] = valueBytes;
            if (values.length < bytes()) {
                values = Arrays.copyOf(values, Math.toIntExact(bytes()));
            }
            System.arraycopy(keys, 0, values, valueBytes, keyBytes);
            return new Messages(topic, partition, this, 0, size, nextOffset);
        }
    }
}
