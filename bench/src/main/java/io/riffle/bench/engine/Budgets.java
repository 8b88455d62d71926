package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** Work that is far larger than a heap of 1 GB. Each piece must be done, or fail by name, and leave the server sound. */
final class Budgets {
    private static final long PATIENCE_MILLIS = 40_000;

    private final Topics topics;
    private final Client client;
    private final String suffix;

    private Budgets(Topics topics, Client client, String suffix) {
        this.topics = topics;
        this.client = client;
        this.suffix = suffix;
    }

    static void run(Rig rig) throws Exception {
        int failures = tryAll(rig, "riffle");
        for (String jar : Rig.otherJars()) {
            rig.useJar(Optional.of(jar));
            tryAll(rig, jar);
        }
        Rig.check(failures + " failures", "0 failures");
    }

    private static int tryAll(Rig rig, String name) throws Exception {
        try (RiffleProcess server = rig.server("1g", "--riffle.query-timeout=" + 2 * PATIENCE_MILLIS + "ms")) {
            Budgets on = new Budgets(
                    rig.topics(rig.broker()),
                    server.client(),
                    "" + Rig.otherJars().indexOf(name));
            Map<String, Callable<String>> all = new LinkedHashMap<>();
            all.put("twenty DISTINCTs at once", on::manyQueries);
            all.put("a DISTINCT of 1.3 GB", on::spilledQuery);
            all.put("2,500 rows of 100 kB in order", on::largeRows);
            all.put("a row of 100 kB joined to 30,000", on::largeJoin);
            all.put("a sink of 60 MB of control characters", on::largeMessage);
            all.put("a group of 400 MB", on::largeGroup);
            int failures = 0;
            for (Map.Entry<String, Callable<String>> each : all.entrySet()) {
                long start = System.nanoTime();
                try {
                    String outcome = each.getValue().call();
                    Rig.report(
                            "%s, %s: %s, in %.0f s", name, each.getKey(), outcome, (System.nanoTime() - start) / 1e9);
                } catch (RuntimeException | AssertionError e) {
                    failures++;
                    Rig.report(
                            "%s, %s: FAILED, %.200s",
                            name, each.getKey(), String.valueOf(e.getMessage()).strip());
                }
            }
            boolean ranOut = server.log().contains("Java heap space");
            server.log()
                    .lines()
                    .dropWhile(line -> !line.contains("Java heap space"))
                    .limit(15)
                    .forEach(System.out::println);
            Rig.report(
                    "%s %s out of heap, and took at most %d MB",
                    name, ranOut ? "ran" : "never ran", Rig.peakMegabytes(server));
            return failures + (ranOut ? 1 : 0);
        }
    }

    private String manyQueries() {
        client.sql("CREATE TABLE numbers (n int); INSERT INTO numbers SELECT generate_series(1, 40000)");
        String query = "SELECT count(*) FROM (SELECT DISTINCT repeat(md5(n::text), 25) FROM numbers) AS each";
        IntStream.range(0, 20)
                .mapToObj(each ->
                        CompletableFuture.supplyAsync(() -> client.rows(query), work -> new Thread(work).start()))
                .toList()
                .forEach(answer -> Rig.check(answer.join(), "[[40000]]"));
        return "all right";
    }

    private String spilledQuery() {
        Rig.check(
                client.rows(
                        "SELECT count(*) FROM (SELECT DISTINCT replace(repeat('x', 1000), 'x', md5(n::text)) FROM numbers) AS each"),
                "[[40000]]");
        return "right";
    }

    private String largeRows() throws Exception {
        topics.create("bodies" + suffix, 2);
        IntStream.range(0, 2500)
                .forEach(id -> topics.send(
                        "bodies" + suffix,
                        null,
                        "{\"id\":%s,\"body\":\"%s\"}"
                                .formatted(id, "%05d".formatted(id).repeat(20_000))));
        topics.flush();
        client.sql("CREATE TABLE bodies (id int, body text) WITH (topic = 'bodies" + suffix + "')");
        long bytes = caughtUp("sorted", "SELECT id, body FROM bodies ORDER BY id")
                .get("state_bytes")
                .asLong();
        Rig.check(client.rows("SELECT count(*), sum(length(body)) FROM sorted"), "[[2500,250000000]]");
        Rig.check(bytes < 320_000_000, true);
        return "250 MB are stored in " + bytes / 1_000_000;
    }

    private String largeJoin() throws InterruptedException {
        client.sql(
                "CREATE TABLE one (k int, body text); INSERT INTO one VALUES (0, replace(repeat('x', 10000), 'x', '0123456789'))");
        caughtUp("pairs", "SELECT count(*) FROM one JOIN numbers ON k = n / 30001 WHERE octet_length(body) > 5 * n");
        Rig.check(client.rows("SELECT * FROM pairs"), "[[19999]]");
        return "right";
    }

    private String largeMessage() throws InterruptedException {
        client.sql(
                "CREATE MATERIALIZED VIEW noise AS SELECT replace(left(body, 60000), '0', repeat(chr(1), 9991)) AS body FROM one;"
                        + " CREATE SINK noisy FROM noise WITH (topic = 'noise" + suffix + "', envelope = 'diff')");
        return failure("/v1/sinks/noisy");
    }

    private String largeGroup() throws InterruptedException {
        caughtUp("all_text", "SELECT length(string_agg(repeat(md5(n::text), 312), '')) FROM numbers");
        Rig.check(client.sql("SELECT * FROM all_text").get("error_count"), 1);
        client.sql("INSERT INTO numbers VALUES (0)");
        Rig.check(client.rows("SELECT * FROM pairs"), "[[20000]]");
        return "is an error of its view, and others go on";
    }

    private JsonNode caughtUp(String view, String query) throws InterruptedException {
        client.sql("CREATE MATERIALIZED VIEW " + view + " AS " + query);
        return await("/v1/views/" + view, "running");
    }

    private String failure(String path) throws InterruptedException {
        String failure = await(path, "failing").get("failure").asString();
        Rig.check(failure.contains("do not fit into the heap") ? "named" : failure, "named");
        return "fails by name";
    }

    private JsonNode await(String path, String state) throws InterruptedException {
        JsonNode status = client.get(path);
        for (long waited = 0;
                waited < PATIENCE_MILLIS
                        && !List.of(state, "failing")
                                .contains(status.get("state").asString());
                waited += 250) {
            Thread.sleep(250);
            status = client.get(path);
        }
        Rig.check(
                status.get("state").asString().equals(state)
                        ? state
                        : status.get("state") + " " + status.get("failure"),
                state);
        return status;
    }
}
