package io.riffle.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.app.registry.RegistryCases;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Users' topics and files, on the real jar. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FormatsIT {
    private record Run(int status, String output) {}

    private Path directory;
    private RiffleProcess server;
    private Client client;
    private Topics topics;

    @BeforeAll
    void start(@TempDir Path temporary) throws Exception {
        directory = temporary;
        server = new RiffleProcess(directory, RiffleProcess.QUICK_START, "serve").start();
        client = server.client();
        topics = new Topics(server.bootstrapServers());
    }

    @AfterAll
    void stop() throws Exception {
        topics.close();
        server.close();
    }

    @Test
    void theRegistryKeepsItsRules() {
        RegistryCases cases = new RegistryCases(client);
        cases.subjectsEvolveOnlyCompatibly();
        cases.riffleOwnClientFollowsReferences(server.url());
        cases.anOrderAndItsLineMayUseTwoVersionsOfOneType(server.url());
        cases.protobufIsCheckedAndGivenInTheFormThatIsAskedFor(server.url());
        cases.instancesNeverGiveOneIdToTwoSchemas(server.bootstrapServers());
    }

    @Test
    void aTableTakesItsColumnsAndRowsFromAnAvroSink() throws Exception {
        client.sql("""
                CREATE TABLE prices (id int PRIMARY KEY, price numeric(6,2)) WITH (partitions = 1);
                INSERT INTO prices VALUES (1, 19.99), (2, -1.5), (3, 0);
                CREATE MATERIALIZED VIEW priced AS SELECT * FROM prices;
                CREATE SINK cdc FROM priced WITH (topic = 'cdc', format = 'avro', envelope = 'debezium', key = 'id');
                DELETE FROM prices WHERE id = 3;
                SELECT * FROM priced
                """);
        client.awaitSink("cdc", "priced");
        client.sql("CREATE TABLE copied WITH (topic = 'cdc', format = 'avro', envelope = 'debezium')");
        client.sql("CREATE MATERIALIZED VIEW back AS SELECT id, price FROM copied ORDER BY id");

        assertThat(client.rows("SELECT * FROM back")).isEqualTo("[[1,19.99],[2,-1.50]]");
    }

    @Test
    void aPatternTakesTheTopicOfALaterSinkWithItsHeadersFromATimeOn() throws Exception {
        client.sql("""
                CREATE TABLE stamped (n int, tenant text, at timestamptz) WITH (partitions = 1);
                CREATE MATERIALIZED VIEW sent AS SELECT * FROM stamped;
                INSERT INTO stamped VALUES (1, 'a', now() - interval '3 hours'), (2, NULL, now() - interval '1 hour'), (3, 'c', now() - interval '2 hours');
                CREATE TABLE heard (n int, at timestamptz, tenant text METADATA FROM 'header.tenant', sent timestamptz METADATA FROM 'timestamp')
                  WITH (topic_pattern = 'labelled-.*');
                CREATE MATERIALIZED VIEW hearing AS SELECT n, tenant, sent = date_trunc('milliseconds', at) AS timed FROM heard;
                SELECT * FROM sent, hearing;
                CREATE SINK labels FROM sent WITH (topic = 'labelled-1', partitions = 1, envelope = 'upsert', key = 'n', headers = 'tenant', timestamp = 'at')
                """);
        client.awaitSink("labels", "sent");
        client.sql("CREATE TABLE recent WITH (topic = 'labelled-1', start = '%s')"
                .formatted(Instant.now().minusSeconds(5400)));

        assertThat(client.rows("SELECT * FROM hearing ORDER BY n"))
                .isEqualTo("[[1,\"a\",true],[2,null,true],[3,\"c\",true]]");
        assertThat(client.rows("SELECT n FROM recent ORDER BY n")).isEqualTo("[[2],[3]]");
        assertThat(client.rows("SHOW TOPICS"))
                .containsPattern("\"labelled-1\",1,\\d,\"json\",null")
                .doesNotContain("_riffle");
    }

    @Test
    void aKeyedTopicThatHasLostItsBeginningIsRefusedUntilThatIsAccepted() throws Exception {
        topics.create("keyed", 1);
        topics.send("keyed", "1", "{}").send("keyed", "2", "{}").flush();
        topics.admin()
                .deleteRecords(Map.of(new TopicPartition("keyed", 0), RecordsToDelete.beforeOffset(1)))
                .all()
                .get();
        client.sql("CREATE TABLE cut (id int PRIMARY KEY, at bigint METADATA FROM 'offset') WITH (topic = 'keyed')");
        client.sql(
                "CREATE TABLE late (id int PRIMARY KEY, sent timestamptz METADATA FROM 'timestamp') WITH (topic = 'keyed', start = 'latest')");
        topics.send("keyed", "3", "{}").flush();
        String view =
                "CREATE MATERIALIZED VIEW kept AS SELECT id, at, sent > '2020-01-01' AS timed FROM cut LEFT JOIN late USING (id) ORDER BY id";

        assertThat(client.trySql(view).body().get("detail").asString())
                .contains("ALTER TABLE cut SET (allow_truncated = true)");
        client.sql("ALTER TABLE cut SET (allow_truncated = true); " + view);
        assertThat(client.rows("SELECT * FROM kept")).isEqualTo("[[2,1,null],[3,2,true]]");
        assertThat(client.rows("SELECT id FROM late")).isEqualTo("[[3]]");
    }

    @Test
    void aFileIsLoadedWholeOrNotAtAll() throws Exception {
        client.sql(
                "CREATE TABLE people (name text NOT NULL, id numeric PRIMARY KEY, tags jsonb); INSERT INTO people VALUES ('first', 0)");
        String rows = IntStream.rangeClosed(1, 100_000)
                .mapToObj(id -> id + ";p;[1]\r\n")
                .collect(Collectors.joining("", "Export\r\nID;Name;Tags\r\n", ""));

        assertThat(load(rows + "\r\n7,0;twin;\r\n"))
                .isEqualTo(
                        new Run(
                                1,
                                "riffle: -: line 100004: duplicate key value violates the primary key of \"people\": (id)=(7) already exists. Nothing was loaded.\n"));
        assertThat(post("{\"id\":5,\"name\":\"a\"}\n\n{\"id\":0,\"name\":\"b\"}"))
                .startsWith("line 3: duplicate key");
        assertThat(post("{\"id\":5,\"name\":\"a\"}\n{\"id\":6}"))
                .isEqualTo("line 2: column \"name\" is missing or null");
        assertThat(client.rows("SELECT count(*) FROM people")).isEqualTo("[[1]]");

        assertThat(load(rows).output()).endsWith("Loaded 100,000 rows into people.\n");
        assertThat(client.rows("SELECT count(*), sum(id), count(tags -> 0) FROM people"))
                .isEqualTo("[[100001,5000050000,100000]]");
        assertThat(client.trySql("INSERT INTO people VALUES ('again', 99999)").status())
                .isEqualTo(409);
    }

    private String post(String lines) {
        return client.post("/v1/tables/people/rows", "application/x-ndjson", lines)
                .body()
                .get("detail")
                .asString();
    }

    private Run load(String text) throws Exception {
        Process process = new ProcessBuilder(RiffleProcess.command(
                        RiffleProcess.QUICK_START, List.of("import", "people", "-", "--url", server.url())))
                .redirectInput(
                        Files.writeString(directory.resolve("people.csv"), text).toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Run(process.waitFor(), output);
    }
}
