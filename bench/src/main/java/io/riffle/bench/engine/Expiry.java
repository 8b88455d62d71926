package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.time.Instant;
import java.util.LongSummaryStatistics;
import java.util.Random;
import tools.jackson.databind.JsonNode;

/** The state of a temporal filter under steady input, and what is left once the input stops and the server is killed. */
final class Expiry {
    private static final int LENGTH_SECONDS = 8;
    private static final int LENGTHS = 10;
    private static final int SENDS_PER_SECOND = 10;
    private static final int ROWS_PER_SEND = 500;
    private static final int SENDS_PER_LENGTH = LENGTH_SECONDS * SENDS_PER_SECOND;

    private Expiry() {}

    /** Keys are never used again, so anything that an expired row left behind would pile up. */
    static void run(Rig rig) throws Exception {
        RiffleProcess server = rig.serverWithOwnBroker();
        Client client = server.client();
        Topics topics = rig.topics(server.bootstrapServers());
        topics.create("events", 4);
        client.sql("CREATE TABLE events (k bigint, v int, at timestamptz) WITH (topic = 'events')");
        Rig.timeView(
                client,
                "v",
                "SELECT k, count(*), max(v) FROM events WHERE at > now() - interval '" + LENGTH_SECONDS
                        + " s' GROUP BY k");
        Random random = new Random(1);
        long start = System.currentTimeMillis();
        long row = 0;
        for (int length = 0; length <= LENGTHS; length++) {
            LongSummaryStatistics bytes = new LongSummaryStatistics();
            LongSummaryStatistics groups = new LongSummaryStatistics();
            for (int send = 0; send < SENDS_PER_LENGTH; send++) {
                Thread.sleep(Math.max(
                        0, start + 1000 * row / ROWS_PER_SEND / SENDS_PER_SECOND - System.currentTimeMillis()));
                for (long end = row + ROWS_PER_SEND; row < end; row++) {
                    topics.send(
                            "events",
                            "" + row,
                            "{\"k\":%s,\"v\":%s,\"at\":\"%s\"}".formatted(row / 10, random.nextInt(), Instant.now()));
                }
                if (send % 4 == 0) {
                    JsonNode view = client.get("/v1/views/v");
                    bytes.accept(view.get("state_bytes").asLong());
                    groups.accept(view.get("row_count").asLong());
                }
            }
            Rig.report(
                    "length %d: %.0f groups, and %.0f kB of state, at most %d",
                    length, groups.getAverage(), bytes.getAverage() / 1000, bytes.getMax() / 1000);
        }
        server.kill();
        server.start();
        Instant deadline = Instant.now().plusSeconds(40);
        while (!isEmpty(client.tryGet("/v1/views/v").body()) && Instant.now().isBefore(deadline)) {
            Thread.sleep(200);
        }
        Rig.check(client.rows("SELECT count(*) FROM v"), "[[0]]");
        Rig.report(
                "after kill -9 and a restart with no more input: %s bytes of state",
                client.get("/v1/views/v").get("state_bytes"));
    }

    private static boolean isEmpty(JsonNode view) {
        return view.path("state").asString("").equals("running")
                && view.path("state_bytes").asLong(1) == 0;
    }
}
