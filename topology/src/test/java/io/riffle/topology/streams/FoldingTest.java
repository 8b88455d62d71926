package io.riffle.topology.streams;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.serdes.Messages;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class FoldingTest {
    @Test
    void aPartitionThatNeverHadAMessageGivesNoFold() {
        ConsumerRecords<byte[], byte[]> poll =
                new ConsumerRecords<>(Map.of(), Map.of(new TopicPartition("t", 0), new OffsetAndMetadata(0)));

        assertThat(Folding.fold(poll, partition -> false).count()).isZero();
    }

    @Test
    void aFoldCarriesItsFirstOffsetAndAPollOfOnlyMarkersGivesAnEmptyOne() {
        TopicPartition busy = new TopicPartition("t", 0);
        TopicPartition markers = new TopicPartition("t", 1);
        List<ConsumerRecord<byte[], byte[]>> records = List.of(
                new ConsumerRecord<>("t", 0, 5, null, new byte[] {1}),
                new ConsumerRecord<>("t", 0, 7, new byte[0], null));
        Map<TopicPartition, OffsetAndMetadata> next =
                Map.of(busy, new OffsetAndMetadata(9), markers, new OffsetAndMetadata(4));

        ConsumerRecords<byte[], byte[]> folded =
                Folding.fold(new ConsumerRecords<>(Map.of(busy, records), next), busy::equals);

        ConsumerRecord<byte[], byte[]> fold = folded.records(busy).get(0);
        Messages messages = new Messages("t", 0, fold.value());
        assertThat(folded.count()).isEqualTo(2);
        assertThat(folded.nextOffsets()).isEqualTo(next);
        assertThat(List.of(fold.offset(), messages.offset(0), messages.offset(1), messages.nextOffset()))
                .containsExactly(5L, 5L, 7L, 9L);
        assertThat(messages.from(6).size()).isEqualTo(1);
        assertThat(new Messages("t", 1, folded.records(markers).get(0).value()).size())
                .isZero();
        assertThat(Folding.isFold(fold.key())).isTrue();
        assertThat(Folding.isBehind(fold.key())).isTrue();
        assertThat(Folding.isBehind(folded.records(markers).get(0).key())).isFalse();
        assertThat(Folding.isFold(records.get(1).key())).isFalse();
    }
}
