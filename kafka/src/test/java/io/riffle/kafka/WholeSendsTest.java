package io.riffle.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.ByteWriter;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;

class WholeSendsTest {
    private final WholeSends sends = new WholeSends("t", "lz4");

    /** What the producer makes of a parcel. Only the count of its records is looked at. */
    private MemoryRecords parcel(int epoch, int sequence, int count) {
        return MemoryRecords.withTransactionalRecords(
                Compression.NONE,
                7,
                (short) epoch,
                sequence,
                new SimpleRecord(sends.parcel(new ByteWriter(1), count, 0)));
    }

    private String sent(int partition, MemoryRecords parcel) {
        RecordBatch batch = sends.open(partition, parcel).batches().iterator().next();
        batch.ensureValid();
        assertThat(batch.isTransactional()).isTrue();
        assertThat(batch.producerId()).isEqualTo(7);
        return "%s: %s to %s".formatted(batch.producerEpoch(), batch.baseSequence(), batch.lastSequence());
    }

    @Test
    void sequencesCountRecordsAndARetryGetsTheSameOnes() {
        MemoryRecords retried = parcel(0, 1, 5);

        assertThat(sent(0, parcel(0, 0, 10))).isEqualTo("0: 0 to 9");
        assertThat(sent(1, parcel(0, 0, 3))).isEqualTo("0: 0 to 2");
        assertThat(sent(0, retried)).isEqualTo("0: 10 to 14");
        assertThat(sent(0, parcel(0, 2, 1))).isEqualTo("0: 15 to 15");
        assertThat(sent(0, retried)).isEqualTo("0: 10 to 14");
        for (int sequence = 3; sequence < 100; sequence++) {
            assertThat(sent(0, parcel(0, sequence, 2))).startsWith("0: " + (10 + 2 * sequence) + " ");
        }
    }

    @Test
    void aNewEpochOfTheProducerStartsFromZero() {
        sent(0, parcel(0, 0, 10));
        sent(0, parcel(0, 1, 10));

        assertThat(sent(0, parcel(1, 0, 4))).isEqualTo("1: 0 to 3");
        assertThat(sent(0, parcel(1, 1, 4))).isEqualTo("1: 4 to 7");
    }

    @Test
    void sequencesWrapAsKafkasDo() {
        sent(0, parcel(0, 0, Integer.MAX_VALUE));

        assertThat(sent(0, parcel(0, 1, 3))).isEqualTo("0: " + Integer.MAX_VALUE + " to 1");
        assertThat(sent(0, parcel(0, 2, 1))).isEqualTo("0: 2 to 2");
    }
}
