package io.riffle.topology.streams;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.topology.epoch.Letter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Folds each partition's share of a poll into one record, so that a task takes all its envelopes in one call.
 *
 * <p>Streams commits the offset of the next record that it has queued, so a fold carries that of its first envelope. A
 * poll that passes only markers gives an empty fold, which keeps a task's own offset level with its group's.
 *
 * <pre>
 * fold = nextOffset n (offset envelope:bytes)*
 * </pre>
 */
final class Folding {
    private Folding() {}

    /** Takes the position of each partition whose task is due, and gives that an empty fold if it has no other. */
    static ConsumerRecords<byte[], byte[]> fold(
            ConsumerRecords<byte[], byte[]> records, Map<TopicPartition, Long> due) {
        Map<TopicPartition, OffsetAndMetadata> nextOffsets = new HashMap<>(records.nextOffsets());
        due.forEach((partition, position) -> nextOffsets.putIfAbsent(partition, new OffsetAndMetadata(position)));
        Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> folds = new HashMap<>();
        nextOffsets.forEach((partition, next) -> {
            List<ConsumerRecord<byte[], byte[]>> share = records.records(partition);
            ByteWriter out = new ByteWriter(20
                    + share.stream()
                            .mapToInt(record -> 20 + record.value().length)
                            .sum());
            out.writeLong(next.offset())
                    .writeAll(share, record -> out.writeLong(record.offset()).writeBytes(record.value()));
            long first = share.isEmpty() ? next.offset() : share.get(0).offset();
            folds.put(
                    partition,
                    List.of(new ConsumerRecord<>(
                            partition.topic(), partition.partition(), first, null, out.toBytes())));
        });
        if (!folds.keySet().containsAll(records.partitions())) {
            throw new IllegalStateException("a poll has records without their next offset");
        }
        return new ConsumerRecords<>(folds, nextOffsets);
    }

    /** Gives the letters of a fold by their offsets, and the offset that follows them. */
    static void unfold(byte[] fold, ObjLongConsumer<SortedMap<Long, List<Letter>>> task) {
        ByteReader in = new ByteReader(fold);
        long nextOffset = in.readLong();
        SortedMap<Long, List<Letter>> envelopes = new TreeMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            envelopes.put(in.readLong(), Letter.unpack(fold, in.skip(in.readInt())));
        }
        task.accept(envelopes, nextOffset);
    }
}
