package io.riffle.topology.streams;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class FoldingTest {
    private static final TopicPartition BUSY = new TopicPartition("t", 0);
    private static final TopicPartition MARKERS = new TopicPartition("t", 1);

    private static List<String> unfolded(ConsumerRecords<byte[], byte[]> poll, TopicPartition partition) {
        List<String> pieces = new ArrayList<>();
        for (ConsumerRecord<byte[], byte[]> fold : poll.records(partition)) {
            Folding.unfold(
                    fold.topic(),
                    fold.partition(),
                    fold.key(),
                    fold.value(),
                    (piece, behind) -> pieces.add("at %s: %s until %s, behind %s"
                            .formatted(
                                    fold.offset(),
                                    IntStream.range(0, piece.size())
                                            .mapToObj(piece::offset)
                                            .toList(),
                                    piece.nextOffset(),
                                    behind)));
        }
        return pieces;
    }

    @Test
    void aPartitionThatNeverHadAMessageGivesNoFold() {
        ConsumerRecords<byte[], byte[]> poll = new ConsumerRecords<>(Map.of(), Map.of(BUSY, new OffsetAndMetadata(0)));

        assertThat(Folding.fold(poll, partition -> false).count()).isZero();
    }

    @Test
    void aFoldCarriesItsFirstOffsetAndAPollOfOnlyMarkersGivesAnEmptyOne() {
        List<ConsumerRecord<byte[], byte[]>> records = List.of(
                new ConsumerRecord<>("t", 0, 5, null, new byte[] {1}),
                new ConsumerRecord<>("t", 0, 7, new byte[0], null));
        Map<TopicPartition, OffsetAndMetadata> next =
                Map.of(BUSY, new OffsetAndMetadata(9), MARKERS, new OffsetAndMetadata(4));

        ConsumerRecords<byte[], byte[]> folded =
                Folding.fold(new ConsumerRecords<>(Map.of(BUSY, records), next), BUSY::equals);

        assertThat(folded.nextOffsets()).isEqualTo(next);
        assertThat(unfolded(folded, BUSY)).containsExactly("at 5: [5, 7] until 9, behind true");
        assertThat(unfolded(folded, MARKERS)).containsExactly("at 3: [] until 4, behind false");
    }
}
