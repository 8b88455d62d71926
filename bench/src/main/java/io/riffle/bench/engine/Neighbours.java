package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.Topics;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A small view's freshness while another view of its pool takes all the time that it can get. */
final class Neighbours {
    private static final int MESSAGES = 10_000_000;
    private static final int SIDE = 50_000;
    private static final int RATE = 100;
    private static final int SECONDS = 20;

    private Neighbours() {}

    static void run(Rig rig) throws Exception {
        Topics topics = UnderLoad.topic(rig);
        topics.create("history", Ingest.PARTITIONS);
        topics.create("side", Ingest.PARTITIONS);
        for (long row = 0; row < MESSAGES; row++) {
            topics.send("history", null, Ingest.row(0, row * Aggregates.SHUFFLE % MESSAGES, (int) row));
        }
        IntStream.range(0, SIDE).forEach(row -> topics.send("side", null, "{\"n\":" + row + "}"));
        topics.flush();
        Client client = rig.server("4g").client();
        client.sql(Ingest.TABLE + """
                ; CREATE TABLE history (k bigint, v int) WITH (topic = 'history');
                CREATE TABLE side (n bigint) WITH (topic = 'side')""");
        Rig.timeView(client, "v", UnderLoad.COUNTS);
        Map<String, String> neighbours = new LinkedHashMap<>();
        neighbours.put("nothing, in a cold JVM", "SELECT 1");
        neighbours.put("a backfill", "SELECT k, count(*) AS n, sum(v) AS total FROM history GROUP BY k");
        neighbours.put("a cross join", "SELECT a.n AS a, b.n AS b FROM side a, side b");
        neighbours.put(
                "a cross join that is summed",
                "SELECT a.n * b.n % 1000003 AS k, count(*) FROM side a, side b GROUP BY 1");
        int earlier = 0;
        try (Stream<JsonNode> stream = client.subscribe("v")) {
            Iterator<JsonNode> events = stream.iterator();
            for (Map.Entry<String, String> neighbour : neighbours.entrySet()) {
                client.sql("CREATE MATERIALIZED VIEW heavy AS " + neighbour.getValue());
                Ingest ingest = new Ingest(topics, RATE, SECONDS, 1000);
                long[] delays = UnderLoad.delays(events, ingest, earlier);
                ingest.await();
                earlier += ingest.messages() / Ingest.PARTITIONS;
                String state = client.get("/v1/views/heavy").get("state").asString();
                long start = System.nanoTime();
                client.sql("DROP VIEW heavy");
                Rig.report(
                        "beside %s, which is %s at the end: %s; DROP takes %.0f ms",
                        neighbour.getKey(),
                        state,
                        UnderLoad.percentiles(LongStream.of(delays)),
                        (System.nanoTime() - start) / 1e6);
            }
        }
    }
}
