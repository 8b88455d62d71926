package io.riffle.kafka;

import io.riffle.core.batch.ByteWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.RequestCompletionHandler;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.ProduceRequest;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.ByteBufferOutputStream;

/**
 * Has a producer send record batches that are made already. It spends several times as much on a record as encoding the
 * record takes.
 *
 * <p>The producer is given each batch as the value of one record, a <i>parcel</i>, which it must neither compress nor batch
 * with others. On the way out the batch takes the parcel's place, with its producer id and epoch. So transactions, fencing,
 * retries and leaders all remain the producer's work.
 *
 * <p>The producer's sequence numbers count parcels, and the broker's must count records. A parcel is first sent after the
 * one before it, which says where it starts; a retry gets the same number again, so the broker still knows a duplicate.
 */
final class WholeSends implements ClientTap {
    /** More than the five batches that a producer has in flight. */
    private static final int REMEMBERED = 16;

    private final String topic;
    private final Compression compression;

    /** For each partition, the first sequence numbers of the latest parcels. Only the producer's thread uses it. */
    private final Map<Integer, int[]> sequences = new HashMap<>();

    private volatile boolean hasOpened;

    /** All that the producer sends to the topic must be parcels. */
    WholeSends(String topic, String codec) {
        this.topic = topic;
        this.compression = Compression.of(codec).build();
    }

    boolean install(KafkaProducer<byte[], byte[]> producer) {
        return install(producer, "sender", "client");
    }

    /** Whether any parcel has come by, which shows that the tap works. */
    boolean hasOpened() {
        return hasOpened;
    }

    /** The value of a parcel: a batch whose header has only its count so far, and at its start the latest timestamp. The parcel has the first. */
    byte[] parcel(ByteWriter records, int count, long latestMillis) {
        ByteBufferOutputStream batch = new ByteBufferOutputStream(records.length() + 256);
        batch.position(DefaultRecordBatch.RECORD_BATCH_OVERHEAD);
        try (OutputStream out = compression.wrapForOutput(batch, RecordBatch.MAGIC_VALUE_V2)) {
            records.writeTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Utils.toArray(
                batch.buffer().flip().putLong(0, latestMillis).putInt(DefaultRecordBatch.RECORDS_COUNT_OFFSET, count));
    }

    @Override
    public RequestCompletionHandler onRequest(AbstractRequest.Builder<?> request, RequestCompletionHandler handler) {
        if (request instanceof ProduceRequest.Builder produce) {
            for (ProduceRequestData.TopicProduceData data :
                    produce.build().data().topicData()) {
                if (data.name().equals(topic)) {
                    data.partitionData()
                            .forEach(each -> each.setRecords(open(each.index(), (MemoryRecords) each.records())));
                }
            }
        }
        return handler;
    }

    MemoryRecords open(int partition, MemoryRecords sent) {
        RecordBatch outer = sent.batches().iterator().next();
        if (outer.lastOffset() != outer.baseOffset() || outer.isCompressed()) {
            throw new IllegalStateException("the producer has batched or compressed a parcel");
        }
        Record parcel = outer.iterator().next();
        ByteBuffer batch = parcel.value().slice();
        int count = batch.getInt(DefaultRecordBatch.RECORDS_COUNT_OFFSET);
        int[] firsts = sequences.computeIfAbsent(partition, added -> new int[REMEMBERED]);
        int first = outer.baseSequence() == 0 ? 0 : firsts[outer.baseSequence() % REMEMBERED];
        firsts[(outer.baseSequence() % REMEMBERED + 1) % REMEMBERED] =
                DefaultRecordBatch.incrementSequence(first, count);
        DefaultRecordBatch.writeHeader(
                batch.duplicate(),
                0,
                count - 1,
                batch.remaining(),
                RecordBatch.MAGIC_VALUE_V2,
                compression.type(),
                TimestampType.CREATE_TIME,
                parcel.timestamp(),
                batch.getLong(0),
                outer.producerId(),
                outer.producerEpoch(),
                first,
                outer.isTransactional(),
                false,
                false,
                RecordBatch.NO_PARTITION_LEADER_EPOCH,
                count);
        hasOpened = true;
        return MemoryRecords.readableRecords(batch);
    }
}
