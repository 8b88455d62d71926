package io.riffle.app;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Money moves among ten accounts, so any total but zero is a state that never existed. */
@Timeout(240)
class TransfersIT {
    private static final String DEFINITIONS = """
            CREATE TABLE transfers (payer int, payee int, amount bigint) WITH (topic = 'transfers');
            CREATE MATERIALIZED VIEW credits AS SELECT payee AS account, sum(amount) AS amount FROM transfers GROUP BY payee;
            CREATE MATERIALIZED VIEW debits AS SELECT payer AS account, -sum(amount) AS amount FROM transfers GROUP BY payer;
            CREATE MATERIALIZED VIEW balances AS
              SELECT account, sum(amount) AS balance FROM (SELECT * FROM credits UNION ALL SELECT * FROM debits) halves GROUP BY account;
            CREATE MATERIALIZED VIEW total AS SELECT coalesce(sum(balance), 0) AS total FROM balances;
            """;

    /** The accounts on which three views that are kept apart disagree. */
    private static final String APART = """
            SELECT account FROM (
              SELECT * FROM credits UNION ALL SELECT * FROM debits UNION ALL SELECT account, -balance FROM balances) parts
            GROUP BY account HAVING sum(amount) <> 0
            """;

    private final Random random = new Random(7);
    private final long[] balances = new long[10];
    private long lastEpoch;

    @Test
    void everyTotalIsZeroAndBalancesAreExactAfterCrashes(@TempDir Path directory) throws Exception {
        try (RiffleProcess broker = new RiffleProcess(
                                directory.resolve("broker"),
                                RiffleProcess.QUICK_START,
                                "serve",
                                "--riffle.prefix=_unused")
                        .start();
                Topics topics = new Topics(broker.bootstrapServers());
                RiffleProcess server = new RiffleProcess(
                        directory.resolve("server"),
                        RiffleProcess.QUICK_START,
                        "serve",
                        "--bootstrap-servers",
                        broker.bootstrapServers())) {
            topics.create("transfers", 4);
            Client client = server.start().client();
            client.sql(DEFINITIONS);
            for (int crash = 0; crash < 3; crash++) {
                CompletableFuture<Long> totals = watch(client, "total", "total");
                CompletableFuture<Long> sums = watch(client, "balances", "balance");
                long until = lastEpoch + 15;
                while (lastEpoch < until) {
                    transfer(topics, 100);
                    read(client);
                }
                // The crash comes while these are being worked on.
                transfer(topics, 20_000);
                Thread.sleep(random.nextInt(300));
                server.kill();
                assertThat(totals.get()).isPositive();
                assertThat(sums.get()).isGreaterThan(5);
                if (crash == 1) {
                    wipeStores(directory.resolve("server/state"));
                }
                server.start();
                assertThat(client.rows("SELECT balance FROM balances ORDER BY account"))
                        .isEqualTo(Arrays.stream(balances)
                                .mapToObj(balance -> "[" + balance + "]")
                                .collect(Collectors.joining(",", "[", "]")));
                assertThat(client.rows("SELECT * FROM total")).isEqualTo("[[0]]");
            }
        }
    }

    /** The state then has to come back from the changelog topics. */
    private static void wipeStores(Path state) throws IOException {
        try (Stream<Path> paths = Files.walk(state)) {
            for (Path path : paths.filter(path -> path.toString().contains("rocksdb"))
                    .sorted(Comparator.reverseOrder())
                    .toList()) {
                Files.delete(path);
            }
        }
    }

    private void transfer(Topics topics, int count) {
        for (int each = 0; each < count; each++) {
            int payer = random.nextInt(10);
            int payee = random.nextInt(10);
            long amount = random.nextInt(1_000_000);
            balances[payer] -= amount;
            balances[payee] += amount;
            topics.send(
                    "transfers",
                    "" + random.nextInt(),
                    "{\"payer\":%d,\"payee\":%d,\"amount\":%d}".formatted(payer, payee, amount));
        }
        topics.flush();
    }

    private void read(Client client) {
        JsonNode page = client.get("/v1/views/balances/rows");
        assertThat(page.findValues("balance").stream()
                        .mapToLong(JsonNode::asLong)
                        .sum())
                .isZero();
        assertThat(page.get("epoch").asLong()).isGreaterThanOrEqualTo(lastEpoch);
        lastEpoch = page.get("epoch").asLong();
        assertThat(client.get("/v1/views/total/rows").get("rows")).hasToString("[{\"total\":0}]");
        assertThat(client.rows(APART)).isEqualTo("[]");
    }

    /** Checks that a column sums to zero at each epoch until the server dies, and then says how many it saw. */
    private static CompletableFuture<Long> watch(Client client, String view, String column) {
        Stream<JsonNode> events = client.subscribe(view);
        return CompletableFuture.supplyAsync(
                () -> {
                    long epochs = 0;
                    long sum = 0;
                    try (events) {
                        for (JsonNode event : (Iterable<JsonNode>) events::iterator) {
                            sum += event.get("changes")
                                    .valueStream()
                                    .mapToLong(change -> change.get("diff").asLong()
                                            * change.get("row").get(column).asLong())
                                    .sum();
                            if (event.get("complete").asBoolean()) {
                                assertThat(sum).as(event.toString()).isZero();
                                epochs++;
                            }
                        }
                    } catch (UncheckedIOException e) {
                        return epochs;
                    }
                    throw new AssertionError("the subscription ended while the server lived");
                },
                work -> new Thread(work).start());
    }
}
