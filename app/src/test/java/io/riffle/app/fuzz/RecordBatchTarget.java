package io.riffle.app.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.kafka.Block;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.DefaultRecord;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.ByteBufferOutputStream;

/**
 * One record batch, against Kafka's own decoder. The codecs are not Riffle's, so the input is a batch that is not compressed, and its first byte
 * says how to compress it.
 */
final class RecordBatchTarget implements Target {
    private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
    private static final Partition PARTITION = new Partition("t", 0);
    private static final int HEADER = DefaultRecordBatch.RECORD_BATCH_OVERHEAD;
    private static final int LENGTH = 8;
    private static final int MAGIC = 16;
    private static final int CODEC = 22;
    private static final long LAST_OFFSET = 1L << 60;

    @Override
    public List<byte[]> seeds() {
        Header[] headers = {new RecordHeader("h", new byte[2]), new RecordHeader("é", (byte[]) null)};
        SimpleRecord[] records = {
            new SimpleRecord(1000, "k".getBytes(UTF_8), "value".getBytes(UTF_8), headers),
            new SimpleRecord(5, null, (byte[]) null)
        };
        return Stream.of(TimestampType.CREATE_TIME, TimestampType.LOG_APPEND_TIME)
                .map(stamps -> Utils.toArray(MemoryRecords.withRecords((byte) 2, 17, Compression.NONE, stamps, records)
                        .buffer()))
                .flatMap(batch -> IntStream.range(0, CODECS.size()).mapToObj(codec -> Target.input(codec, batch)))
                .toList();
    }

    @Override
    public boolean check(byte[] input) {
        byte[] batch = Arrays.copyOfRange(input, 1, input.length);
        if (batch.length >= HEADER) {
            batch[CODEC] &= ~7;
        }
        read(batch);
        if (batch.length < HEADER) {
            return false;
        }
        ByteBuffer.wrap(batch)
                .putInt(LENGTH, batch.length - LENGTH - Integer.BYTES)
                .put(MAGIC, (byte) 2);
        Optional<List<Messages.Plain>> messages = read(compressed(batch, (input[0] & 0xFF) % CODECS.size()));
        byKafka(batch)
                .ifPresent(expected ->
                        assertThat(messages.map(RecordBatchTarget::texts)).contains(expected));
        messages.filter(RecordBatchTarget::areAsAConsumerGivesThem)
                .ifPresent(all -> assertThat(read(Block.of(PARTITION, 0, LAST_OFFSET, all, true)
                                        .batches())
                                .map(RecordBatchTarget::texts))
                        .contains(texts(all)));
        return messages.isPresent();
    }

    private static boolean areAsAConsumerGivesThem(List<Messages.Plain> all) {
        return all.stream().allMatch(message -> message.timestampMillis() >= Messages.NO_TIMESTAMP)
                && IntStream.range(1, all.size())
                        .allMatch(next ->
                                all.get(next - 1).offset() < all.get(next).offset());
    }

    private static byte[] compressed(byte[] batch, int codec) {
        ByteBufferOutputStream out = new ByteBufferOutputStream(batch.length + 64);
        out.write(batch, 0, HEADER);
        try (OutputStream records = Compression.of(CODECS.get(codec)).build().wrapForOutput(out, (byte) 2)) {
            records.write(batch, HEADER, batch.length - HEADER);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        ByteBuffer whole = out.buffer().flip();
        return Utils.toArray(
                whole.putInt(LENGTH, whole.limit() - LENGTH - Integer.BYTES).put(CODEC, (byte) (batch[CODEC] | codec)));
    }

    private static Optional<List<Messages.Plain>> read(byte[] batches) {
        List<Messages.Plain> all = new ArrayList<>();
        try {
            new Block(PARTITION, 0, LAST_OFFSET, batches, true).read(piece -> all.addAll(piece.plain()));
            return Optional.of(all);
        } catch (SqlException e) {
            assertThat(e.state()).isEqualTo(SqlState.DATA_CORRUPTED);
            return Optional.empty();
        }
    }

    /** Nothing unless Kafka takes the batch, and a broker could have given it its offsets. */
    private static Optional<List<String>> byKafka(byte[] bytes) {
        List<String> all = new ArrayList<>();
        try {
            RecordBatch batch = MemoryRecords.readableRecords(ByteBuffer.wrap(bytes))
                    .batches()
                    .iterator()
                    .next();
            long next = batch.baseOffset();
            for (Record record : batch) {
                if (next < 0
                        || record.offset() < next
                        || record.offset() > Math.min(batch.lastOffset(), LAST_OFFSET - 1)) {
                    return Optional.empty();
                }
                next = record.offset() + 1;
                all.add(text(
                        record.offset(),
                        record.timestamp(),
                        Utils.toNullableArray(record.key()),
                        Utils.toNullableArray(record.value()),
                        Stream.of(record.headers()).map(header -> header.key() + Arrays.toString(header.value()))));
            }
            return all.isEmpty() || !isShortest(batch, bytes) ? Optional.empty() : Optional.of(all);
        } catch (RuntimeException e) {
            return Optional.empty();
        }
    }

    /** Kafka drops the high bits of a number that is too long, and takes any negative length for null. No producer writes either. */
    private static boolean isShortest(RecordBatch batch, byte[] bytes) {
        ByteArrayOutputStream again = new ByteArrayOutputStream();
        long baseTimestamp = ((DefaultRecordBatch) batch).baseTimestamp();
        byte[] asWritten = bytes.clone();
        asWritten[CODEC] &= ~8;
        try {
            for (Record record :
                    MemoryRecords.readableRecords(ByteBuffer.wrap(asWritten)).records()) {
                DefaultRecord.writeTo(
                        new DataOutputStream(again),
                        (int) (record.offset() - batch.baseOffset()),
                        record.timestamp() - baseTimestamp,
                        record.key(),
                        record.value(),
                        record.headers());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Arrays.equals(again.toByteArray(), Arrays.copyOfRange(bytes, HEADER, bytes.length));
    }

    private static List<String> texts(List<Messages.Plain> messages) {
        return messages.stream()
                .map(message -> text(
                        message.offset(),
                        message.timestampMillis(),
                        message.key(),
                        message.value(),
                        message.headers().stream().map(header -> header.name() + Arrays.toString(header.value()))))
                .toList();
    }

    private static String text(long offset, long timestamp, byte[] key, byte[] value, Stream<String> headers) {
        return offset + " " + timestamp + Arrays.toString(key) + Arrays.toString(value) + headers.toList();
    }
}
