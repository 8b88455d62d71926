package io.riffle.kafka;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.ClientResponse;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MemoryRecordsBuilder;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.FetchResponse;

/**
 * Has a consumer hand over record batches as they were fetched. Taking them apart into objects costs it several times
 * what {@link RecordBatches} needs, and more than most queries do.
 *
 * <p>Before the consumer sees a fetch, each stretch of batches is wrapped in a <i>parcel</i>: a batch of one record, at
 * the stretch's last offset, whose value is the stretch. Parcels keep the leader's epoch and the transaction, and markers
 * stay as they are. So positions, aborted transactions, truncation and errors all remain the consumer's work.
 */
final class WholeFetches {

    private static final int PARCEL_OVERHEAD = 160;

    /** Batches that lie side by side and share a fate. */
    private record Stretch(RecordBatch last, int from, int to) {
        boolean takes(RecordBatch next) {
            return isWrapped(last) && isWrapped(next) && transactionOf(last) == transactionOf(next);
        }
    }

    private WholeFetches() {}

    /** Must precede the consumer's first use. Returns whether it worked; if not, polls bring ordinary records. */
    static boolean install(KafkaConsumer<byte[], byte[]> consumer) {
        ClientTap tap = (request, handler) -> response -> {
            wrapAll(response);
            handler.onComplete(response);
        };
        return tap.install(consumer, "delegate", "client", "client");
    }

    private static void wrapAll(ClientResponse response) {
        if (response.responseBody() instanceof FetchResponse fetch) {
            for (FetchResponseData.FetchableTopicResponse topic : fetch.data().responses()) {
                for (FetchResponseData.PartitionData partition : topic.partitions()) {
                    if (partition.records() instanceof MemoryRecords records) {
                        partition.setRecords(wrap(records));
                    }
                }
            }
        }
    }

    static MemoryRecords wrap(MemoryRecords records) {
        try {
            List<Stretch> stretches = stretches(records);
            if (stretches.isEmpty()) {
                return records;
            }
            ByteBuffer out = ByteBuffer.allocate(records.sizeInBytes() + PARCEL_OVERHEAD * stretches.size());
            for (Stretch stretch : stretches) {
                ByteBuffer source = records.buffer();
                write(
                        stretch.last(),
                        source.slice(source.position() + stretch.from(), stretch.to() - stretch.from()),
                        out);
            }
            return MemoryRecords.readableRecords(out.flip());
        } catch (RuntimeException e) {
            // The consumer says what is wrong with them, and at which offset.
            return records;
        }
    }

    /** A fetch may end within a batch, which is left out. */
    private static List<Stretch> stretches(MemoryRecords records) {
        List<Stretch> stretches = new ArrayList<>();
        int at = 0;
        for (RecordBatch batch : records.batches()) {
            int last = stretches.size() - 1;
            int from = last >= 0 && stretches.get(last).takes(batch)
                    ? stretches.remove(last).from()
                    : at;
            if (isWrapped(batch)) {
                // Nobody else looks at the checksum of an aborted batch, whose header is trusted here.
                batch.ensureValid();
            }
            at += batch.sizeInBytes();
            stretches.add(new Stretch(batch, from, at));
        }
        return stretches;
    }

    private static boolean isWrapped(RecordBatch batch) {
        return batch instanceof DefaultRecordBatch && !batch.isControlBatch();
    }

    private static long transactionOf(RecordBatch batch) {
        return batch.isTransactional() ? batch.producerId() : RecordBatch.NO_PRODUCER_ID;
    }

    private static void write(RecordBatch last, ByteBuffer batches, ByteBuffer out) {
        if (!isWrapped(last)) {
            out.put(batches);
            return;
        }
        try (MemoryRecordsBuilder parcel = MemoryRecords.builder(
                out,
                RecordBatch.MAGIC_VALUE_V2,
                Compression.NONE,
                TimestampType.CREATE_TIME,
                last.lastOffset(),
                RecordBatch.NO_TIMESTAMP,
                transactionOf(last),
                (short) 0,
                0,
                last.isTransactional(),
                last.partitionLeaderEpoch())) {
            parcel.append(RecordBatch.NO_TIMESTAMP, ByteBuffer.wrap(ConsumerReader.PARCEL_KEY), batches);
        }
    }
}
