package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Five hundred views and a hundred sinks over ten topics, in one process with a heap of 1.5 GB. */
final class ManyViews {
    private static final int TOPICS = 10;
    private static final int VIEWS = 500;
    private static final int SINKS = 100;
    private static final int ROWS = 1000;
    private static final int RATE = 1000;
    private static final int SECONDS = 20;
    /** The load leaves the compiler little of two cores. */
    private static final int WARM_UP_SECONDS = 100;

    private ManyViews() {}

    /** The views of the first topic are the ones under load. They have one or two exchanges, and differ in a constant. */
    private static String query(int view) {
        String table = "t" + view % TOPICS;
        int turn = view / TOPICS;
        return switch (turn % 3) {
            case 0 ->
                "SELECT p, sum(n) AS n FROM (SELECT p, k %% %s AS k, count(*) AS n FROM %s GROUP BY 1, 2) by_key GROUP BY p"
                        .formatted(turn + 2, table);
            case 1 -> "SELECT p, count(*) AS n FROM %s WHERE v > -%s GROUP BY p".formatted(table, turn);
            default -> "SELECT p, count(*) AS n, sum(v + %s) AS total FROM %s GROUP BY p".formatted(turn, table);
        };
    }

    private static String topicOf(int table) {
        return table == 0 ? Ingest.TOPIC : "topic-" + table;
    }

    static void run(Rig rig) throws Exception {
        Topics topics = rig.topics(rig.broker());
        RiffleProcess server = rig.server("1500m");
        Client client = server.client();
        for (int table = 0; table < TOPICS; table++) {
            topics.create(topicOf(table), Ingest.PARTITIONS);
            for (int row = 0; row < ROWS; row++) {
                topics.send(topicOf(table), null, Ingest.row(row % Ingest.PARTITIONS, row, row));
            }
            client.sql(Ingest.TABLE
                    .replace("TABLE t ", "TABLE t" + table + " ")
                    .replace("'" + Ingest.TOPIC + "'", "'" + topicOf(table) + "'"));
        }
        topics.flush();
        create(server, topics);
        for (int sink = 0; sink < SINKS; sink++) {
            client.sql("CREATE SINK s%1$s FROM v%1$s WITH (topic = 'out-%1$s', key = 'p', partitions = 1)"
                    .formatted(sink));
        }
        for (int sink = 0; sink < SINKS; sink++) {
            client.awaitSink("s" + sink, "v" + sink);
        }
        load(server, topics);
        rest(server, topics);
        server.stop();
        long start = System.nanoTime();
        server.start();
        for (int view = 0; view < VIEWS; view++) {
            client.get("/v1/views/v" + view + "/rows?_limit=1");
        }
        Rig.report("a restart serves all after %.1f s", (System.nanoTime() - start) / 1e9);
        checkAll(client, ROWS + (long) RATE * (WARM_UP_SECONDS + SECONDS));
    }

    private static void create(RiffleProcess server, Topics topics) throws Exception {
        long[] nanos = new long[VIEWS];
        for (int view = 0; view < VIEWS; view++) {
            nanos[view] = (long) (1e9 * Rig.timeView(server.client(), "v" + view, query(view)));
            if (view == VIEWS / 10 || view == VIEWS - 1) {
                Rig.report(
                        "%d views: %d threads, %d topics",
                        view + 1, Rig.threads(server), topics.names().size());
            }
        }
        Rig.report(
                "the last 100 were created and read in: %s",
                UnderLoad.percentiles(Arrays.stream(nanos).skip(VIEWS - 100)));
    }

    private static void load(RiffleProcess server, Topics topics) throws Exception {
        try (Stream<JsonNode> stream = server.client().subscribe("v0")) {
            Ingest ingest = new Ingest(topics, RATE, WARM_UP_SECONDS + SECONDS, ROWS);
            long[] delays = UnderLoad.delays(stream.iterator(), ingest, ROWS / Ingest.PARTITIONS);
            ingest.await();
            Rig.report(
                    "%d messages/s to %d views and %d sinks: %s; in the first %d s, %s",
                    RATE,
                    VIEWS / TOPICS,
                    SINKS / TOPICS,
                    UnderLoad.percentiles(Arrays.stream(delays).skip((long) RATE * WARM_UP_SECONDS)),
                    SECONDS,
                    UnderLoad.percentiles(Arrays.stream(delays).limit((long) RATE * SECONDS)));
        }
    }

    private static void rest(RiffleProcess server, Topics topics) throws Exception {
        Thread.sleep(1000L * SECONDS);
        long written = topics.written();
        Duration before = Rig.processorTime(server);
        Thread.sleep(1000L * SECONDS);
        Rig.report(
                "at rest: %.1f%% of a core, %d messages written, %d threads, peak RSS %d MB",
                Rig.processorTime(server).minus(before).toMillis() / 10.0 / SECONDS,
                topics.written() - written,
                Rig.threads(server),
                Rig.peakMegabytes(server));
    }

    private static void checkAll(Client client, long loaded) {
        for (int view = 0; view < VIEWS; view++) {
            Rig.check(client.rows("SELECT sum(n) FROM v" + view), "[[" + (view % TOPICS == 0 ? loaded : ROWS) + "]]");
        }
    }
}
