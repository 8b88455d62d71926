package io.riffle.kafka;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.error.SqlState;
import io.riffle.serdes.Messages;
import io.riffle.serdes.row.Header;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MemoryRecordsBuilder;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.BufferSupplier;

/**
 * Turns Kafka's record batches into {@link Messages}, with no object for a record. The headers of batches and compression are left to
 * Kafka's classes. The records are as its protocol has them:
 *
 * <pre>
 * record = length attributes:byte timestampDelta offsetDelta key value headers     all numbers zigzag varints
 * key, value = length byte*                                                       the length of null is -1
 * </pre>
 */
final class RecordBatches {
    /** A piece ends with the batch that reaches either of these, as compression can hide any amount in a fetch. */
    private static final int PIECE_MESSAGES = 1 << 17;

    private static final int PIECE_BYTES = 16 << 20;

    private final String topic;
    private final int partition;
    private final BufferSupplier buffers = BufferSupplier.create();
    private byte[] inflated = new byte[1024];

    private RecordBatches(String topic, int partition) {
        this.topic = topic;
        this.partition = partition;
    }

    /** One batch of some messages, or no bytes for none. */
    static byte[] of(List<Messages.Plain> messages) {
        if (messages.isEmpty()) {
            return new byte[0];
        }
        try (MemoryRecordsBuilder batch = MemoryRecords.builder(
                ByteBuffer.allocate(256),
                Compression.NONE,
                TimestampType.CREATE_TIME,
                messages.get(0).offset())) {
            for (Messages.Plain message : messages) {
                long timestamp = Math.max(message.timestampMillis(), Messages.NO_TIMESTAMP);
                batch.appendWithOffset(
                        message.offset(),
                        new SimpleRecord(timestamp, message.key(), message.value(), kafkas(message.headers())));
            }
            return Utils.toArray(batch.build().buffer());
        }
    }

    static RecordHeader[] kafkas(List<Header> headers) {
        return headers.stream()
                .map(header -> new RecordHeader(header.name(), header.value()))
                .toArray(RecordHeader[]::new);
    }

    /** Gives the messages from an offset on, in one or more pieces. The last ends at {@code nextOffset}, and may be empty. */
    static void read(String topic, int partition, byte[] bytes, long from, long nextOffset, Consumer<Messages> pieces) {
        List<DefaultRecordBatch> batches = new ArrayList<>();
        MemoryRecords.readableRecords(ByteBuffer.wrap(bytes)).batches().forEach(batch -> {
            if (batch.lastOffset() >= from && batch.baseOffset() < nextOffset) {
                batches.add((DefaultRecordBatch) batch);
            }
        });
        RecordBatches reader = new RecordBatches(topic, partition);
        int next = 0;
        do {
            int end = next;
            int count = 0;
            while (end < batches.size() && count < PIECE_MESSAGES) {
                count += batches.get(end++).countOrNull();
            }
            Messages.Builder messages = new Messages.Builder(count);
            while (next < end && messages.bytes() < PIECE_BYTES) {
                reader.add(batches.get(next++), messages);
            }
            long last = next < batches.size() ? batches.get(next - 1).nextOffset() : nextOffset;
            pieces.accept(
                    messages.build(topic, partition, Long.MAX_VALUE).from(from).until(last));
        } while (next < batches.size());
    }

    private void add(DefaultRecordBatch batch, Messages.Builder messages) {
        try {
            int length = inflate(batch);
            ByteReader in = new ByteReader(inflated);
            long baseOffset = batch.baseOffset();
            boolean stamped = batch.timestampType() == TimestampType.LOG_APPEND_TIME;
            long baseTimestamp = stamped ? batch.maxTimestamp() : batch.baseTimestamp();
            for (int remaining = batch.countOrNull(); remaining > 0; remaining--) {
                addRecord(in, baseOffset, baseTimestamp, stamped, messages);
            }
            if (in.position() != length) {
                throw new IOException("its records do not fill it");
            }
        } catch (IOException | IndexOutOfBoundsException | ArithmeticException e) {
            throw SqlState.DATA_CORRUPTED
                    .error(
                            "the batch at offset %s of partition %s of topic \"%s\" is malformed: %s",
                            batch.baseOffset(), partition, topic, e)
                    .causedBy(e);
        }
    }

    private void addRecord(
            ByteReader in, long baseOffset, long baseTimestamp, boolean stamped, Messages.Builder messages) {
        int length = in.readInt();
        int end = in.position() + length;
        in.skip(1);
        long timestampDelta = in.readLong();
        messages.add(baseOffset + in.readLong(), stamped ? baseTimestamp : baseTimestamp + timestampDelta);
        int keyLength = in.readInt();
        if (keyLength >= 0) {
            messages.key(inflated, in.skip(keyLength), keyLength);
        }
        int valueLength = in.readInt();
        if (valueLength >= 0) {
            messages.value(inflated, in.skip(valueLength), valueLength);
        }
        int headerLength = end - in.position();
        int headers = in.skip(headerLength);
        if (headerLength > 1) {
            messages.headers(inflated, headers, headerLength);
        }
    }

    /** Returns how many bytes the batch's records have. */
    private int inflate(DefaultRecordBatch batch) throws IOException {
        if (batch.countOrNull() == 0) {
            // Compaction leaves such batches, which have nothing to decompress whatever their attributes say.
            return 0;
        }
        try (InputStream in = batch.recordInputStream(buffers)) {
            int length = in.readNBytes(inflated, 0, inflated.length);
            while (length == inflated.length) {
                inflated = Arrays.copyOf(inflated, Math.max(Math.multiplyExact(length, 2), 2 * batch.sizeInBytes()));
                length += in.readNBytes(inflated, length, inflated.length - length);
            }
            return length;
        }
    }
}
