package io.riffle.topology.streams;

import io.riffle.serdes.Messages;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Folds each partition's share of a poll into one record, since Streams spends more on a record than a query does.
 *
 * <p>Streams commits the offset of the next record that it has queued, so a fold carries the offset of its first
 * message. A poll that passes only transaction markers gives an empty fold, or a read would wait for them for ever.
 */
public final class Folding {
    /** The keys of folds, known by identity. They say whether the partition has more messages waiting. */
    private static final byte[] LEVEL = new byte[0];

    private static final byte[] BEHIND = new byte[0];

    private static final Messages.Parts<ConsumerRecord<byte[], byte[]>> PARTS = new Messages.Parts<>() {
        @Override
        public long offset(ConsumerRecord<byte[], byte[]> record) {
            return record.offset();
        }

        @Override
        public byte @Nullable [] key(ConsumerRecord<byte[], byte[]> record) {
            return record.key();
        }

        @Override
        public byte @Nullable [] value(ConsumerRecord<byte[], byte[]> record) {
            return record.value();
        }

        @Override
        public long timestampMillis(ConsumerRecord<byte[], byte[]> record) {
            return record.timestamp();
        }
    };

    private Folding() {}

    static boolean isFold(byte @Nullable [] key) {
        return key == LEVEL || key == BEHIND;
    }

    static boolean isBehind(byte @Nullable [] key) {
        return key == BEHIND;
    }

    /** One partition's share of a poll. */
    public static Messages messages(
            ConsumerRecords<byte[], byte[]> records, TopicPartition partition, long nextOffset) {
        return new Messages(
                partition.topic(), partition.partition(), Messages.fold(records.records(partition), PARTS, nextOffset));
    }

    static ConsumerRecords<byte[], byte[]> fold(
            ConsumerRecords<byte[], byte[]> records, Predicate<TopicPartition> isBehind) {
        Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> folds = new HashMap<>();
        records.nextOffsets().forEach((partition, next) -> {
            if (next.offset() == 0) {
                // A poll also names partitions that are still empty, and there is no offset before their first.
                return;
            }
            List<ConsumerRecord<byte[], byte[]>> share = records.records(partition);
            long first = share.isEmpty() ? next.offset() - 1 : share.get(0).offset();
            byte[] folded = Messages.fold(share, PARTS, next.offset());
            folds.put(
                    partition,
                    List.of(new ConsumerRecord<>(
                            partition.topic(),
                            partition.partition(),
                            first,
                            isBehind.test(partition) ? BEHIND : LEVEL,
                            folded)));
        });
        if (!folds.keySet().containsAll(records.partitions())) {
            throw new IllegalStateException("a poll has records without their next offset");
        }
        return new ConsumerRecords<>(folds, records.nextOffsets());
    }
}
