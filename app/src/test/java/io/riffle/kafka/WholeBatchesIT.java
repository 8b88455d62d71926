package io.riffle.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.app.server.EmbeddedBroker;
import io.riffle.core.time.SystemTime;
import io.riffle.serdes.Labels;
import io.riffle.starter.HostSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writing and reading whole batches, against Kafka's own clients. It is in this module for the broker. */
class WholeBatchesIT {
    private static final int MESSAGES = 20_000;
    private static final AtomicInteger INTERCEPTED = new AtomicInteger();

    private static final SystemTime TIME = new SystemTime();
    private static EmbeddedBroker broker;
    private static Topics topics;

    public static final class Counting implements ProducerInterceptor<byte[], byte[]> {
        @Override
        public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
            INTERCEPTED.incrementAndGet();
            return record;
        }

        @Override
        public void configure(Map<String, ?> configs) {}

        @Override
        public void close() {}
    }

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        broker = new EmbeddedBroker(directory, 0);
        topics = new Topics(broker.bootstrapServers());
        topics.create("last", 1);
    }

    @AfterAll
    static void stop() throws Exception {
        topics.close();
        broker.close();
    }

    private static KafkaCluster cluster(Map<String, Object> properties) {
        Map<String, Object> all = new HashMap<>(properties);
        all.put("bootstrap.servers", broker.bootstrapServers());
        return new KafkaCluster(HostSettings.forClients(all), Optional.empty(), TIME);
    }

    private static void write(BulkWriter writer, int partitions, int from, int to) {
        writer.begin();
        TopicWriter.Bundle bundle = writer.bundle(partitions);
        for (int each = from; each < to; each++) {
            String value = valueOf(each);
            bundle.add(null, ("k" + each).getBytes(UTF_8), value == null ? null : value.getBytes(UTF_8), Labels.NONE);
        }
        bundle.send();
    }

    private static String valueOf(int message) {
        return message % 7 == 0 ? null : Long.toHexString(new Random(message).nextLong());
    }

    private static void commit(BulkWriter writer) {
        writer.sendElsewhere(new Outgoing(new Partition("last", 0), null, new byte[1]));
        writer.commit();
    }

    private static Map<Integer, List<String>> partitions(String topic) {
        Map<Integer, List<String>> all = new HashMap<>();
        topics.read(
                topic,
                message -> all.computeIfAbsent(message.partition(), added -> new ArrayList<>())
                        .add(message.key() + " " + message.value()));
        return all;
    }

    /** The markers of a transaction are written after its commit returns, but before the next writer starts. */
    private static void settle(KafkaCluster cluster, String id) {
        cluster.transactionalProducer(id, Map.of()).close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "lz4", "zstd"})
    void aTopicThatTakesOnlySmallBatchesGetsWhatKafkasProducerWouldSend(String compression) throws Exception {
        String expected = "expected-" + compression;
        topics.create(expected, 3);
        IntStream.range(0, MESSAGES).forEach(each -> topics.send(expected, "k" + each, valueOf(each)));
        topics.flush();
        try (KafkaCluster cluster = cluster(Map.of("compression.type", compression))) {
            cluster.createUsersTopic(compression, 3, Map.of("max.message.bytes", "4000"));
            try (BulkWriter writer = BulkWriter.open(cluster, compression, compression)) {
                write(writer, 3, 0, MESSAGES / 2);
                commit(writer);
                write(writer, 3, MESSAGES / 2, MESSAGES);
                commit(writer);
                write(writer, 3, 0, MESSAGES);
            }
            settle(cluster, compression);
        }

        assertThat(partitions(compression)).isEqualTo(partitions(expected));
    }

    @Test
    void aMessageOverTheTopicsLimitFailsItsTransaction() {
        try (KafkaCluster cluster = cluster(Map.of("compression.type", "none"))) {
            cluster.createUsersTopic("narrow", 1, Map.of("max.message.bytes", "4000"));
            try (BulkWriter writer = BulkWriter.open(cluster, "narrow", "narrow")) {
                write(writer, 1, 0, 10);
                TopicWriter.Bundle large = writer.bundle(1);
                large.add(0, null, new byte[5000], Labels.NONE);
                large.send();

                assertThatThrownBy(() -> commit(writer)).hasStackTraceContaining("RecordTooLargeException");
            }
            settle(cluster, "narrow");
        }

        assertThat(topics.messages("narrow")).isEmpty();
    }

    @Test
    void anUntappedWriterSendsEveryMessageAndNoneThroughTheHostsInterceptor() throws Exception {
        topics.create("watched", 1);
        try (KafkaCluster cluster = cluster(Map.of("interceptor.classes", Counting.class.getName()));
                BulkWriter writer = BulkWriter.untapped(cluster, "watched", "watched", 4000)) {
            write(writer, 1, 0, 100);
            commit(writer);
            settle(cluster, "watched");
        }

        assertThat(INTERCEPTED).hasValue(0);
        assertThat(topics.messages("watched")).hasSize(100);
    }

    @Test
    void blocksHoldTheCommittedMessagesOfTransactionsThatInterleave() throws Exception {
        topics.create("mixed", 1);
        Random random = new Random(1);
        try (KafkaCluster cluster = cluster(Map.of());
                KafkaProducer<byte[], byte[]> first = cluster.transactionalProducer("first", Map.of());
                KafkaProducer<byte[], byte[]> second = cluster.transactionalProducer("second", Map.of())) {
            List<KafkaProducer<byte[], byte[]>> producers = List.of(first, second);
            for (int round = 0; round < 12; round++) {
                producers.forEach(KafkaProducer::beginTransaction);
                for (int each = 0; each < 8; each++) {
                    producers
                            .get(random.nextInt(2))
                            .send(new ProducerRecord<>("mixed", new byte[200]))
                            .get();
                }
                for (KafkaProducer<byte[], byte[]> producer : producers) {
                    if (random.nextBoolean()) {
                        producer.commitTransaction();
                    } else {
                        producer.abortTransaction();
                    }
                }
            }
            settle(cluster, "first");
            settle(cluster, "second");
        }
        List<Long> committed = new ArrayList<>();
        topics.read("mixed", message -> committed.add(message.offset()));

        assertThat(committed).hasSizeBetween(20, 80);
        assertThat(fetchedOffsets(1 << 20)).isEqualTo(committed);
        assertThat(fetchedOffsets(700)).isEqualTo(committed);
    }

    @Test
    void aTappedConsumerGoesOnAfterFetchesThatItCouldNotSend(@TempDir Path directory) throws Exception {
        int port = RiffleProcess.freePort();
        TopicPartition partition = new TopicPartition("t", 0);
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", "127.0.0.1:" + port),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            assertThat(WholeFetches.install(consumer)).isTrue();
            consumer.assign(List.of(partition));
            consumer.seek(partition, 0);
            for (int start = 0; start < 2; start++) {
                try (EmbeddedBroker own = new EmbeddedBroker(directory, port);
                        Topics writer = new Topics(own.bootstrapServers())) {
                    writer.send("t", null, "a message").flush();
                    await().atMost(Duration.ofSeconds(30))
                            .pollInSameThread()
                            .until(() -> consumer.poll(Duration.ofMillis(100)).count() == 1);
                }
                assertThat(consumer.poll(Duration.ofSeconds(1))).isEmpty();
            }
        }
    }

    private static List<Long> fetchedOffsets(int fetchBytes) {
        List<Long> offsets = new ArrayList<>();
        try (KafkaCluster cluster = cluster(Map.of("max.partition.fetch.bytes", fetchBytes))) {
            Scan.read(
                    cluster,
                    Scan.whole(cluster, "mixed", 1),
                    Duration.ofSeconds(30),
                    messages -> messages.plain().forEach(message -> offsets.add(message.offset())));
        }
        return offsets;
    }
}
