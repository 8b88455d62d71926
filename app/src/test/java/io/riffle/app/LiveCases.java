package io.riffle.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The ranges, orders and columns of {@code /rows} and {@code /changes}. */
abstract class LiveCases {
    private final RiffleProcess server;
    private final Client client;

    LiveCases(RiffleProcess server) {
        this.server = server;
        this.client = server.client();
    }

    private String pages(String view, String query, int limit) {
        List<JsonNode> rows = new ArrayList<>();
        String path = "/v1/views/" + view + "/rows?_limit=" + limit + "&";
        for (JsonNode page = client.get(path + query);
                ;
                page = client.get(path + "_cursor=" + page.get("next").asString())) {
            page.get("rows").forEach(row -> rows.add(Client.JSON.valueToTree(row.values())));
            if (page.get("next").isNull()) {
                return Client.JSON.valueToTree(rows).toString();
            }
        }
    }

    private Socket send(String request) throws IOException {
        Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort());
        socket.getOutputStream().write(request.getBytes(UTF_8));
        return socket;
    }

    private void awaitMetric(String line) {
        await().atMost(Duration.ofSeconds(30))
                .until(() -> client.text("/actuator/prometheus").lines().anyMatch(each -> each.matches(line)));
    }

    @Test
    void aSubscribersPlaceIsFreeOnceItHangsUpAndAHeadTakesNone() throws IOException {
        client.sql("CREATE MATERIALIZED VIEW resting AS SELECT 1 AS n");
        String request = " /v1/views/resting/changes HTTP/1.1\r\nHost: localhost\r\n\r\n";
        try (Socket head = send("HEAD" + request)) {
            assertThat(head.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 200");
            try (Socket subscriber = send("GET" + request)) {
                assertThat(subscriber.getInputStream().readNBytes(12))
                        .asString(UTF_8)
                        .isEqualTo("HTTP/1.1 200");
                awaitMetric("riffle_subscribers 1.0");
            }
            awaitMetric("riffle_subscribers 0.0");
        }
    }

    @Test
    void aQueryIsCanceledWhenItsClientHangsUp() throws IOException {
        String body = "{\"sql\":\"SELECT count(*) FROM generate_series(1, 2000000000) a, generate_series(1, 1000) b\"}";
        try (Socket socket =
                send("POST /v1/sql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
                        + body.length() + "\r\n\r\n" + body)) {
            socket.shutdownOutput();
            assertThat(socket.getInputStream().readAllBytes()).asString(UTF_8).contains("57014", "its client has gone");
        }
    }

    @Test
    void pagesHaveWhatASelectHasHoweverTheyAreRead() {
        client.sql("""
                CREATE TABLE facts (a int, b int, c numeric, "c.gt" boolean);
                INSERT INTO facts SELECT nullif(n % 7, 0), n % 5, (n % 11) / 2.0, n % 2 = 0 FROM generate_series(1, 1000) n;
                CREATE MATERIALIZED VIEW by_a AS SELECT * FROM facts ORDER BY a DESC, b;
                CREATE INDEX ON by_a (b, c DESC);
                SELECT count(*) FROM by_a""");
        Map<String, String> asked = Map.of(
                "a.gte=2&a.lt=5&_columns=b,a", "b, a FROM by_a WHERE a >= 2 AND a < 5 ORDER BY a DESC, b",
                "a.in=1,6,9&_order=a,b.desc&_columns=a,b", "a, b FROM by_a WHERE a IN (1, 6) ORDER BY a, b DESC",
                "a.in=1,6&b.gt=2&_columns=a,b", "a, b FROM by_a WHERE a IN (1, 6) AND b > 2 ORDER BY a DESC, b",
                "a.is=null&_order=b.desc&_columns=b", "b FROM by_a WHERE a IS NULL ORDER BY b DESC",
                "b=3&c.lte=2.25&_order=c&_columns=c", "c FROM by_a WHERE b = 3 AND c <= 2.25 ORDER BY c",
                "b=3&_columns=a", "a FROM by_a WHERE b = 3 ORDER BY a DESC",
                "c.gt=true&a.is=not_null&_order=c.desc,a&_columns=c,a",
                        "c, a FROM by_a WHERE \"c.gt\" AND a IS NOT NULL ORDER BY c DESC, a",
                "_order=a.desc.nullslast&_columns=a", "a FROM by_a ORDER BY a DESC NULLS LAST");
        asked.forEach((query, sql) -> Stream.of(17, 1000)
                .forEach(limit -> assertThat(pages("by_a", query, limit))
                        .as(query)
                        .isEqualTo(client.rows("SELECT " + sql))
                        .hasSizeGreaterThan(20)));
        for (String wrong : List.of("a.like=1", "a.gt=x", "_order=nope", "_columns=", "a.is=1")) {
            assertThat(client.tryGet("/v1/views/by_a/rows?" + wrong).status())
                    .as(wrong)
                    .isEqualTo(400);
        }
    }

    @Test
    void aSubscriberComesBackWhereItLeft() {
        client.sql("""
                CREATE TABLE scores (id int PRIMARY KEY, n int);
                INSERT INTO scores VALUES (1, 1), (2, 2);
                CREATE MATERIALIZED VIEW live AS SELECT * FROM scores;
                SELECT * FROM live""");
        String path = "/v1/views/live/changes?n.gt=1&_columns=id";
        HttpResponse<Stream<String>> first = client.lines(path);
        String id;
        try (Stream<String> lines = first.body()) {
            id = lines.findFirst().orElseThrow().substring("id: ".length());
        }
        assertThat(first.headers().firstValue("X-Accel-Buffering")).hasValue("no");
        client.sql("UPDATE scores SET n = n + 5; SELECT * FROM live");

        try (Stream<JsonNode> events =
                new Client(server.url(), Map.of("Last-Event-ID", id)).subscribe("live", "n.gt=1&_columns=id")) {
            assertThat(events.findFirst().orElseThrow().toString())
                    .contains("\"snapshot\":false", "[{\"diff\":1,\"row\":{\"id\":1}}]");
        }
        try (Stream<String> lines = new Client(server.url(), Map.of("Last-Event-ID", "old"))
                .lines(path)
                .body()) {
            assertThat(lines.takeWhile(line -> !line.equals(":")).toList().toString())
                    .containsSubsequence(
                            "event: snapshot", "a snapshot begins", "id: ", "\"snapshot\":true", "{\"id\":2}");
        }
        await().atMost(Duration.ofSeconds(30))
                .until(() -> client.text("/actuator/prometheus").contains("riffle_subscribers 0.0"));
    }

    @Test
    void aLatestReadDoesNotWaitForAProducersTransaction() throws Exception {
        try (Topics topics = new Topics(server.bootstrapServers());
                KafkaProducer<String, String> producer = topics.producer(Map.of("transactional.id", "lingering"))) {
            topics.create("lingered", 1);
            topics.send("lingered", null, "{}").flush();
            client.sql(
                    "CREATE TABLE lingered (n int) WITH (topic = 'lingered'); CREATE MATERIALIZED VIEW lingers AS SELECT count(*) FROM lingered; SELECT * FROM lingers");
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("lingered", "{}")).get();
            String request =
                    "{\"sql\": \"SELECT * FROM lingers UNION ALL SELECT count(*) FROM lingered WHERE 2 = ANY($1)\", \"read\": \"%s\", \"parameters\": [[1, 2]]}";

            assertThat(client.post("/v1/sql", "application/json", request.formatted("latest"))
                            .ok()
                            .at("/results/0/rows"))
                    .hasToString("[[1],[1]]");
            assertThat(client.post("/v1/sql", "application/json", request.formatted("soon"))
                            .status())
                    .isEqualTo(400);
            producer.abortTransaction();
        }
    }
}
