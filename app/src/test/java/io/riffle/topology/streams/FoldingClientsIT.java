package io.riffle.topology.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.app.harness.Topics;
import io.riffle.app.server.EmbeddedBroker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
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

            assertThat(firstOffset(broker, 2)).isEqualTo(2);
            assertThatThrownBy(() -> firstOffset(broker, 1)).isInstanceOf(OffsetOutOfRangeException.class);
        }
    }

    /** Reads from a group's offset of 0. */
    private static long firstOffset(EmbeddedBroker broker, long bucketsOffset) {
        try (Consumer<byte[], byte[]> consumer = new FoldingClients(Map.of(PARTITION, bucketsOffset))
                .getConsumer(Map.of("bootstrap.servers", broker.bootstrapServers(), "auto.offset.reset", "none"))) {
            consumer.assign(List.of(PARTITION));
            consumer.seek(PARTITION, 0);
            return Stream.generate(() -> consumer.poll(Duration.ofSeconds(1)))
                    .limit(30)
                    .flatMap(poll -> poll.records(PARTITION).stream())
                    .findFirst()
                    .orElseThrow()
                    .offset();
        }
    }
}
