package io.riffle.topology.streams;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class FoldingTest {
    private static final TopicPartition BUSY = new TopicPartition("t", 0);
    private static final TopicPartition MARKERS = new TopicPartition("t", 1);
    private static final TopicPartition DUE = new TopicPartition("t", 2);

    private static ConsumerRecord<byte[], byte[]> envelope(long offset) {
        byte[] value = Letter.pack(List.of(Letter.of("view", (int) offset, new Message.Credit(1))))
                .get(0);
        return new ConsumerRecord<>("t", 0, offset, null, value);
    }

    private static List<String> unfolded(ConsumerRecords<byte[], byte[]> poll, TopicPartition partition) {
        List<String> calls = new ArrayList<>();
        for (ConsumerRecord<byte[], byte[]> fold : poll.records(partition)) {
            Folding.unfold(fold.value(), (envelopes, next) -> {
                envelopes.forEach(
                        (offset, letters) -> assertThat(letters.get(0).to()).isEqualTo(offset.intValue()));
                calls.add("at %s: %s until %s".formatted(fold.offset(), envelopes.keySet(), next));
            });
        }
        return calls;
    }

    @Test
    void aFoldCarriesItsFirstOffsetAndMarkersOrADueTaskGiveAnEmptyOne() {
        ConsumerRecords<byte[], byte[]> poll = new ConsumerRecords<>(
                Map.of(BUSY, List.of(envelope(5), envelope(7))),
                Map.of(BUSY, new OffsetAndMetadata(9), MARKERS, new OffsetAndMetadata(4)));

        ConsumerRecords<byte[], byte[]> folded = Folding.fold(poll, Map.of(BUSY, 5L, DUE, 0L));

        assertThat(folded.nextOffsets())
                .containsAllEntriesOf(poll.nextOffsets())
                .containsEntry(DUE, new OffsetAndMetadata(0));
        assertThat(unfolded(folded, BUSY)).containsExactly("at 5: [5, 7] until 9");
        assertThat(unfolded(folded, MARKERS)).containsExactly("at 4: [] until 4");
        assertThat(unfolded(folded, DUE)).containsExactly("at 0: [] until 0");
    }
}
