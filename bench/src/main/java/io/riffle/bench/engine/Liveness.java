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
