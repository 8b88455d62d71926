package io.riffle.topology.streams;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.kafka.RecordBatches;
import io.riffle.kafka.WholeFetches;
import io.riffle.serdes.Messages;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;

/**
 * Folds each partition's share of a poll into one record, since Streams spends more on a record than a query does. Its
 * value is record batches, and its key the offset that follows them and whether more messages are waiting.
 *
 * <p>Streams commits the offset of the next record that it has queued, so a fold carries the offset of its first
 * batch. That may begin with messages that have been read before. A poll that passes only transaction markers gives an
 * empty fold, or a read would wait for them for ever.
 */
public final class Folding {
    private Folding() {}

    static ConsumerRecords<byte[], byte[]> fold(
            ConsumerRecords<byte[], byte[]> records, Predicate<TopicPartition> isBehind) {
        Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> folds = new HashMap<>();
        records.nextOffsets().forEach((partition, next) -> {
            if (next.offset() == 0) {
                // A poll also names partitions that are still empty, and there is no offset before their first.
                return;
            }
            byte[] batches = join(records.records(partition));
            long first = batches.length == 0
                    ? next.offset() - 1
                    : ByteBuffer.wrap(batches).getLong();
            byte[] key = new ByteWriter(16)
                    .writeLong(next.offset())
                    .writeBoolean(isBehind.test(partition))
                    .toBytes();
            folds.put(
                    partition,
                    List.of(new ConsumerRecord<>(partition.topic(), partition.partition(), first, key, batches)));
        });
        if (!folds.keySet().containsAll(records.partitions())) {
            throw new IllegalStateException("a poll has records without their next offset");
        }
        return new ConsumerRecords<>(folds, records.nextOffsets());
    }

    private static byte[] join(List<ConsumerRecord<byte[], byte[]>> share) {
        if (share.size() == 1) {
            return batchesOf(share.get(0));
        }
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        share.forEach(record -> joined.writeBytes(batchesOf(record)));
        return joined.toByteArray();
    }

    /** A record comes by itself if it is of a format from before batches, or {@link WholeFetches} could not wrap it. */
    private static byte[] batchesOf(ConsumerRecord<byte[], byte[]> record) {
        if (WholeFetches.isParcel(record)) {
            return record.value();
        }
        SimpleRecord alone =
                new SimpleRecord(Math.max(record.timestamp(), Messages.NO_TIMESTAMP), record.key(), record.value());
        return Utils.toArray(MemoryRecords.withRecords(record.offset(), Compression.NONE, alone)
                .buffer());
    }

    /** Gives a fold's messages in pieces, each with whether more are waiting. */
    public static void unfold(
            String topic, int partition, byte[] key, byte[] value, BiConsumer<Messages, Boolean> pieces) {
        ByteReader in = new ByteReader(key);
        long nextOffset = in.readLong();
        boolean behind = in.readBoolean();
        RecordBatches.read(
                topic,
                partition,
                value,
                nextOffset,
                piece -> pieces.accept(piece, behind || piece.nextOffset() < nextOffset));
    }
}
