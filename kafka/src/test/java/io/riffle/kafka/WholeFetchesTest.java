package io.riffle.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;

class WholeFetchesTest {
    private static final SimpleRecord[] TWO = {new SimpleRecord(new byte[1]), new SimpleRecord(new byte[2])};

    private static MemoryRecords plain(long offset) {
        return MemoryRecords.withRecords(offset, Compression.lz4().build(), TWO);
    }

    private static MemoryRecords of(long producer, long offset) {
        return MemoryRecords.withTransactionalRecords(offset, Compression.NONE, producer, (short) 0, 0, 5, TWO);
    }

    private static ByteBuffer join(MemoryRecords... batches) {
        ByteBuffer log = ByteBuffer.allocate(2000);
        Stream.of(batches).forEach(batch -> log.put(batch.buffer()));
        return log.flip();
    }

    private static String describe(RecordBatch batch) {
        if (batch.isControlBatch()) {
            return "marker at " + batch.lastOffset();
        }
        List<Long> offsets = new ArrayList<>();
        MemoryRecords.readableRecords(batch.iterator().next().value())
                .records()
                .forEach(record -> offsets.add(record.offset()));
        return "%s at %s of producer %s".formatted(offsets, batch.lastOffset(), batch.producerId());
    }

    @Test
    void aParcelHoldsWholeBatchesThatShareTheirTransaction() {
        MemoryRecords abort = MemoryRecords.withEndTransactionMarker(
                8, 0, 5, 7, (short) 0, new EndTransactionMarker(ControlRecordType.ABORT, 0));
        ByteBuffer log = join(plain(0), plain(2), of(7, 4), of(7, 6), abort, of(7, 9), of(8, 11), plain(13));

        MemoryRecords wrapped = WholeFetches.wrap(MemoryRecords.readableRecords(log.limit(log.limit() - 1)));

        assertThat(wrapped.batches())
                .extracting(WholeFetchesTest::describe)
                .containsExactly(
                        "[0, 1, 2, 3] at 3 of producer -1",
                        "[4, 5, 6, 7] at 7 of producer 7",
                        "marker at 8",
                        "[9, 10] at 10 of producer 7",
                        "[11, 12] at 12 of producer 8");
    }

    @Test
    void aFetchWithAWrongChecksumIsLeftToTheConsumer() {
        ByteBuffer log = join(plain(0), of(7, 2));
        MemoryRecords fetched = MemoryRecords.readableRecords(log.put(log.limit() - 2, (byte) 9));

        assertThat(WholeFetches.wrap(fetched)).isSameAs(fetched);
    }

    /** A version of Kafka that has moved the fields would else only be slower. */
    @Test
    void theTapFitsThisVersionOfTheConsumer() {
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", "127.0.0.1:1"), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            assertThat(WholeFetches.install(consumer)).isTrue();
        }
    }
}
