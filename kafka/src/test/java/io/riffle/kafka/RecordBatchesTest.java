package io.riffle.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.serdes.Messages;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MemoryRecordsBuilder;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordBatchesTest {
    private static List<Messages> read(ByteBuffer batches, long nextOffset) {
        List<Messages> pieces = new ArrayList<>();
        RecordBatches.read("t", 3, Utils.toArray(batches), 0, nextOffset, pieces::add);
        return pieces;
    }

    private static MemoryRecordsBuilder batch(ByteBuffer out, String compression, TimestampType stamps, long offset) {
        return MemoryRecords.builder(out, Compression.of(compression).build(), stamps, offset);
    }

    private static byte[] part(Random random) {
        byte[] bytes = new byte[random.nextInt(random.nextInt(30) == 0 ? 5000 : 4)];
        random.nextBytes(bytes);
        return random.nextInt(5) == 0 ? null : bytes;
    }

    private static ByteBuffer slice(Messages messages, int start, int end) {
        return end < 0 ? null : ByteBuffer.wrap(messages.data(), start, end - start);
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip", "snappy", "lz4", "zstd"})
    void messagesAreThoseThatKafkaDecodes(String compression) {
        Random random = new Random(1);
        ByteBuffer log = ByteBuffer.allocate(4 << 20);
        long offset = 1L << 33;
        for (int each = 0; each < 40; each++) {
            TimestampType stamps = each % 3 == 0 ? TimestampType.LOG_APPEND_TIME : TimestampType.CREATE_TIME;
            try (MemoryRecordsBuilder batch = batch(log, compression, stamps, offset)) {
                for (int count = 1 + random.nextInt(150); count > 0; count--) {
                    Header[] headers = new Header[random.nextInt(3)];
                    Arrays.setAll(headers, header -> new RecordHeader("h", part(random)));
                    offset += random.nextInt(3);
                    batch.appendWithOffset(
                            offset++, random.nextLong(-1, 1L << 42), part(random), part(random), headers);
                }
            }
        }

        Messages messages = read(log.flip(), offset + 2).get(0);

        int at = 0;
        for (Record record : MemoryRecords.readableRecords(log).records()) {
            assertThat(messages.offset(at)).isEqualTo(record.offset());
            assertThat(messages.timestampMillis(at)).isEqualTo(record.timestamp());
            assertThat(slice(messages, messages.keyStart(at), messages.keyEnd(at)))
                    .isEqualTo(record.key());
            assertThat(slice(messages, messages.valueStart(at), messages.valueEnd(at)))
                    .isEqualTo(record.value());
            at++;
        }
        assertThat(messages.size()).isEqualTo(at);
        assertThat(messages.nextOffset()).isEqualTo(offset + 2);
        assertThat(messages.from(messages.offset(7)).size()).isEqualTo(at - 7);
    }

    @Test
    void aFetchThatInflatesGreatlyComesInPiecesThatJoinUp() {
        ByteBuffer log = ByteBuffer.allocate(1 << 20);
        for (int offset = 0; offset < 5; offset++) {
            try (MemoryRecordsBuilder batch = batch(log, "zstd", TimestampType.CREATE_TIME, offset)) {
                batch.append(0, null, new byte[9 << 20]);
            }
        }

        List<Messages> pieces = read(log.flip(), 6);

        assertThat(pieces).extracting(Messages::size).containsExactly(2, 2, 1);
        assertThat(pieces).extracting(Messages::nextOffset).containsExactly(2L, 4L, 6L);
    }

    @Test
    void aBatchThatCompactionHasEmptiedHasNoMessages() {
        ByteBuffer log = ByteBuffer.allocate(DefaultRecordBatch.RECORD_BATCH_OVERHEAD);
        DefaultRecordBatch.writeEmptyHeader(
                log, RecordBatch.MAGIC_VALUE_V2, 1, (short) 0, 0, 4, 9, 0, TimestampType.CREATE_TIME, 0, false, false);

        assertThat(read(log.flip(), 10)).extracting(Messages::size).containsExactly(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aBatchWithAWrongCountIsRefusedByItsOffset(int count) {
        ByteBuffer log = ByteBuffer.allocate(1000);
        try (MemoryRecordsBuilder batch = batch(log, "none", TimestampType.CREATE_TIME, 17)) {
            batch.append(0, null, new byte[3]);
            batch.append(0, null, new byte[3]);
        }
        log.flip().putInt(DefaultRecordBatch.RECORDS_COUNT_OFFSET, count);

        assertThatThrownBy(() -> read(log, 19))
                .hasMessageContaining("the batch at offset 17 of partition 3 of topic \"t\" is malformed");
    }
}
