package io.riffle.app.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.app.harness.Client;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** A short {@link FaultRun}. {@code bench/run faults} is the long one. */
@Timeout(400)
class ClusterIT {
    @Test
    void twoInstancesKeepThePromisesThroughAPauseAndAReplacement(
            @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
        try (FaultRun run = new FaultRun(directory, 2, System.out::println)) {
            run.start(2, 1);

            List<CompletableFuture<Integer>> racing = run.clients().stream()
                    .map(client -> CompletableFuture.supplyAsync(
                            () -> client.trySql("CREATE VIEW contested AS SELECT 1 AS one")
                                    .status(),
                            work -> new Thread(work).start()))
                    .toList();
            assertThat(racing).extracting(CompletableFuture::join).containsExactlyInAnyOrder(200, 409);
            assertThat(run.clients())
                    .allSatisfy(client ->
                            assertThat(client.rows("SELECT * FROM contested")).isEqualTo("[[1]]"));

            goOnAtTheOther(run.clients().get(0), run.clients().get(1));
            goOnAtTheOther(run.clients().get(1), run.clients().get(0));
            run.inflict(FaultRun.Fault.PAUSE);
            run.inflict(FaultRun.Fault.REPLACE);
            run.audit();
        }
    }

    /** One of the two has its writes passed on. */
    private static void goOnAtTheOther(Client one, Client other) {
        one.sql("CREATE TABLE moved (n int PRIMARY KEY); CREATE MATERIALIZED VIEW moving AS SELECT n FROM moved");
        assertThat(one.rows("SET TIME ZONE 9; INSERT INTO moved VALUES (1), (2) RETURNING to_timestamp(n)::text"))
                .isEqualTo("[[\"1970-01-01 09:00:01+09\"],[\"1970-01-01 09:00:02+09\"]]");
        String cursor = one.get("/v1/views/moving/rows?_fresh=true&_limit=1&_order=n.desc")
                .get("next")
                .asString();
        String epoch;
        try (Stream<JsonNode> events = one.subscribe("moving")) {
            Iterator<JsonNode> next = events.iterator();
            next.next();
            other.sql("SELECT * FROM moving; INSERT INTO moved VALUES (3)");
            epoch = next.next().get("epoch").asString();
        }
        one.sql("DELETE FROM moved WHERE n = 1");

        assertThat(other.get("/v1/views/moving/rows?_cursor=" + cursor).get("rows"))
                .hasToString("[{\"n\":1}]");
        try (Stream<JsonNode> events = other.with("Last-Event-ID", epoch).subscribe("moving")) {
            assertThat(events.findFirst().orElseThrow().path("changes"))
                    .hasToString("[{\"diff\":-1,\"row\":{\"n\":1}}]");
        }
        one.sql("DROP TABLE moved CASCADE");
    }
}
