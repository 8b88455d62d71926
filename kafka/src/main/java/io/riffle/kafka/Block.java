package io.riffle.kafka;

import io.riffle.core.topic.TopicSet;
import io.riffle.serdes.Messages;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/**
 * The committed messages between two offsets of a partition, as they were fetched.
 *
 * @param batches Kafka's record batches. The first may begin before the block does
 * @param isLast whether the partition had no more at the time
 * @param origin the partition as Kafka knows it, which differs only for one of a {@link TopicSet}
 */
public record Block(Partition partition, long from, long to, byte[] batches, boolean isLast, Partition origin) {
    public Block(Partition partition, long from, long to, byte[] batches, boolean isLast) {
        this(partition, from, to, batches, isLast, partition);
    }

    public static Block of(Partition partition, long from, long to, List<Messages.Plain> messages, boolean isLast) {
        return new Block(partition, from, to, RecordBatches.of(messages), isLast);
    }

    /** Takes one or more blocks, each of which begins where the one before ends. */
    public static Block join(List<Block> blocks) {
        Block first = blocks.get(0);
        Block last = blocks.get(blocks.size() - 1);
        if (blocks.size() == 1) {
            return first;
        }
        ByteBuffer joined = ByteBuffer.allocate(
                blocks.stream().mapToInt(block -> block.batches.length).sum());
        blocks.forEach(block -> joined.put(block.batches));
        return new Block(first.partition, first.from, last.to, joined.array(), last.isLast, first.origin);
    }

    /** Gives the messages in one or more pieces of a bounded size. */
    public void read(Consumer<Messages> pieces) {
        read(from, to, pieces);
    }

    /** The same for those between two offsets of the block. */
    public void read(long first, long end, Consumer<Messages> pieces) {
        RecordBatches.read(
                origin.topic(),
                origin.index(),
                batches,
                first,
                end,
                piece -> pieces.accept(piece.within(partition.topic(), partition.index())));
    }
}
