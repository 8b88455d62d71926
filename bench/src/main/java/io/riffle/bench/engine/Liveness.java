package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.time.Duration;
import java.util.stream.IntStream;

/** What views cost that have little or no input. */
final class Liveness {
    private static final String TABLE = "CREATE TABLE t (k int, v int) WITH (topic = 'writes')";
    /** Two exchanges, and so three stages. */
    private static final String QUERY = "SELECT sum(n) AS n FROM (SELECT k, count(*) AS n FROM t GROUP BY k) by_key";

    private static final int IDLE_SECONDS = 60;

    private Liveness() {}

    /** Fifty views under a steady trickle, in one process with a heap of 1.5 GB. */
    static void manyViews(Rig rig) throws Exception {
        RiffleProcess server = rig.server("1500m");
        Client client = server.client();
        Topics topics = rig.topics(rig.broker());
        topics.create("writes", 4);
        client.sql(TABLE);
        for (int view = 0; view < 50; view++) {
            client.sql("CREATE MATERIALIZED VIEW v" + view + " AS " + QUERY);
        }
        for (int second = 0; second < IDLE_SECONDS; second++) {
            IntStream.range(0, 1000).forEach(row -> topics.send("writes", "" + row, "{\"k\":" + row + "}"));
            Thread.sleep(1000);
        }
        topics.flush();
        for (int view = 0; view < 50; view++) {
            Rig.check(client.rows("SELECT * FROM v" + view), "[[" + IDLE_SECONDS * 1000 + "]]");
        }
        Rig.report("50 views: peak RSS %d MB", Rig.peakMegabytes(server));
    }

    static void idle(Rig rig) throws Exception {
        RiffleProcess server = rig.serverWithOwnBroker();
        Client client = server.client();
        Topics topics = rig.topics(server.bootstrapServers());
        topics.create("writes", 4);
        IntStream.range(0, 1000).forEach(row -> topics.send("writes", "" + row, "{\"k\":" + row % 100 + "}"));
        topics.flush();
        client.sql(TABLE);
        for (int view = 0; view < 10; view++) {
            Rig.timeView(client, "v" + view, QUERY);
            Rig.check(client.rows("SELECT * FROM v" + view), "[[1000]]");
        }
        Thread.sleep(30_000);
        long written = topics.written();
        Duration before = Rig.processorTime(server);
        Thread.sleep(IDLE_SECONDS * 1000);
        Duration used = Rig.processorTime(server).minus(before);
        Rig.report(
                "ten idle views and the broker: %.1f%% of a core, and %d messages written",
                used.toMillis() / 10.0 / IDLE_SECONDS, topics.written() - written);
    }
}
