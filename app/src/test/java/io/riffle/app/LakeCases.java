package io.riffle.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.Topics;
import io.riffle.compaction.catalog.Catalogs;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Iceberg sinks of views that keep no rows, on a server that is running with its default catalog. */
abstract class LakeCases {
    private final Client client;
    private final Topics topics;
    private final Path dataDir;
    private Catalog catalog;

    LakeCases(Client client, Topics topics, Path dataDir) {
        this.client = client;
        this.topics = topics;
        this.dataDir = dataDir;
    }

    @BeforeEach
    void openCatalog() {
        catalog = Catalogs.open(Catalogs.DEFAULT_NAME, Map.of(), dataDir);
    }

    @AfterEach
    void closeCatalog() {
        Catalogs.close(catalog);
    }

    /** Makes a topic with the numbers 1 to 4, a plain view of it, and a sink that has written these. All have one name. */
    private Table sinkOfFour(String name) throws Exception {
        topics.create(name, 1);
        IntStream.rangeClosed(1, 4).forEach(n -> send(name, n));
        client.sql(
                "CREATE TABLE X (n int) WITH (topic = 'X'); CREATE VIEW X_view AS SELECT n FROM X".replace("X", name));
        client.sql(createSink(name, ""));
        Table table = catalog.loadTable(Catalogs.tableName("lake." + name));
        awaitRows(table, 4);
        return table;
    }

    private static String createSink(String name, String options) {
        return "CREATE SINK X_sink FROM X_view WITH (iceberg_table = 'lake.X', commit_interval = '100ms'"
                        .replace("X", name)
                + options + ")";
    }

    private void send(String topic, int n) {
        topics.send(topic, null, "{\"n\": " + n + "}").flush();
    }

    private static void awaitRows(Table table, int count) {
        await().atMost(Duration.ofSeconds(20)).untilAsserted(() -> {
            table.refresh();
            assertThat(table.currentSnapshot()).isNotNull();
            assertThat(table.currentSnapshot().summary()).containsEntry("total-records", "" + count);
        });
    }

    private static void maintainAsAnotherEngine(Table table) {
        table.rewriteManifests().commit();
        table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        assertThat(table.snapshots()).hasSize(1);
    }

    @Test
    void aSinkGoesOnWhenAllItsSnapshotsHaveExpired() throws Exception {
        Table table = sinkOfFour("logins");

        maintainAsAnotherEngine(table);
        send("logins", 5);
        awaitRows(table, 5);

        // With no mark at all, the sink cannot know which rows the table has.
        maintainAsAnotherEngine(table);
        table.updateProperties().remove("riffle.last-commit").commit();
        send("logins", 6);
        await().untilAsserted(() -> assertThat(
                        client.get("/v1/sinks/logins_sink").path("failure").asString(""))
                .contains("no longer says"));
        awaitRows(table, 5);
        client.sql("DROP TABLE logins CASCADE");
    }

    @Test
    void aTableOfVersion2GainsRowsAndIsWrittenAnewWhenItsViewIsReplaced() throws Exception {
        topics.create("older", 1);
        IntStream.rangeClosed(1, 3).forEach(n -> send("older", n));
        client.sql("""
                CREATE TABLE older (n int) WITH (topic = 'older');
                CREATE MATERIALIZED VIEW older_view AS SELECT n FROM older;
                CREATE MATERIALIZED VIEW older_sum AS SELECT sum(n) FROM older""");
        String create = createSink("older", ", format_version = 2");
        assertThat(client.trySql(create.replace("_view", "_sum")).body().toString())
                .contains("only gains rows");
        client.sql(create);
        Table table = catalog.loadTable(Catalogs.tableName("lake.older"));
        awaitRows(table, 3);
        send("older", 4);
        awaitRows(table, 4);
        client.sql("CREATE OR REPLACE MATERIALIZED VIEW older_view AS SELECT n FROM older WHERE n > 2");
        awaitRows(table, 2);

        assertThat(TableUtil.formatVersion(table)).isEqualTo(2);
        assertThat(table.currentSnapshot().summary()).containsEntry("total-delete-files", "0");
        client.sql("DROP TABLE older CASCADE");
    }

    @Test
    void aTableGainsTheColumnsThatItsViewDoes() throws Exception {
        client.sql("""
                CREATE TABLE grown (n int); INSERT INTO grown VALUES (1), (2);
                CREATE MATERIALIZED VIEW grown_view AS SELECT n FROM grown""");
        client.sql(createSink("grown", ""));
        Table table = catalog.loadTable(Catalogs.tableName("lake.grown"));
        awaitRows(table, 2);

        client.sql(
                "CREATE OR REPLACE MATERIALIZED VIEW grown_view AS SELECT -n AS negated, n::bigint FROM grown; INSERT INTO grown VALUES (3)");
        awaitRows(table, 3);
        client.sql("DELETE FROM grown WHERE n = 1");
        client.awaitSink("grown_sink", "grown_view");

        table.refresh();
        assertThat(table.schema().columns())
                .map(column -> column.name() + " " + column.type())
                .containsExactly("negated int", "n long");
        assertThat(table.currentSnapshot().summary()).containsEntry("total-position-deletes", "1");
        client.sql("DROP TABLE grown CASCADE");
    }

    @Test
    void aNewSinkLeavesRowsThatCompactionMayHaveTakenFromItsTopic() throws Exception {
        Table table = sinkOfFour("drafts");
        client.sql("DROP SINK drafts_sink");
        ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, "drafts");
        ConfigEntry compact = new ConfigEntry("cleanup.policy", "compact");
        topics.admin()
                .incrementalAlterConfigs(Map.of(topic, List.of(new AlterConfigOp(compact, AlterConfigOp.OpType.SET))))
                .all()
                .get();
        await().until(() -> topics.admin()
                .describeConfigs(List.of(topic))
                .all()
                .get()
                .get(topic)
                .get(compact.name())
                .value()
                .equals(compact.value()));

        assertThat(client.trySql(createSink("drafts", "")).body().toString())
                .contains("would lose rows", "allow_truncated");
        awaitRows(table, 4);
        client.sql("DROP TABLE drafts CASCADE");
    }

    @Test
    void aNewSinkReplacesOnlyRowsThatItCanGiveBack() throws Exception {
        Table table = sinkOfFour("calls");
        long sequenceNumber = table.currentSnapshot().sequenceNumber();
        client.sql("DROP SINK calls_sink");
        // The open transaction keeps the new sink's view from catching up.
        try (KafkaProducer<String, String> slow = topics.producer(Map.of("transactional.id", "caller"))) {
            slow.initTransactions();
            slow.beginTransaction();
            slow.send(new ProducerRecord<>("calls", "{\"n\": 5}")).get();
            client.sql(createSink("calls", ""));
            await().pollDelay(Duration.ofSeconds(3))
                    .untilAsserted(() -> assertThat(client.get("/v1/sinks/calls_sink")
                                    .get("state_bytes")
                                    .asLong())
                            .isPositive());
            table.refresh();
            assertThat(table.currentSnapshot().sequenceNumber()).isEqualTo(sequenceNumber);
            slow.commitTransaction();
        }
        awaitRows(table, 5);

        client.sql("DROP SINK calls_sink");
        topics.admin()
                .deleteRecords(Map.of(new TopicPartition("calls", 0), RecordsToDelete.beforeOffset(3)))
                .all()
                .get();
        client.sql("ALTER TABLE calls SET (allow_truncated = true)");
        assertThat(client.trySql(createSink("calls", "")).body().toString())
                .contains("would lose rows", "calls", "allow_truncated");
        awaitRows(table, 5);

        client.sql(createSink("calls", ", allow_truncated = true"));
        awaitRows(table, 2);
        client.sql("DROP TABLE calls CASCADE");
    }
}
