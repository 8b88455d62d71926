package io.riffle.app;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.compaction.catalog.Catalogs;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

@Timeout(180)
class SinkIT {
    @Test
    void aSinkFollowsItsViewThroughACrashWithoutWritingItAgain(@TempDir Path directory) throws Exception {
        try (RiffleProcess server = new RiffleProcess(directory, RiffleProcess.QUICK_START, "serve")) {
            Client client = server.start().client();
            client.sql(
                    "CREATE TABLE t (id int PRIMARY KEY, g text, v numeric(9,2)); CREATE MATERIALIZED VIEW totals AS SELECT g, sum(v) AS total FROM t GROUP BY g");
            client.sql("INSERT INTO t VALUES "
                    + IntStream.range(0, 100)
                            .mapToObj(id -> "(%d, 'g%d', 1.5)".formatted(id, id % 50))
                            .collect(Collectors.joining(",")));
            client.sql("SELECT * FROM totals");
            assertThat(client.trySql(
                                    "CREATE SINK lake FROM totals WITH (iceberg_table = 'shop.totals', sort_by = 'nope')")
                            .body()
                            .toString())
                    .contains("nope");
            client.sql(
                    "CREATE SINK lake FROM totals WITH (iceberg_table = 'shop.totals', sort_by = 'total DESC', commit_interval = '1h')");
            assertThat(client.trySql("CREATE SINK twin FROM totals WITH (iceberg_table = 'shop.totals')")
                            .status())
                    .isEqualTo(409);
            assertThat(client.trySql("DROP VIEW totals").body().toString()).contains("lake");
            client.awaitSink("lake", "totals");

            // These are in the view, and merged there, but not yet in the table when the server dies.
            for (int id = 0; id < 6; id++) {
                client.sql(
                        "DELETE FROM t WHERE id % 50 = $1; UPDATE t SET v = v + 1 WHERE id = 49; SELECT * FROM totals",
                        id);
            }
            Thread.sleep(2000);
            server.kill();
            server.start();
            client.awaitSink("lake", "totals");

            Catalog catalog = Catalogs.open(Catalogs.DEFAULT_NAME, Map.of(), directory);
            Table table = catalog.loadTable(Catalogs.tableName("shop.totals"));
            Snapshot change = table.currentSnapshot();
            assertThat(table.snapshots()).hasSize(2);
            assertThat(change.summary())
                    .containsEntry("added-records", "1")
                    .containsEntry("added-position-deletes", "7");

            client.sql("ALTER SINK lake SET (sort_by = 'g'); UPDATE t SET v = 0 WHERE id = 10");
            JsonNode compacted = client.post("/v1/sinks/lake/compact", "application/json", "")
                    .ok();

            table.refresh();
            assertThat(compacted.get("data_file_count").asInt()).isEqualTo(1);
            assertThat(compacted.get("epoch"))
                    .isEqualTo(client.get("/v1/views/totals").get("epoch"));
            assertThat(table.currentSnapshot().summary())
                    .containsEntry("total-records", "44")
                    .containsEntry("total-delete-files", "0");
            assertThat(table.schema()
                            .findColumnName(table.sortOrder().fields().get(0).sourceId()))
                    .isEqualTo("g");
            client.sql("DROP TABLE t CASCADE");
            assertThat(client.get("/v1/sinks")).isEmpty();
            assertThat(catalog.tableExists(Catalogs.tableName("shop.totals"))).isTrue();
            Catalogs.close(catalog);
        }
    }
}
