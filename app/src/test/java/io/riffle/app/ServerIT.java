package io.riffle.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The real jar with its embedded broker, used through its routes and by outside producers. */
@Timeout(120)
class ServerIT {
    private static RiffleProcess server;
    private static Client client;
    private static Topics topics;
    private static Path dataDir;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        dataDir = directory;
        server = new RiffleProcess(directory, RiffleProcess.QUICK_START, "serve", "--riffle.cursor-lease=3s").start();
        client = server.client();
        topics = new Topics(server.bootstrapServers());
    }

    @AfterAll
    static void stop() throws Exception {
        topics.close();
        assertThat(server.stop()).isTrue();
    }

    @Nested
    class Sinks extends SinkCases {
        Sinks() {
            super(client, topics);
        }
    }

    @Nested
    class Expiry extends ExpiryCases {
        Expiry() {
            super(server, topics);
        }
    }

    @Nested
    class Requests extends RequestCases {
        Requests() {
            super(client);
        }
    }

    @Nested
    class Drivers extends DriverCases {
        Drivers() {
            super(server);
        }
    }

    @Nested
    class Live extends LiveCases {
        Live() {
            super(server);
        }
    }

    @Nested
    class Lakes extends LakeCases {
        Lakes() {
            super(client, topics, dataDir);
        }
    }

    private static void assertProblem(Client.Answer answer, int status, String code, String detail) {
        assertThat(answer.status()).as(answer.body().toString()).isEqualTo(status);
        assertThat(answer.body().get("code").asString()).isEqualTo(code);
        assertThat(answer.body().get("detail").asString()).contains(detail);
    }

    @Test
    void badMessagesStandAsErrorsUntilTheirKeyIsReplaced() throws Exception {
        topics.create("people", 2);
        topics.send("people", "1", "{\"age\": 30}")
                .send("people", "2", "{\"age\": \"old\"}")
                .send("people", "3", "{\"age\": 5}")
                .flush();
        client.sql(
                "CREATE TABLE people (id int PRIMARY KEY, age int) WITH (topic = 'people'); CREATE MATERIALIZED VIEW ages AS SELECT sum(age) AS total FROM people");

        JsonNode answer = client.sql("SELECT * FROM ages");
        JsonNode error = client.get("/v1/views/ages/errors").get("errors").get(0);

        assertThat(answer.get("rows")).hasToString("[[35]]");
        assertThat(answer.get("error_count").asInt()).isEqualTo(1);
        assertThat(error.get("topic").asString() + " " + error.get("code").asString())
                .isEqualTo("people 22P02");
        assertThat(error.get("offset").isNumber()).isTrue();
        assertThat(client.sql("SELECT age FROM people ORDER BY id").toString())
                .contains("[[30],[5]]", "\"error_count\":1");

        topics.send("people", "2", "{\"age\": 70}").send("people", "1", null).flush();

        assertThat(client.get("/v1/views/ages/rows?_fresh=true").toString())
                .contains("\"rows\":[{\"total\":75}],\"error_count\":0");
    }

    @Test
    void abortedInputNeverShowsAndAReadDoesNotWaitForIt() throws Exception {
        topics.create("payments", 1);
        client.sql(
                "CREATE TABLE payments (n int) WITH (topic = 'payments'); CREATE MATERIALIZED VIEW paid AS SELECT sum(n) FROM payments");
        try (KafkaProducer<String, String> producer = topics.producer(Map.of("transactional.id", "payer"))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("payments", "{\"n\": 1}"));
            producer.commitTransaction();
            assertThat(client.rows("SELECT * FROM paid")).isEqualTo("[[1]]");
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("payments", "{\"n\": 100}")).get();
            producer.abortTransaction();
        }

        assertThat(client.rows("SELECT * FROM paid")).isEqualTo("[[1]]");
    }

    @Test
    void concurrentStatementsLoseNoUpdate() throws Exception {
        client.sql(
                "CREATE TABLE counters (id int PRIMARY KEY, n int); CREATE TABLE tally (n int); INSERT INTO counters VALUES (1, 0); INSERT INTO tally VALUES (0)");
        ExecutorService clients = Executors.newFixedThreadPool(6);
        List<Callable<Integer>> work = IntStream.range(0, 6)
                .<Callable<Integer>>mapToObj(each -> () -> {
                    IntStream.range(0, 15)
                            .forEach(round -> client.sql("UPDATE counters SET n = n + $1 WHERE id = 1", 1));
                    client.sql("UPDATE tally SET n = n + 1; UPDATE tally SET n = n + 1");
                    return client.trySql("INSERT INTO counters VALUES (2, 0)").status();
                })
                .toList();

        List<Integer> statuses = new ArrayList<>();
        for (Future<Integer> status : clients.invokeAll(work)) {
            statuses.add(status.get());
        }
        clients.shutdown();

        assertThat(statuses).containsExactlyInAnyOrder(200, 409, 409, 409, 409, 409);
        assertThat(client.rows("SELECT counters.n, tally.n FROM counters, tally ORDER BY id"))
                .isEqualTo("[[90,12],[0,12]]");
    }

    @Test
    void aCursorGoesOnAtItsEpochUntilItsLeaseRunsOut() throws Exception {
        client.sql(
                "CREATE TABLE items (n int, tag text); CREATE MATERIALIZED VIEW listed AS SELECT n, tag FROM items ORDER BY n DESC");
        client.sql("INSERT INTO items VALUES (1, 'a'), (2, 'b'), (2, 'b'), (2, 'b'), (3, 'a/ü')");
        JsonNode first = client.get("/v1/views/listed/rows?_fresh=true&_limit=2");
        String next =
                "/v1/views/listed/rows?_limit=3&_cursor=" + first.get("next").asString();

        JsonNode second = client.get(next);
        assertThat(client.get("/v1/views/listed/rows?tag=a%2F%C3%BC").get("rows"))
                .hasToString("[{\"n\":3,\"tag\":\"a/ü\"}]");
        assertThat(client.get("/v1/views/listed/rows?n=2").get("rows")).hasSize(3);
        client.sql("DELETE FROM items");
        JsonNode again = client.get(next);

        assertThat(first.findValuesAsString("n")).containsExactly("3", "2");
        assertThat(second.findValuesAsString("n")).containsExactly("2", "2", "1");
        assertThat(second.get("next").isNull()).isTrue();
        assertThat(again).isEqualTo(second);
        assertThat(client.get("/v1/views/listed/rows?_fresh=true&_min_epoch="
                                + (first.get("epoch").asLong() + 1))
                        .get("rows"))
                .isEmpty();
        await().atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ofSeconds(5))
                .pollInterval(Duration.ofSeconds(5))
                .untilAsserted(() -> assertProblem(client.tryGet(next), 410, "72000", "lease has run out"));
    }

    @Test
    void aSubscriberGetsTheContentAndThenEachChangeInParts() {
        client.sql(
                "CREATE TABLE numbers (n int PRIMARY KEY); CREATE MATERIALIZED VIEW evens AS SELECT n FROM numbers WHERE n % 2 = 0; INSERT INTO numbers VALUES (-2), (-1); SELECT * FROM evens");
        try (Stream<JsonNode> stream = client.subscribe("evens")) {
            Iterator<JsonNode> events = stream.iterator();
            assertThat(events.next().toString())
                    .contains(
                            "\"snapshot\":true,\"complete\":true,\"changes\":[{\"diff\":1,\"row\":{\"n\":-2}}],\"error_count\":0");

            client.sql("INSERT INTO numbers VALUES "
                    + IntStream.range(0, 60_000).mapToObj(n -> "(" + n + ")").collect(Collectors.joining(",")));
            int rows = 0;
            while (rows < 30_000) {
                rows += events.next().get("changes").size();
            }
            assertThat(rows).isEqualTo(30_000);
        }
        try (Stream<JsonNode> stream = client.subscribe("evens")) {
            Iterator<JsonNode> events = stream.iterator();
            List<JsonNode> parts = new ArrayList<>(List.of(events.next()));
            while (!parts.get(parts.size() - 1).get("complete").asBoolean()) {
                parts.add(events.next());
            }
            assertThat(parts)
                    .hasSizeGreaterThan(1)
                    .extracting(part -> part.get("epoch"))
                    .containsOnly(parts.get(0).get("epoch"));
            assertThat(parts.stream()
                            .mapToInt(part -> part.get("changes").size())
                            .sum())
                    .isEqualTo(30_001);

            client.sql("DROP VIEW evens");
            assertThat(events.next().get("detail").asString()).contains("dropped");
        }
    }

    @Test
    void dropRemovesTopicsAndLocalStateAndARefusedCreateLeavesNothing() throws Exception {
        topics.create("kept", 1);
        Set<String> topicsBefore = topics.names();
        List<String> stateBefore = stateFolders();
        client.sql(
                "CREATE TABLE own (n int); CREATE TABLE theirs (n int) WITH (topic = 'kept'); CREATE MATERIALIZED VIEW own_view AS SELECT count(*) FROM own; SELECT * FROM own_view, own");
        assertThat(stateFolders()).isEqualTo(stateBefore);
        client.sql(
                "CREATE POOL apart WITH (tasks = 1); CREATE MATERIALIZED VIEW far WITH (pool = 'apart') AS SELECT n FROM own; SELECT * FROM far");
        assertThat(stateFolders()).hasSize(stateBefore.size() + 1);

        Client.Answer unknown = client.trySql("CREATE MATERIALIZED VIEW bad AS\nSELECT nope FROM own");
        assertProblem(unknown, 400, "42703", "column \"nope\" does not exist (line 2, column 8)");
        assertThat(unknown.body().get("position").asInt()).isEqualTo(40);
        assertProblem(
                client.trySql("CREATE TABLE bad (n int) WITH (topic = 'absent')"),
                400,
                "42704",
                "topic \"absent\" does not exist; if it is yet to be made, add wait_for_topic = true (line 1, column 40)");
        assertProblem(
                client.trySql("CREATE TABLE bad (n int) WITH (topic = '_riffle-catalog')"), 400, "22023", "internal");
        assertProblem(client.trySql("INSERT INTO theirs VALUES (1)"), 400, "42809", "never writes");
        assertProblem(client.trySql("DROP TABLE own"), 409, "2BP01", "own_view");
        client.sql("DROP TABLE own, theirs CASCADE; DROP POOL apart");

        await().untilAsserted(() -> assertThat(topics.names())
                .isSubsetOf(topicsBefore.stream().toList())
                .contains("kept"));
        await().untilAsserted(() -> assertThat(stateFolders()).isEqualTo(stateBefore));
        assertProblem(client.tryGet("/v1/views/own_view"), 404, "42P01", "own_view");
    }

    private static List<String> stateFolders() throws IOException {
        try (Stream<Path> folders = Files.list(dataDir.resolve("state"))) {
            return folders.map(Path::toString).sorted().toList();
        }
    }

    @Test
    void aViewReportsItsStateAndGoesQuietWhenIdle() throws Exception {
        client.sql(
                "CREATE TABLE sales (region text, n int); CREATE MATERIALIZED VIEW by_region AS SELECT sum(n) AS total, region FROM sales GROUP BY region");
        client.sql("INSERT INTO sales VALUES ('north', 1), ('north', 2), ('south', 4)");
        assertThat(client.rows("SELECT total FROM by_region WHERE region = $1", "north"))
                .isEqualTo("[[3]]");

        await().atMost(Duration.ofSeconds(60)).until(() -> {
            long written = topics.written();
            Thread.sleep(3000);
            return topics.written() == written;
        });

        JsonNode view = client.get("/v1/views/by_region");
        assertThat(view.toString())
                .contains(
                        "\"state\":\"running\"",
                        "\"key\":[\"region\"]",
                        "\"row_count\":2,\"lag_messages\":0,\"error_count\":0");
        assertThat(view.get("arrangements")
                        .valueStream()
                        .filter(each -> each.get("operator").asString().equals("Reduce"))
                        .map(each -> each.get("records").asInt()))
                .containsExactly(2);
        assertThat(client.get("/v1/views").findValuesAsString("name")).contains("by_region");
    }

    @Test
    void aRowLargerThanAKafkaMessageByDefaultPassesThrough() {
        String text = new Random(1)
                .ints(17_000_000, 'a', 'z')
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
        client.sql(
                "CREATE TABLE texts (id int PRIMARY KEY, body text); CREATE MATERIALIZED VIEW bodies AS SELECT body, count(*) AS n FROM texts GROUP BY body");

        client.sql("INSERT INTO texts VALUES (1, $1), (2, 'short')", text);

        assertThat(client.rows("SELECT length(body), n FROM bodies ORDER BY 1")).isEqualTo("[[5,1],[17000000,1]]");
        client.sql("DROP TABLE texts CASCADE");
    }

    @Test
    void aTopicThatGainsPartitionsIsReadOnAndOneThatIsMadeAgainFailsItsViewsByName() throws Exception {
        for (String name : List.of("remade", "widened")) {
            topics.create(name, 1);
            topics.send(name, null, "{}").flush();
            client.sql(
                    "CREATE TABLE X (n int) WITH (topic = 'X'); CREATE MATERIALIZED VIEW X_count AS SELECT count(*) FROM X; SELECT * FROM X_count"
                            .replace("X", name));
        }

        client.sql("""
                CREATE TABLE placed (id int PRIMARY KEY) WITH (topic = 'widened', partitioner = 'murmur2');
                CREATE MATERIALIZED VIEW placed_count AS SELECT count(*) FROM placed;
                SELECT * FROM placed_count""");
        topics.admin()
                .createPartitions(Map.of("widened", NewPartitions.increaseTo(2)))
                .all()
                .get();
        topics.admin().deleteTopics(List.of("remade")).all().get();
        topics.admin()
                .createTopics(List.of(new NewTopic("remade", 1, (short) 1)))
                .all()
                .get();

        await().atMost(Duration.ofSeconds(90)).untilAsserted(() -> {
            assertThat(client.get("/v1/views").findValuesAsString("failure")).hasSize(2);
            assertProblem(
                    client.trySql("SELECT * FROM remade_count"),
                    503,
                    "57P03",
                    "topic \"remade\" was deleted and made again");
            assertProblem(
                    client.trySql("SELECT * FROM placed_count"),
                    503,
                    "57P03",
                    "topic \"widened\" has gained partitions");
        });
        try (KafkaProducer<String, String> producer = topics.producer(Map.of())) {
            producer.send(new ProducerRecord<>("widened", 1, null, "{}"));
        }
        assertThat(client.rows("SELECT * FROM widened_count")).isEqualTo("[[2]]");
        assertThat(client.get("/v1/views/remade_count").get("state").asString()).isEqualTo("failing");
        String replace = "CREATE OR REPLACE MATERIALIZED VIEW remade_count %s AS SELECT count(*) FROM remade";
        assertProblem(client.trySql(replace.formatted("")), 400, "22000", "allow_truncated");
        client.sql(replace.formatted("WITH (allow_truncated = true)"));
        await().atMost(Duration.ofSeconds(60))
                .ignoreExceptions()
                .untilAsserted(() ->
                        assertThat(client.rows("SELECT * FROM remade_count")).isEqualTo("[[0]]"));
        client.sql("DROP TABLE remade, widened, placed CASCADE");
    }

    @Test
    void theExampleOfTheReadmeWorks() throws Exception {
        String readme = Files.readString(Path.of("../README.md"));
        Function<String, String> find = pattern -> Pattern.compile(pattern, Pattern.DOTALL)
                .matcher(readme)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        String input = find.apply("kcat -P [^\n]*-t (\\w+)");
        topics.create(input, 1);
        find.apply("<<END\n(.*?)END").lines().forEach(line -> topics.send(input, null, line));
        topics.flush();

        client.sql(find.apply("```sql\n(.*?)```"));

        client.awaitSink("board", "leaders");
        assertThat(client.get(find.apply("curl 'localhost:8080(.*?)'"))
                        .get("rows")
                        .toString()
                        .replace("\"", ""))
                .isEqualTo("[{game:chess,place:1,player:ann,points:5},{game:chess,place:2,player:bob,points:4}]");
        try (Stream<JsonNode> events = client.subscribe(find.apply("curl -N localhost:8080/v1/views/(\\w+)/changes"))) {
            assertThat(events.findFirst().orElseThrow().get("changes")).hasSize(2);
        }
        assertThat(topics.messages(find.apply("kcat -C [^\n]*-t (\\w+)")))
                .last()
                .asString()
                .contains("\"game\":\"chess\"");
        client.sql("DROP TABLE " + input + " CASCADE");
    }

    @Test
    void aPageOfAnotherSiteCannotRunSql() throws IOException {
        assertThat(new Client(server.url(), Map.of("Origin", server.url())).rows("SELECT 1"))
                .isEqualTo("[[1]]");
        for (String origin : List.of("http://other.example", "http://127.0.0.1:1", "null")) {
            assertProblem(
                    new Client(server.url(), Map.of("Origin", origin)).trySql("SELECT 1"),
                    403,
                    "42501",
                    "another origin");
        }
        assertThat(statusLineForHost("localhost")).contains(" 200");
        assertThat(statusLineForHost("[::1]:8080")).contains(" 200");
        assertThat(statusLineForHost("127.0.0.1.other.example")).contains(" 403");
    }

    /** The JDK's client will not send another host's name. */
    private static String statusLineForHost(String host) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort())) {
            socket.getOutputStream().write(("GET /v1/views HTTP/1.1\r\nHost: " + host + "\r\n\r\n").getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        }
    }

    @Test
    void aViewWhoseUnreadMessagesAreGoneFailsByNameAndLeavesOthersAlone() throws Exception {
        topics.create("brief", 1);
        topics.send("brief", null, "{}").flush();
        client.sql(
                "CREATE TABLE brief (n int) WITH (topic = 'brief'); CREATE MATERIALIZED VIEW briefs AS SELECT count(*) FROM brief; SELECT * FROM briefs");

        // The view cannot read past an open transaction, and in the meantime retention takes what follows.
        try (KafkaProducer<String, String> slow = topics.producer(Map.of("transactional.id", "slow"))) {
            slow.initTransactions();
            slow.beginTransaction();
            slow.send(new ProducerRecord<>("brief", "{}")).get();
            topics.send("brief", null, "{}").flush();
            topics.admin()
                    .deleteRecords(Map.of(new TopicPartition("brief", 0), RecordsToDelete.beforeOffset(3)))
                    .all()
                    .get();
            slow.abortTransaction();
        }

        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertProblem(
                        client.trySql("SELECT * FROM briefs"), 503, "57P03", "topic \"brief\" has lost messages"));
        assertThat(
                        client.rows(
                                "CREATE MATERIALIZED VIEW briefs_again AS SELECT count(*) FROM brief; SELECT * FROM briefs_again"))
                .isEqualTo("[[0]]");
        client.sql("DROP TABLE brief CASCADE");
    }

    @Test
    void aBadRequestGetsACodedProblem() {
        assertProblem(client.post("/v1/sql", "application/json", "{"), 400, "08P01", "");
        assertProblem(client.post("/v1/sql", "application/json", "{}"), 400, "08P01", "\"sql\"");
        assertProblem(client.post("/v1/sql", "text/plain", "{\"sql\": \"SELECT 1\"}"), 415, "08P01", "text/plain");
        assertProblem(client.tryGet("/v1/nothing"), 404, "08P01", "");
        assertProblem(client.trySql("SELECT 1; SELECT 1 / 0"), 400, "22012", "statement 2 failed");
        assertThat(client.rows(
                        "SELECT $1, $2 + 1, $3::date, $4",
                        "it's",
                        new BigDecimal("12345678901234567890.10"),
                        "2024-02-29",
                        null))
                .isEqualTo("[[\"it's\",12345678901234567891.10,\"2024-02-29\",null]]");
    }
}
