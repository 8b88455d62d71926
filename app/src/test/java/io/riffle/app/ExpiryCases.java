package io.riffle.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What retention and compaction take from a topic never goes missing from a view unasked. */
abstract class ExpiryCases {
    private final RiffleProcess server;
    private final Client client;
    private final Topics topics;

    ExpiryCases(RiffleProcess server, Topics topics) {
        this.server = server;
        this.client = server.client();
        this.topics = topics;
    }

    private void expire(String topic, long before) throws Exception {
        topics.admin()
                .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(before)))
                .all()
                .get();
    }

    private void createCompacted(String topic) throws Exception {
        Map<String, String> eager = Map.of(
                "cleanup.policy", "compact",
                "delete.retention.ms", "100",
                "segment.ms", "100",
                "min.cleanable.dirty.ratio", "0");
        topics.admin()
                .createTopics(List.of(new NewTopic(topic, 1, (short) 1).configs(eager)))
                .all()
                .get();
    }

    private void assertRefused(String sql, String topic) {
        Client.Answer answer = client.trySql(sql);
        assertThat(answer.status()).as(sql).isEqualTo(400);
        assertThat(answer.body().get("detail").asString()).contains("topic \"" + topic + "\"", "allow_truncated");
    }

    private static void awaitRows(Client client, String query, String rows) {
        await().atMost(Duration.ofSeconds(60))
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(client.rows(query)).isEqualTo(rows));
    }

    @Test
    void whatWouldForgetExpiredInputIsRefusedUntilThatIsAccepted() throws Exception {
        topics.create("dues", 1);
        for (int payment = 0; payment < 10; payment++) {
            topics.send("dues", null, "{\"amount\":10}");
        }
        topics.flush();
        client.sql("""
                CREATE TABLE dues (amount int) WITH (topic = 'dues');
                CREATE VIEW settled AS SELECT amount FROM dues;
                CREATE MATERIALIZED VIEW total AS SELECT sum(amount) AS total FROM settled;
                CREATE VIEW doubled AS SELECT 2 * total AS total FROM total;
                CREATE POOL apart WITH (tasks = 1);
                SELECT * FROM total""");
        expire("dues", 7);

        for (String statement : List.of(
                "CREATE OR REPLACE MATERIALIZED VIEW total AS SELECT sum(amount + 0) AS total FROM settled",
                "CREATE OR REPLACE VIEW total AS SELECT sum(amount) AS total FROM settled",
                "CREATE OR REPLACE VIEW settled AS SELECT amount, 1 AS unused FROM dues",
                "CREATE OR REPLACE VIEW settled WITH (allow_truncated = false) AS SELECT amount, 1 AS unused FROM dues",
                "CREATE MATERIALIZED VIEW above WITH (pool = 'apart') AS SELECT * FROM total",
                "CREATE MATERIALIZED VIEW above WITH (pool = 'apart') AS SELECT * FROM doubled")) {
            assertRefused(statement, "dues");
        }
        client.sql("DROP POOL apart; CREATE SINK twice FROM doubled WITH (topic = 'twice')");
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(
                        () -> assertThat(topics.messages("twice")).anyMatch(diff -> diff.contains("\"total\":200")));
        client.sql("DROP SINK twice");
        client.sql("CREATE OR REPLACE VIEW settled WITH (allow_truncated = true) AS SELECT amount FROM dues");
        assertThat(client.rows("SELECT * FROM doubled")).isEqualTo("[[200]]");
        assertThat(client.trySql("CREATE VIEW typo WITH (allow_truncate = true) AS SELECT 1")
                        .body()
                        .toString())
                .contains("unrecognized option");

        assertThat(client.rows("CREATE MATERIALIZED VIEW above AS SELECT * FROM total; SELECT * FROM above"))
                .isEqualTo("[[100]]");

        client.sql(
                "CREATE OR REPLACE VIEW settled WITH (allow_truncated = true) AS SELECT amount, 1 AS unused FROM dues");
        awaitRows(client, "SELECT * FROM total, above", "[[30,30]]");
        client.sql("DROP TABLE dues CASCADE");
    }

    @Test
    void aViewThatReadsOnlyWithinABoundOnNowIsReplacedAfterOlderInputExpired() throws Exception {
        topics.create("pings", 1);
        topics.send("pings", null, "{\"at\":\"2001-01-01T00:00:00Z\"}")
                .send("pings", null, "{\"at\":\"" + Instant.now() + "\"}")
                .flush();
        String recent = "FROM pings WHERE at > now() - interval '1 hour'";
        client.sql("""
                CREATE TABLE pings (at timestamptz) WITH (topic = 'pings');
                CREATE MATERIALIZED VIEW lately AS SELECT count(*) AS n %1$s;
                CREATE MATERIALIZED VIEW share AS SELECT count(*) AS n, (SELECT count(*) FROM pings) AS ever %1$s;
                SELECT * FROM lately, share""".formatted(recent));
        expire("pings", 1);

        client.sql("CREATE OR REPLACE MATERIALIZED VIEW lately AS SELECT 10 * count(*) AS n " + recent);

        awaitRows(client, "SELECT * FROM lately", "[[10]]");
        assertRefused(
                "CREATE OR REPLACE MATERIALIZED VIEW share AS SELECT 10 * count(*) AS n, (SELECT count(*) FROM pings) AS ever "
                        + recent,
                "pings");
        client.sql("DROP TABLE pings CASCADE");
    }

    @Test
    void aBoundOnNowThatReachesPastTheRetentionIsNoExcuse() throws Exception {
        topics.create("tickets", 1);
        for (int daysAgo : List.of(20, 0)) {
            topics.send("tickets", null, "{\"at\":\"" + Instant.now().minus(Duration.ofDays(daysAgo)) + "\"}");
        }
        topics.flush();
        String view =
                "CREATE OR REPLACE MATERIALIZED VIEW sold AS SELECT count(*) FROM tickets WHERE at > now() - interval '%s days'";
        client.sql("CREATE TABLE tickets (at timestamptz) WITH (topic = 'tickets'); " + view.formatted(30));
        awaitRows(client, "SELECT * FROM sold", "[[2]]");
        expire("tickets", 1);

        assertRefused(view.formatted(29), "tickets");
        assertRefused("CREATE OR REPLACE MATERIALIZED VIEW sold AS SELECT count(*) FROM tickets", "tickets");
        client.sql(view.formatted(6));
        awaitRows(client, "SELECT * FROM sold", "[[1]]");
        client.sql("DROP TABLE tickets CASCADE");
    }

    @Test
    void aQueryOfAKeyedTopicThatHasLostItsBeginningIsRefusedUntilThatIsAccepted() throws Exception {
        topics.create("tenants", 1);
        topics.send("tenants", "1", "{}").send("tenants", "2", "{}").flush();
        client.sql("CREATE TABLE early (id int PRIMARY KEY) WITH (topic = 'tenants'); SELECT * FROM early");
        expire("tenants", 1);
        client.sql("CREATE TABLE tenants (id int PRIMARY KEY) WITH (topic = 'tenants')");

        assertThat(client.rows("SELECT * FROM early")).isEqualTo("[[1],[2]]");
        assertRefused("CREATE MATERIALIZED VIEW tenancy AS SELECT * FROM tenants", "tenants");

        assertRefused("SELECT * FROM tenants", "tenants");
        assertThat(client.rows("ALTER TABLE tenants SET (allow_truncated = true); SELECT * FROM tenants"))
                .isEqualTo("[[2]]");
        client.sql("DROP TABLE early, tenants");
    }

    @Test
    void compactionTakesRowsFromAnAppendTableAndNoneFromAKeyedOne() throws Exception {
        createCompacted("states");
        topics.send("states", "1", "{}").flush();
        client.sql("""
                CREATE TABLE history (id int) WITH (topic = 'states');
                CREATE TABLE states (id int PRIMARY KEY) WITH (topic = 'states');
                CREATE MATERIALIZED VIEW edits AS SELECT count(*) FROM history;
                CREATE MATERIALIZED VIEW live AS SELECT count(*) FROM states""");

        assertRefused("CREATE OR REPLACE MATERIALIZED VIEW edits AS SELECT count(id) FROM history", "states");
        assertThat(
                        client.rows(
                                "CREATE MATERIALIZED VIEW living AS SELECT * FROM live; ALTER TABLE states ADD note text; SELECT * FROM living"))
                .isEqualTo("[[1]]");
        client.sql("DROP TABLE history, states CASCADE");
    }

    @Test
    void aViewThatMayHaveMissedATombstoneFailsAndCanReadItsTableAnew(@TempDir Path directory) throws Exception {
        AlterConfigOp eager =
                new AlterConfigOp(new ConfigEntry("log.cleaner.backoff.ms", "200"), AlterConfigOp.OpType.SET);
        topics.admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.BROKER, ""), List.of(eager)))
                .all()
                .get();
        createCompacted("members");
        topics.send("members", "1", "{}").send("members", "2", "{}").flush();
        String view = "CREATE OR REPLACE MATERIALIZED VIEW roll AS SELECT id FROM members ORDER BY id";
        try (RiffleProcess away = new RiffleProcess(
                directory,
                RiffleProcess.QUICK_START,
                "serve",
                "--bootstrap-servers=" + server.bootstrapServers(),
                "--riffle.prefix=away")) {
            Client other = away.start().client();
            other.sql("CREATE TABLE members (id int PRIMARY KEY) WITH (topic = 'members'); " + view);
            other.sql("CREATE SINK rolled FROM roll WITH (topic = 'rolled', key = 'id')");
            other.awaitSink("rolled", "roll");
            assertThat(away.stop()).isTrue();

            topics.send("members", "1", null).flush();
            await().atMost(Duration.ofSeconds(60))
                    .pollInterval(Duration.ofMillis(300))
                    .until(() -> {
                        topics.send("members", "3", "{}").flush();
                        return topics.messages("members").stream().noneMatch(message -> message.startsWith("1 "));
                    });
            away.start();

            await().atMost(Duration.ofSeconds(30))
                    .untilAsserted(() -> assertThat(
                                    other.get("/v1/views/roll").path("failure").asString(""))
                            .contains("may have missed deletes", "topic \"members\"", "CREATE OR REPLACE"));
            assertThat(other.trySql("SELECT * FROM roll").status()).isEqualTo(503);
            other.sql(view);
            awaitRows(other, "SELECT * FROM roll", "[[2],[3]]");
            other.awaitSink("rolled", "roll");
            assertThat(topics.messages("rolled"))
                    .filteredOn(message -> message.endsWith(" null"))
                    .singleElement()
                    .asString()
                    .contains("1");
            other.sql("DROP TABLE members CASCADE");
        }
    }
}
