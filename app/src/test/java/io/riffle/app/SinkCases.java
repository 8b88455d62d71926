package io.riffle.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.Topics;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Sinks to topics, and views that get a new definition, on a server that is running. */
abstract class SinkCases {
    private final Client client;
    private final Topics topics;

    SinkCases(Client client, Topics topics) {
        this.client = client;
        this.topics = topics;
    }

    private void change(String sql, String view, String... sinks) throws InterruptedException {
        client.sql(sql);
        for (String sink : sinks) {
            client.awaitSink(sink, view);
        }
    }

    private List<String> withoutEpochs(String topic) {
        return topics.messages(topic).stream()
                .map(message ->
                        message.replaceAll("\"(epoch|ts_ms)\":\\d+", "$1").replace("\"", ""))
                .toList();
    }

    private String refusal(String sql) {
        return client.trySql(sql).body().path("detail").asString();
    }

    @Test
    void eachEnvelopeStartsWithTheContentAndGetsTheDifferenceOfANewDefinition() throws Exception {
        client.sql("""
                CREATE TABLE stock (item text PRIMARY KEY, n int) WITH (partitions = 2);
                INSERT INTO stock VALUES ('axe', 1), ('bow', 2);
                CREATE MATERIALIZED VIEW shelf AS SELECT item, n FROM stock;
                CREATE MATERIALIZED VIEW shelved AS SELECT sum(n) FROM shelf;
                SELECT * FROM shelf;
                CREATE SINK d FROM shelf WITH (topic = 'shelf-diff', partitions = 1);
                CREATE SINK u FROM shelf WITH (topic = 'shelf-upsert', key = 'item', partitions = 1);
                CREATE SINK z FROM shelf WITH (topic = 'shelf-debezium', key = 'item', envelope = 'debezium', partitions = 1)""");
        change("SELECT 1", "shelf", "d", "u", "z");
        change("UPDATE stock SET n = 5 WHERE item = 'axe'", "shelf", "d", "u", "z");
        assertThat(refusal("CREATE OR REPLACE MATERIALIZED VIEW shelf AS SELECT item FROM stock"))
                .contains("sink \"d\" cannot follow");
        try (Stream<JsonNode> stream = client.subscribe("shelf")) {
            Iterator<JsonNode> events = stream.iterator();
            long before = events.next().get("epoch").asLong();

            client.sql("CREATE OR REPLACE MATERIALIZED VIEW shelf AS SELECT item, n FROM stock WHERE n > 2 ORDER BY n");

            JsonNode difference = events.next();
            assertThat(difference.get("changes")).hasToString("[{\"diff\":-1,\"row\":{\"item\":\"bow\",\"n\":2}}]");
            assertThat(difference.get("epoch").asLong()).isGreaterThan(before);
        }
        change("SELECT 1", "shelf", "d", "u", "z");

        assertThat(client.rows("SELECT * FROM shelved")).isEqualTo("[[5]]");
        assertThat(withoutEpochs("shelf-upsert"))
                .containsExactly(
                        "{item:axe} {item:axe,n:1}",
                        "{item:bow} {item:bow,n:2}",
                        "{item:axe} {item:axe,n:5}",
                        "{item:bow} null");
        String end = "null {epoch,complete:true,partitions:1}";
        assertThat(withoutEpochs("shelf-diff"))
                .containsExactly(
                        "null {epoch,diff:1,row:{item:axe,n:1}}",
                        "null {epoch,diff:1,row:{item:bow,n:2}}",
                        end,
                        "null {epoch,diff:-1,row:{item:axe,n:1}}",
                        "null {epoch,diff:1,row:{item:axe,n:5}}",
                        end,
                        "null {epoch,diff:-1,row:{item:bow,n:2}}",
                        end);
        assertThat(withoutEpochs("shelf-debezium").stream()
                        .map(message -> message.replaceAll(",source:.*,op:(.).*", " $1")))
                .containsExactly(
                        "{item:axe} {before:null,after:{item:axe,n:1} c",
                        "{item:bow} {before:null,after:{item:bow,n:2} c",
                        "{item:axe} {before:{item:axe,n:1},after:{item:axe,n:5} u",
                        "{item:bow} {before:{item:bow,n:2},after:null d",
                        "{item:bow} null");
        client.sql("DROP SINK d, u, z");
        assertThat(refusal("CREATE OR REPLACE MATERIALIZED VIEW shelf AS SELECT item FROM stock"))
                .contains("view \"shelved\" cannot follow", "\"n\"");
        client.sql("DROP TABLE stock CASCADE");
        assertThat(topics.names()).contains("shelf-diff");
    }

    @Test
    void aKeyThatIsNotUniqueStopsItsSinkByNameUntilItIs() throws Exception {
        client.sql("""
                CREATE TABLE seats (id int PRIMARY KEY, guest text) WITH (partitions = 1);
                INSERT INTO seats VALUES (1, 'ann');
                CREATE MATERIALIZED VIEW seating AS SELECT * FROM seats;
                CREATE SINK guests FROM seating WITH (topic = 'guests', key = 'guest')""");
        change("SELECT 1", "seating", "guests");

        client.sql("INSERT INTO seats VALUES (2, 'ann'), (3, 'bob')");
        await().untilAsserted(() -> assertThat(
                        client.get("/v1/sinks/guests").path("failure").asString(""))
                .contains("key (guest)=(ann) is not unique"));
        assertThat(topics.messages("guests")).hasSize(1);
        change("DELETE FROM seats WHERE id = 1", "seating", "guests");

        assertThat(withoutEpochs("guests"))
                .containsExactly(
                        "{guest:ann} {id:1,guest:ann}", "{guest:ann} {id:2,guest:ann}", "{guest:bob} {id:3,guest:bob}");
        assertThat(refusal("CREATE SINK s FROM seating WITH (topic = 'x', key = 'nope')"))
                .contains("\"nope\" does not exist");
        assertThat(refusal("CREATE SINK s FROM seating WITH (topic = 'x', envelope = 'upsert')"))
                .contains("needs the option key");
        assertThat(refusal("CREATE SINK s FROM seating WITH (topic = 'x', envelope = 'append')"))
                .contains("cannot say that a row has gone");
        assertThat(refusal("CREATE SINK s FROM seating WITH (topic = '_riffle-catalog')"))
                .contains("internal");
        assertThat(refusal("CREATE SINK s FROM seating WITH (topic = '../x')")).contains("no name that Kafka takes");
        assertThat(topics.names()).doesNotContain("x");
        client.sql("DROP TABLE seats CASCADE");
    }

    @Test
    void aSinkOfAPlainViewThatOnlyInsertsKeepsNoRows() throws Exception {
        topics.create("clicks", 2);
        IntStream.range(0, 20_000).forEach(click -> topics.send("clicks", "" + click, "{\"n\":" + click + "}"));
        topics.flush();

        client.sql("""
                CREATE TABLE clicks (n int) WITH (topic = 'clicks');
                CREATE VIEW odd_clicks AS SELECT n FROM clicks WHERE n % 2 = 1;
                CREATE SINK odd FROM odd_clicks WITH (topic = 'odd-clicks', envelope = 'append')""");

        await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            assertThat(topics.messages("odd-clicks")).hasSize(10_000).doesNotHaveDuplicates();
            assertThat(client.get("/v1/sinks/odd").get("state_bytes").asLong()).isZero();
        });
        assertThat(client.rows("SELECT count(*) FROM odd_clicks")).isEqualTo("[[10000]]");
        assertThat(client.tryGet("/v1/views/odd_clicks/rows").body().toString()).contains("not materialized");
        assertThat(refusal("CREATE SINK loop FROM odd_clicks WITH (topic = 'clicks')"))
                .contains("the view reads topic");
        client.sql("DROP TABLE clicks CASCADE");
    }

    @Test
    void aSinkOfAPlainViewSeesAKeyComeAgainInALaterCommit() throws Exception {
        topics.create("visits", 1);
        topics.send("visits", null, "{\"guest\": \"ann\", \"n\": 1}").flush();
        client.sql("""
                CREATE TABLE visits (guest text, n int) WITH (topic = 'visits');
                CREATE VIEW visited AS SELECT * FROM visits;
                CREATE SINK visitors FROM visited WITH (topic = 'visitors', key = 'guest')""");
        await().atMost(Duration.ofSeconds(30))
                .until(() -> topics.messages("visitors").size() == 1);

        topics.send("visits", null, "{\"guest\": \"ann\", \"n\": 2}").flush();

        await().untilAsserted(() -> assertThat(
                        client.get("/v1/sinks/visitors").path("failure").asString(""))
                .contains("key (guest)=(ann) is not unique"));
        assertThat(topics.messages("visitors")).hasSize(1);
        client.sql("DROP TABLE visits CASCADE");
    }

    @Test
    void aNewSinkFollowsOlderMessagesOnlyByKeyAndWithConsent() throws Exception {
        topics.create("used", 1);
        topics.send("used", "old", "{}").flush();
        client.sql(
                "CREATE TABLE news (n int) WITH (partitions = 1); INSERT INTO news VALUES (1); CREATE MATERIALIZED VIEW newest AS SELECT * FROM news");

        assertThat(refusal("CREATE SINK told FROM newest WITH (topic = 'used')"))
                .contains("topic \"used\" has messages");
        assertThat(refusal("CREATE SINK told FROM newest WITH (topic = 'used', allow_truncated = true)"))
                .contains("topic \"used\" has messages");
        assertThat(refusal("CREATE SINK told FROM newest WITH (topic = 'used', key = 'n')"))
                .contains("topic \"used\" has messages", "allow_truncated");
        assertThat(topics.messages("used")).hasSize(1);

        client.sql("CREATE SINK told FROM newest WITH (topic = 'used', key = 'n', allow_truncated = true)");
        client.awaitSink("told", "newest");
        assertThat(topics.messages("used")).hasSize(2);
        client.sql("DROP TABLE news CASCADE");
    }
}
