package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.regex.Pattern;

/** The greatest of each of 1.25M groups of 8, in each form of top-k. */
final class DistinctOn {
    private static final int ROWS = 10_000_000;
    private static final int GROUPS = ROWS / 8;
    private static final String HINT = "/*+ GROUP_SIZE(8) */";

    private DistinctOn() {}

    static void run(Rig rig) throws Exception {
        Topics topics = rig.topics(rig.broker());
        topics.create("rows", 4);
        SplittableRandom random = new SplittableRandom(4);
        int[] greatest = new int[GROUPS];
        for (long row = 0; row < ROWS; row++) {
            long id = row * Aggregates.SHUFFLE % ROWS;
            int group = (int) (id / 8);
            int value = random.nextInt(1_000_000_000);
            greatest[group] = Math.max(greatest[group], value);
            topics.send("rows", Long.toString(id), "{\"id\":" + id + ",\"g\":" + group + ",\"v\":" + value + "}");
        }
        topics.flush();
        String expected =
                "[[" + GROUPS + "," + Arrays.stream(greatest).asLongStream().sum() + "]]";
        measure(rig, "retractable, hint 8", " PRIMARY KEY", HINT, "auto", expected);
        measure(rig, "retractable, hint 8, forced", " PRIMARY KEY", HINT, "dropped", expected);
        measure(rig, "retractable, no hint", " PRIMARY KEY", "", "auto", expected);
        measure(rig, "insert-only, no hint", "", "", "auto", expected);
    }

    private static void measure(Rig rig, String title, String key, String hint, String form, String expected)
            throws Exception {
        try (RiffleProcess server = rig.server("4g", "--riffle.topk-form=" + form)) {
            Client client = server.client();
            client.sql("CREATE TABLE t (id bigint" + key + ", g int, v int) WITH (topic = 'rows')");
            double seconds =
                    Rig.timeView(client, "best", "SELECT " + hint + " DISTINCT ON (g) g, v FROM t ORDER BY g, v DESC");
            Rig.check(client.rows("SELECT count(*), sum(v) FROM best"), expected);
            List<String> stages = Pattern.compile("TopK (\\w+ \\w+)")
                    .matcher(client.rows("EXPLAIN MATERIALIZED VIEW best"))
                    .results()
                    .map(found -> found.group(1))
                    .toList();
            List<String> stored = Rig.settled(client, "best")
                    .get("arrangements")
                    .valueStream()
                    .filter(arrangement ->
                            arrangement.get("operator").asString().equals("TopK"))
                    .map(arrangement -> arrangement.get("name").asString() + " " + arrangement.get("records"))
                    .toList();
            Rig.report("%s: %.1f s; stages %s; records %s", title, seconds, stages, stored);
            client.sql("DROP TABLE t CASCADE");
        }
    }
}
