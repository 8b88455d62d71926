package io.riffle.app.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** A short {@link FaultRun}. {@code bench/run faults} is the long one. */
@Timeout(400)
class ClusterIT {
    @Test
    void twoInstancesKeepThePromisesThroughAPauseAndAReplacement(
            @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
        try (FaultRun run = new FaultRun(directory, 2, System.out::println)) {
            run.start(2);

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

            run.inflict(FaultRun.Fault.PAUSE);
            run.inflict(FaultRun.Fault.REPLACE);
            run.audit();
        }
    }
}
