package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.topic.TopicSet;
import io.riffle.serdes.row.Header;
import io.riffle.serdes.row.Payloads;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive messages of one partition, with their bytes in a single array.
 *
 * <p>The values lie side by side, each followed by a line feed, and so do the keys. One parser can then read them all.
 */
public final class Messages {
    public static final long NO_TIMESTAMP = -1;
    private static final byte[] KEY_SCHEMA = "__key_schema_id".getBytes(UTF_8);
    private static final byte[] VALUE_SCHEMA = "__value_schema_id".getBytes(UTF_8);

    /** A partition as Kafka knows it. */
    public record Origin(String topic, int partition) {}

    private final String topic;
    private final int partition;
    private final Origin origin;
    private final Builder parts;
    private final int first;
    private final int end;
    private final long nextOffset;

    private Messages(String topic, int partition, Origin origin, Builder parts, int first, int end, long nextOffset) {
        this.origin = origin;
        this.topic = topic;
        this.partition = partition;
        this.parts = parts;
        this.first = first;
        this.end = end;
        this.nextOffset = nextOffset;
    }

    /** A message by itself. */
    public record Plain(
            long offset, long timestampMillis, byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
        public Plain(long offset, long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {
            this(offset, timestampMillis, key, value, List.of());
        }

        public Plain withValue(byte[] changed) {
            return new Plain(offset, timestampMillis, key, changed, headers);
        }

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
            if (!message.headers().isEmpty()) {
                byte[] headers =
                        Header.write(message.headers(), new ByteWriter(64)).toBytes();
                builder.headers(headers, 0, headers.length);
            }
        }
        return builder.build(topic, partition, nextOffset);
    }

    /** Other messages of the same partition. Records that were split from one message share its offset. */
    Messages replacedBy(List<Plain> others) {
        return of(origin.topic(), origin.partition(), others, nextOffset).within(topic, partition);
    }

    /** These messages as a partition of a {@link TopicSet}. */
    public Messages within(String set, int index) {
        return new Messages(set, index, origin, parts, first, end, nextOffset);
    }

    /** The messages from an offset on. */
    public Messages from(long offset) {
        int skipped = 0;
        while (skipped < size() && offset(skipped) < offset) {
            skipped++;
        }
        return new Messages(topic, partition, origin, parts, first + skipped, end, nextOffset);
    }

    /** The messages before an offset. */
    public Messages until(long offset) {
        int kept = size();
        while (kept > 0 && offset(kept - 1) >= offset) {
            kept--;
        }
        return new Messages(topic, partition, origin, parts, first, first + kept, Math.min(offset, nextOffset));
    }

    public Plain plain(int message) {
        return new Plain(
                offset(message),
                timestampMillis(message),
                keyEnd(message) < 0 ? null : Arrays.copyOfRange(data(), keyStart(message), keyEnd(message)),
                valueEnd(message) < 0 ? null : Arrays.copyOfRange(data(), valueStart(message), valueEnd(message)),
                headers(message));
    }

    /** A message as its error keeps it. */
    public ErrorRows.Message atFault(int message) {
        return new ErrorRows.Message(
                origin.topic(),
                origin.partition(),
                offset(message),
                timestampMillis(message),
                Content.of(plain(message)).toBytes());
    }

    /** The same with only its place and its time. */
    public ErrorRows.Message placeOf(int message) {
        return new ErrorRows.Message(
                origin.topic(), origin.partition(), offset(message), timestampMillis(message), null);
    }

    /** Which of the messages has an offset. One must. */
    public int indexOf(long offset) {
        return Objects.checkIndex(Arrays.binarySearch(parts.offsets, first, end, offset) - first, size());
    }

    /** Each message by itself. */
    public List<Plain> plain() {
        return IntStream.range(0, size()).mapToObj(this::plain).toList();
    }

    /** Where they lie. That differs from {@link #topic} and {@link #partition} only within a {@link TopicSet}. */
    public Origin origin() {
        return origin;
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

    public List<Header> headers(int message) {
        ByteReader in = parts.headersOf(first + message);
        return in == null ? List.of() : Header.read(in);
    }

    /** The value of a message's last header of a name. */
    byte @Nullable [] header(int message, byte[] name) {
        ByteReader in = parts.headersOf(first + message);
        if (in == null) {
            return null;
        }
        byte[] found = null;
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            int from = in.skip(in.readInt());
            if (Arrays.equals(parts.headers, from, in.position(), name, 0, name.length)) {
                found = in.readBytes();
            } else {
                in.skip(Math.max(0, in.readInt()));
            }
        }
        return found;
    }

    public Payloads keys() {
        return new Side(this, true, origin.topic() + "-key");
    }

    public Payloads values() {
        return new Side(this, false, origin.topic() + "-value");
    }

    private record Side(Messages messages, boolean isKey, String subject) implements Payloads {
        @Override
        public byte[] data() {
            return messages.data();
        }

        @Override
        public int size() {
            return messages.size();
        }

        @Override
        public int start(int message) {
            return isKey ? messages.keyStart(message) : messages.valueStart(message);
        }

        @Override
        public int end(int message) {
            return isKey ? messages.keyEnd(message) : messages.valueEnd(message);
        }

        @Override
        public byte @Nullable [] schemaHeader(int message) {
            return messages.header(message, isKey ? KEY_SCHEMA : VALUE_SCHEMA);
        }
    }

    /** Gathers messages, for one {@link #build}. */
    public static final class Builder {
        /** Room is made for the messages still to come by the size of those so far, once there are this many. */
        private static final int TELLING_MESSAGES = 64;

        private static final int MOST_BYTES_GUESSED = 16 << 20;

        private final long[] offsets;
        private final long[] timestamps;
        private final int[] keyStarts;
        private final int[] valueStarts;
        private byte[] keys = new byte[0];
        private byte[] values = new byte[0];
        private byte[] headers = new byte[0];
        /** For each message, where its headers start plus one, or 0. Null while no message has any. */
        private int @Nullable [] headerStarts;

        private int headerBytes;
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

        /** Takes them as {@link Header#write} gives them. */
        public void headers(byte[] source, int from, int length) {
            if (headerStarts == null) {
                headerStarts = new int[offsets.length];
            }
            if (length > headers.length - headerBytes) {
                headers = grown(headers, (long) headerBytes + length);
            }
            System.arraycopy(source, from, headers, headerBytes, length);
            headerStarts[size - 1] = headerBytes + 1;
            headerBytes += length;
        }

        private @Nullable ByteReader headersOf(int message) {
            return headerStarts == null || headerStarts[message] == 0
                    ? null
                    : new ByteReader(headers, headerStarts[message] - 1);
        }

        private byte[] grown(byte[] bytes, long needed) {
            long guess = size < TELLING_MESSAGES ? 0 : Math.min(needed * offsets.length / size, MOST_BYTES_GUESSED);
            return Arrays.copyOf(bytes, Math.toIntExact(Math.max(guess + guess / 16, needed + needed / 2)));
        }

        /** The size of the keys, values and headers so far. */
        public long bytes() {
            return (long) keyBytes + valueBytes + headerBytes;
        }

        public Messages build(String topic, int partition, long nextOffset) {
            keyStarts[size] = keyBytes;
            valueStarts[size] = valueBytes;
            if (values.length - valueBytes < keyBytes) {
                values = Arrays.copyOf(values, Math.addExact(valueBytes, keyBytes));
            }
            System.arraycopy(keys, 0, values, valueBytes, keyBytes);
            return new Messages(topic, partition, new Origin(topic, partition), this, 0, size, nextOffset);
        }
    }
}
