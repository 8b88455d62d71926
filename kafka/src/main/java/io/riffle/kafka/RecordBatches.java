package io.riffle.kafka;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.serdes.Messages;
import io.riffle.serdes.row.Header;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns Kafka's record batches into {@link Messages}, with no object for a record. They are as its protocol has them:
 *
 * <pre>
 * batch  = baseOffset:long length:int leaderEpoch:int magic:byte crc:int attributes:short lastOffsetDelta:int
 *          baseTimestamp:long maxTimestamp:long producer:long epoch:short sequence:int count:int record*     big-endian
 * record = length attributes:byte timestampDelta offsetDelta key value headers     all numbers zigzag varints
 * key, value = length byte*                                                       the length of null is -1
 * </pre>
 *
 * The consumer has checked their checksums.
 */
final class RecordBatches {
    private static final byte[] NO_HEADERS = {0};

    /** A piece ends with the batch that reaches either of these, as compression can hide any amount in a fetch. */
    private static final int PIECE_MESSAGES = 1 << 17;

    private static final int PIECE_BYTES = 16 << 20;
    private static final int LENGTH = 8;
    private static final int LENGTH_END = 12;
    private static final int MAGIC = 16;
    private static final int ATTRIBUTES = 21;
    private static final int LAST_OFFSET_DELTA = 23;
    private static final int BASE_TIMESTAMP = 27;
    private static final int MAX_TIMESTAMP = 35;
    private static final int COUNT = 57;
    private static final int RECORDS = 61;
    private static final byte MAGIC_VALUE = 2;
    private static final int CODEC_BITS = 7;
    private static final int STAMPED_BY_BROKER_BIT = 8;

    private final String topic;
    private final int partition;
    private @Nullable Decompression decompression;

    private RecordBatches(String topic, int partition) {
        this.topic = topic;
        this.partition = partition;
    }

    /** Batches of some messages, for {@link #read} alone: they have no checksum and no producer. */
    static byte[] of(List<Messages.Plain> messages) {
        ByteWriter out = new ByteWriter(256);
        List<Integer> starts = new ArrayList<>();
        for (int next = 0; next < messages.size(); ) {
            long base = messages.get(next).offset();
            int end = next + 1;
            while (end < messages.size()
                    && end - next < PIECE_MESSAGES
                    && messages.get(end).offset() - base <= Integer.MAX_VALUE) {
                end++;
            }
            starts.add(out.length());
            writeBatch(messages.subList(next, end), out);
            next = end;
        }
        ByteBuffer bytes = ByteBuffer.wrap(out.toBytes());
        starts.add(out.length());
        for (int batch = 0; batch + 1 < starts.size(); batch++) {
            bytes.putInt(starts.get(batch) + LENGTH, starts.get(batch + 1) - starts.get(batch) - LENGTH_END);
        }
        return bytes.array();
    }

    /** All but its length. */
    private static void writeBatch(List<Messages.Plain> messages, ByteWriter out) {
        Messages.Plain first = messages.get(0);
        byte[] header = ByteBuffer.allocate(RECORDS)
                .putLong(first.offset())
                .put(MAGIC, MAGIC_VALUE)
                .putInt(LAST_OFFSET_DELTA, (int)
                        (messages.get(messages.size() - 1).offset() - first.offset()))
                .putLong(BASE_TIMESTAMP, first.timestampMillis())
                .putInt(COUNT, messages.size())
                .array();
        out.writeRaw(header, 0, RECORDS);
        for (Messages.Plain message : messages) {
            writeRecord(
                    out,
                    Math.max(message.timestampMillis(), Messages.NO_TIMESTAMP) - first.timestampMillis(),
                    message.offset() - first.offset(),
                    message.key(),
                    message.value(),
                    encode(message.headers()));
        }
    }

    static byte[] encode(List<Header> headers) {
        return headers.isEmpty()
                ? NO_HEADERS
                : Header.write(headers, new ByteWriter(64)).toBytes();
    }

    /** Takes headers that are {@linkplain #encode encoded}. */
    static void writeRecord(
            ByteWriter out,
            long timestampDelta,
            long offsetDelta,
            byte @Nullable [] key,
            byte @Nullable [] value,
            byte[] headers) {
        // The byte is the record's attributes, of which there are none.
        out.writeLong(1L + sizeOf(timestampDelta) + sizeOf(offsetDelta) + sizeOf(key) + sizeOf(value) + headers.length)
                .writeByte(0)
                .writeLong(timestampDelta)
                .writeLong(offsetDelta);
        out.writeBytes(key).writeBytes(value).writeRaw(headers, 0, headers.length);
    }

    static int sizeOf(byte @Nullable [] part) {
        return part == null ? 1 : sizeOf(part.length) + part.length;
    }

    private static int sizeOf(long number) {
        return (Long.SIZE + 6 - Long.numberOfLeadingZeros(((number << 1) ^ (number >> 63)) | 1)) / 7;
    }

    /** Gives the messages from an offset on, in one or more pieces. The last ends at {@code nextOffset}, and may be empty. */
    static void read(String topic, int partition, byte[] bytes, long from, long nextOffset, Consumer<Messages> pieces) {
        RecordBatches reader = new RecordBatches(topic, partition);
        List<ByteBuffer> batches = reader.between(bytes, from, nextOffset);
        int next = 0;
        do {
            int end = next;
            int count = 0;
            while (end < batches.size() && count < PIECE_MESSAGES) {
                count += reader.count(batches.get(end++));
            }
            Messages.Builder messages = new Messages.Builder(count);
            while (next < end && messages.bytes() < PIECE_BYTES) {
                reader.add(batches.get(next++), messages);
            }
            long last = next < batches.size() ? nextOffset(batches.get(next - 1)) : nextOffset;
            pieces.accept(
                    messages.build(topic, partition, Long.MAX_VALUE).from(from).until(last));
        } while (next < batches.size());
    }

    private List<ByteBuffer> between(byte[] bytes, long from, long nextOffset) {
        List<ByteBuffer> batches = new ArrayList<>();
        ByteBuffer all = ByteBuffer.wrap(bytes);
        for (int at = 0; at < bytes.length; ) {
            long size = bytes.length - at < RECORDS ? 0 : LENGTH_END + (long) all.getInt(at + LENGTH);
            if (size < RECORDS || size > bytes.length - at || bytes[at + MAGIC] != MAGIC_VALUE) {
                long offset = batches.isEmpty() ? from : nextOffset(batches.get(batches.size() - 1));
                throw malformed(offset, new IOException("its header is not whole"));
            }
            ByteBuffer batch = all.slice(at, (int) size);
            if (nextOffset(batch) > from && batch.getLong(0) < nextOffset) {
                batches.add(batch);
            }
            at += batch.limit();
        }
        return batches;
    }

    private static long nextOffset(ByteBuffer batch) {
        return batch.getLong(0) + batch.getInt(LAST_OFFSET_DELTA) + 1;
    }

    /** Room is made for this many messages, so a large count is believed only if there are the bytes for it. */
    private int count(ByteBuffer batch) {
        int count = batch.getInt(COUNT);
        try {
            if (count < 0 || (count > PIECE_MESSAGES && count > records(batch).remaining())) {
                throw new IOException("it cannot have " + count + " records");
            }
            return count;
        } catch (IOException | IndexOutOfBoundsException | ArithmeticException e) {
            throw malformed(batch.getLong(0), e);
        }
    }

    private ByteBuffer records(ByteBuffer batch) throws IOException {
        ByteBuffer records = batch.slice(RECORDS, batch.limit() - RECORDS);
        int codec = batch.getShort(ATTRIBUTES) & CODEC_BITS;
        if (codec == 0) {
            return records;
        }
        decompression = decompression == null ? new Decompression() : decompression;
        return decompression.inflate(codec, records);
    }

    private void add(ByteBuffer batch, Messages.Builder messages) {
        int count = batch.getInt(COUNT);
        if (count == 0) {
            // Compaction leaves such batches, which have nothing to decompress whatever their attributes say.
            return;
        }
        long baseOffset = batch.getLong(0);
        try {
            ByteBuffer records = records(batch);
            byte[] bytes = records.array();
            ByteReader in = new ByteReader(bytes, records.arrayOffset());
            boolean stamped = (batch.getShort(ATTRIBUTES) & STAMPED_BY_BROKER_BIT) != 0;
            long baseTimestamp = batch.getLong(stamped ? MAX_TIMESTAMP : BASE_TIMESTAMP);
            for (int remaining = count; remaining > 0; remaining--) {
                addRecord(bytes, in, baseOffset, baseTimestamp, stamped, messages);
            }
            if (in.position() != records.arrayOffset() + records.limit()) {
                throw new IOException("its records do not fill it");
            }
        } catch (IOException | IndexOutOfBoundsException | ArithmeticException e) {
            throw malformed(baseOffset, e);
        }
    }

    private static void addRecord(
            byte[] bytes,
            ByteReader in,
            long baseOffset,
            long baseTimestamp,
            boolean stamped,
            Messages.Builder messages)
            throws IOException {
        int length = in.readInt();
        int end = in.position() + length;
        in.skip(1);
        long timestampDelta = in.readLong();
        messages.add(baseOffset + in.readLong(), stamped ? baseTimestamp : baseTimestamp + timestampDelta);
        int keyLength = in.readInt();
        if (keyLength >= 0) {
            messages.key(bytes, in.skip(keyLength), keyLength);
        }
        int valueLength = in.readInt();
        if (valueLength >= 0) {
            messages.value(bytes, in.skip(valueLength), valueLength);
        }
        int headers = in.position();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            in.skip(in.readInt());
            in.skip(Math.max(0, in.readInt()));
        }
        if (in.position() != end) {
            throw new IOException("a record is not as long as it says");
        }
        if (end - headers > 1) {
            messages.headers(bytes, headers, end - headers);
        }
    }

    private SqlException malformed(long offset, Exception cause) {
        return SqlState.DATA_CORRUPTED
                .error(
                        "the batch at offset %s of partition %s of topic \"%s\" is malformed: %s",
                        offset, partition, topic, cause)
                .causedBy(cause);
    }
}
