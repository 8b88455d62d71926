package io.riffle.topology.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.app.harness.Topics;
import io.riffle.app.server.EmbeddedBroker;
import io.riffle.serdes.Messages;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** It is in this module for the broker. */
class FoldingClientsIT {
    private static final TopicPartition PARTITION = new TopicPartition("t", 0);

    @Test
    void messagesCountAsLostOnlyIfTheBucketHadNotReadThem(@TempDir Path directory) throws Exception {
        try (EmbeddedBroker broker = new EmbeddedBroker(directory, 0);
                Topics topics = new Topics(broker.bootstrapServers())) {
            topics.create("t", 1);
            topics.send("t", null, "0")
                    .send("t", null, "1")
                    .send("t", null, "2")
                    .flush();
            topics.admin()
                    .deleteRecords(Map.of(PARTITION, RecordsToDelete.beforeOffset(2)))
                    .all()
                    .get();

            assertThat(unreadOffsets(broker, 2)).containsExactly(2L);
            assertThatThrownBy(() -> unreadOffsets(broker, 1)).isInstanceOf(OffsetOutOfRangeException.class);
        }
    }

    /** Reads from a group's offset of 0, and takes of the first fold what a bucket would. */
    private static List<Long> unreadOffsets(EmbeddedBroker broker, long bucketsOffset) {
        try (Consumer<byte[], byte[]> consumer = new FoldingClients(Map.of(PARTITION, bucketsOffset))
                .getConsumer(Map.of("bootstrap.servers", broker.bootstrapServers(), "auto.offset.reset", "none"))) {
            consumer.assign(List.of(PARTITION));
            consumer.seek(PARTITION, 0);
            ConsumerRecord<byte[], byte[]> fold = Stream.generate(() -> consumer.poll(Duration.ofSeconds(1)))
                    .limit(30)
                    .flatMap(poll -> poll.records(PARTITION).stream())
                    .findFirst()
                    .orElseThrow();
            List<Long> offsets = new ArrayList<>();
            Folding.unfold("t", 0, fold.key(), fold.value(), (piece, behind) -> {
                Messages unread = piece.from(bucketsOffset);
                IntStream.range(0, unread.size()).forEach(each -> offsets.add(unread.offset(each)));
            });
            return offsets;
        }
    }
}
