package io.riffle.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Starts on the embedded broker's files as the first release left them. */
@Timeout(240)
@DisabledIfSystemProperty(named = "riffle.kafka-image", matches = ".+")
class UpgradeIT {
    private static final Path GOLDEN = Path.of("src/test/golden/v1/kafka.zip");
    private static final Set<String> WIDE = Set.of("accounts", "stock", "moved", "changes");
    private static final String HOURS = "CREATE OR REPLACE MATERIALIZED VIEW hours %s AS"
            + " SELECT extract(hour FROM seen::timestamp) AS h, count(*) AS n FROM visits GROUP BY 1 ORDER BY 1";

    /** Runs only with {@code -Dgolden.write} and that release's jar as {@code -Driffle.jar}, and replaces no file. */
    @Test
    @EnabledIfSystemProperty(named = "golden.write", matches = "true")
    void theFirstReleaseStoresWrongAnswers(@TempDir Path directory) throws Exception {
        assertThat(GOLDEN).doesNotExist();
        try (RiffleProcess server = new RiffleProcess(directory, RiffleProcess.QUICK_START, "serve").start()) {
            try (Topics topics = new Topics(server.bootstrapServers())) {
                fill(topics);
                define(server.client());
                topics.admin()
                        .deleteRecords(Stream.of("visits", "moved", "changes")
                                .collect(Collectors.toMap(
                                        topic -> new TopicPartition(topic, 0),
                                        topic -> RecordsToDelete.beforeOffset(1))))
                        .all()
                        .get();
            }
            assertThat(server.client().rows("SELECT * FROM balances")).isEqualTo("[[1,10],[1,11],[2,20]]");
            assertThat(server.client().rows("SELECT * FROM hours")).isEqualTo("[[0,1],[9,1]]");
            assertThat(server.client().rows("SELECT * FROM due")).isEqualTo("[[\"2024-03-01T00:00:00\"]]");
            assertThat(server.stop()).isTrue();
        }
        Files.createDirectories(GOLDEN.getParent());
        try (FileSystem zip = FileSystems.newFileSystem(GOLDEN, Map.of("create", "true"))) {
            copy(directory.resolve("kafka"), zip.getPath("/"));
        }
    }

    private static void fill(Topics topics) throws Exception {
        topics.admin()
                .createTopics(Stream.of(
                                "accounts",
                                "stock",
                                "moved",
                                "changes",
                                "visits",
                                "orders",
                                "clicks",
                                "balances",
                                "logged")
                        .map(topic -> new NewTopic(topic, WIDE.contains(topic) ? 2 : 1, (short) 1)
                                .configs(Map.of("retention.ms", "-1")))
                        .toList())
                .all()
                .get();
        try (KafkaProducer<String, String> producer = topics.producer(Map.of())) {
            producer.send(new ProducerRecord<>("accounts", 0, 1000L, "1", "{\"balance\":10}"));
            producer.send(new ProducerRecord<>("accounts", 1, 2000L, "1", "{\"balance\":11}"));
            producer.send(new ProducerRecord<>("accounts", 1, 3000L, "2", "{\"balance\":20}"));
            producer.send(new ProducerRecord<>("moved", 0, 2000L, "1", "{\"n\":1}"));
            producer.send(new ProducerRecord<>("moved", 0, 2000L, "2", "{\"n\":2}"));
            producer.send(new ProducerRecord<>("moved", 1, 3000L, "2", (String) null));
            producer.send(new ProducerRecord<>("changes", 0, "{\"id\":1}", event("c", 1, 1)));
            producer.send(new ProducerRecord<>("changes", 1, "{\"id\":2}", event("c", 2, 2)));
        }
        topics.send("visits", "1", "{\"seen\":\"2024-06-01 12:30 America/Chicago\"}")
                .send("visits", "2", "{\"seen\":\"2024-06-01 09:30\"}")
                .send("orders", "tenant1", "{\"id\":\"a\"}")
                .send("stock", "{\"id\":1}", "{\"n\":5}")
                .send("clicks", null, "{\"page\":\"a\"}")
                .flush();
    }

    private static String event(String operation, int id, int n) {
        return "{\"op\":\"%s\",\"after\":{\"id\":%s,\"n\":%s}}".formatted(operation, id, n);
    }

    private static void define(Client client) throws InterruptedException {
        client.sql("""
                CREATE TABLE accounts (id int PRIMARY KEY, balance int) WITH (topic = 'accounts');
                CREATE TABLE visits (id int PRIMARY KEY, seen text) WITH (topic = 'visits', allow_truncated = true);
                CREATE TABLE orders (id text PRIMARY KEY) WITH (topic = 'orders');
                CREATE TABLE stock (id int PRIMARY KEY, n int) WITH (topic = 'stock', partitioner = 'murmur2');
                CREATE TABLE moved (id int PRIMARY KEY, n int) WITH (topic = 'moved', latest_by = 'timestamp');
                CREATE TABLE changes (id int PRIMARY KEY, n int) WITH (topic = 'changes', envelope = 'debezium');
                CREATE TABLE clicks (page text) WITH (topic = 'clicks');
                CREATE TABLE loans (id int PRIMARY KEY, term interval) WITH (partitions = 1);
                INSERT INTO loans VALUES (1, '1 month');
                CREATE MATERIALIZED VIEW balances AS SELECT id, balance FROM accounts ORDER BY id, balance;
                CREATE MATERIALIZED VIEW ordered AS SELECT count(*) FROM orders;
                CREATE MATERIALIZED VIEW stocked AS SELECT sum(n) FROM stock;
                CREATE MATERIALIZED VIEW pages AS SELECT page FROM clicks;
                CREATE MATERIALIZED VIEW due AS SELECT date '2024-01-31' + term FROM loans GROUP BY term;
                CREATE MATERIALIZED VIEW keyed AS SELECT * FROM moved UNION ALL SELECT -id, n FROM changes ORDER BY 1;
                CREATE SINK mirror FROM balances WITH (topic = 'balances', envelope = 'diff');
                CREATE SINK log FROM pages WITH (topic = 'logged', envelope = 'append');
                """ + HOURS.formatted("") + "; SELECT * FROM ordered, stocked, hours, due, keyed");
        client.awaitSink("mirror", "balances");
        client.awaitSink("log", "pages");
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path target = to.resolve(from.relativize(file).toString());
                Files.createDirectories(target.getParent());
                Files.copy(file, target);
            }
        }
    }

    private static String outlook(Client client, String view) {
        return client.get("/v1/views/" + view).path("outdated").asString("");
    }

    @Test
    void viewsAreBuiltAgainUnlessThatCouldLoseRows(@TempDir Path directory) throws Exception {
        try (FileSystem zip = FileSystems.newFileSystem(GOLDEN)) {
            copy(zip.getPath("/"), directory.resolve("kafka"));
        }
        try (RiffleProcess server = new RiffleProcess(directory, RiffleProcess.QUICK_START, "serve").start();
                Topics topics = new Topics(server.bootstrapServers())) {
            Client client = server.client();
            List<String> views = List.of("balances", "ordered", "stocked", "pages", "due", "hours", "keyed");
            await().atMost(Duration.ofSeconds(180)).until(() -> {
                assertThat(client.rows("SELECT * FROM stocked")).isEqualTo("[[5]]");
                return views.stream().noneMatch(view -> outlook(client, view).contains("will be built again"));
            });

            assertThat(List.of("balances", "stocked", "due"))
                    .allSatisfy(view -> assertThat(outlook(client, view)).isEmpty());
            assertThat(client.rows("SELECT * FROM balances")).isEqualTo("[[1,11],[2,20]]");
            assertThat(client.rows("EXPLAIN MATERIALIZED VIEW balances"))
                    .contains("Import accounts")
                    .doesNotContain("Source");
            assertThat(client.rows("SELECT * FROM due")).isEqualTo("[[\"2024-02-29T00:00:00\"]]");
            client.awaitSink("mirror", "balances");
            assertThat(topics.messages("balances"))
                    .filteredOn(message -> message.contains("\"diff\""))
                    .hasSize(4)
                    .last()
                    .asString()
                    .contains("\"diff\":-1,\"row\":{\"id\":1,\"balance\":10}");

            assertThat(outlook(client, "ordered")).contains("its errors would go from 0 to 1");
            assertThat(client.rows("SELECT * FROM ordered")).isEqualTo("[[1]]");

            assertThat(outlook(client, "pages")).contains("sink \"log\" cannot follow");
            topics.send("clicks", null, "{\"page\":\"b\"}").flush();
            client.awaitSink("log", "pages");
            assertThat(topics.messages("logged")).containsExactly("null {\"page\":\"a\"}", "null {\"page\":\"b\"}");

            assertThat(outlook(client, "keyed")).contains("has lost the messages");
            assertThat(client.rows("SELECT * FROM keyed")).isEqualTo("[[-2,2],[-1,1],[1,1]]");
            try (KafkaProducer<String, String> producer = topics.producer(Map.of())) {
                producer.send(new ProducerRecord<>("moved", 1, 4000L, "1", "{\"n\":7}"));
                producer.send(new ProducerRecord<>("moved", 0, 2500L, "2", "{\"n\":8}"));
                producer.send(new ProducerRecord<>("changes", 0, "{\"id\":1}", event("u", 1, 9)));
            }
            assertThat(client.rows("SELECT * FROM keyed")).isEqualTo("[[-2,2],[-1,9],[1,7]]");

            assertThat(outlook(client, "hours")).contains("topic \"visits\" has lost the messages before offset 1");
            topics.send("visits", "1", null)
                    .send("visits", "3", "{\"seen\":\"2024-06-01 09:45\"}")
                    .flush();
            assertThat(client.rows("SELECT * FROM hours")).isEqualTo("[[0,1],[9,2]]");
            assertThat(client.get("/v1/views/hours/errors").get("errors"))
                    .singleElement()
                    .asString()
                    .contains("a deleted row was not found");

            client.sql(HOURS.formatted("WITH (allow_truncated = true)"));
            await().atMost(Duration.ofSeconds(60))
                    .until(() -> outlook(client, "hours").isEmpty());
            assertThat(client.rows("SELECT * FROM hours")).isEqualTo("[[9,2]]");
        }
    }
}
