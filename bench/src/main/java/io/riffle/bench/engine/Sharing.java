package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What views gain by importing tables, indexes and each other. */
final class Sharing {
    private static final int VIEWS = 20;
    private static final int ROWS = 1_000_000;

    private static final int ROWS_OF_CUSTOMER = 10;
    private static final int PAGE = 50;
    private static final int PAGES = 2000;
    private static final int CHAIN = 10;
    private static final int RATE = 1000;
    private static final int SECONDS = 20;
    private static final String TABLE =
            "CREATE TABLE %1$s (id bigint PRIMARY KEY, customer bigint, kind int, amount int, note text) WITH (topic = '%1$s')";

    private Sharing() {}

    private static void send(Topics topics, String topic, int rows, int amount) {
        for (long each = 0; each < rows; each++) {
            long id = each * Aggregates.SHUFFLE % rows;
            topics.send(
                    topic,
                    Long.toString(id),
                    "{\"customer\":" + id % (rows / ROWS_OF_CUSTOMER) + ",\"kind\":" + id % 1000 + ",\"amount\":"
                            + amount + ",\"note\":\"order " + id + "\"}");
        }
        topics.flush();
    }

    /** Twenty views over one keyed table, with this jar and any others, and then twenty joins to it on one column. */
    static void table(Rig rig) throws Exception {
        Topics topics = rig.topics(rig.broker());
        try (RiffleProcess server = rig.server("4g")) {
            aggregate("riffle", server, topics, "orders");
            join(server.client());
        }
        for (String jar : Rig.otherJars()) {
            rig.useJar(Optional.of(jar));
            try (RiffleProcess server = rig.server("4g")) {
                aggregate(jar, server, topics, "orders" + Rig.otherJars().indexOf(jar));
            }
        }
    }

    private static void aggregate(String name, RiffleProcess server, Topics topics, String table) throws Exception {
        Client client = server.client();
        topics.create(table, Ingest.PARTITIONS);
        send(topics, table, ROWS, 1);
        Duration before = Rig.processorTime(server);
        client.sql(TABLE.formatted(table));
        for (int view = 0; view < VIEWS; view++) {
            client.sql(
                    "CREATE MATERIALIZED VIEW v%s AS SELECT kind %% %s AS kind, count(*) AS n, sum(amount) AS total FROM %s GROUP BY 1"
                            .formatted(view, 10 + view, table));
        }
        checkTotals(client, ROWS);
        Duration built = Rig.processorTime(server).minus(before);
        send(topics, table, ROWS, 2);
        checkTotals(client, 2L * ROWS);
        Duration all = Rig.processorTime(server).minus(before);
        Rig.settled(client, "v0");
        Rig.report(
                "%s: %.1f s of processor time to build, %.1f s with an update of each row; the table holds %.1f MB and the views %.1f MB",
                name,
                built.toMillis() / 1e3,
                all.toMillis() / 1e3,
                megabytes(client, "/v1/tables"),
                megabytes(client, "/v1/views"));
    }

    private static void checkTotals(Client client, long total) {
        for (int view = 0; view < VIEWS; view++) {
            Rig.check(client.rows("SELECT sum(n), sum(total) FROM v" + view), "[[" + ROWS + "," + total + "]]");
        }
    }

    private static double megabytes(Client client, String route) {
        return client.get(route)
                        .valueStream()
                        .mapToLong(each -> each.path("state_bytes").asLong(0))
                        .sum()
                / 1e6;
    }

    private static void join(Client client) throws InterruptedException {
        for (int view = 0; view < VIEWS; view++) {
            pick(client, "picked" + view, view);
            Rig.timeView(
                    client,
                    "j" + view,
                    "SELECT o.id, o.amount FROM picked%s p JOIN orders o ON o.customer = p.id".formatted(view));
            Rig.check(client.rows("SELECT count(*) FROM j" + view), "[[" + 100 * ROWS_OF_CUSTOMER + "]]");
        }
        Rig.settled(client, "j0");
        Rig.report(
                "with twenty joins: %d index; the tables hold %.1f MB and the views %.1f MB",
                client.sql("SHOW INDEXES").get("rows").size(),
                megabytes(client, "/v1/tables"),
                megabytes(client, "/v1/views"));
    }

    private static void pick(Client client, String table, int first) {
        client.sql(
                "CREATE TABLE %1$s (id bigint PRIMARY KEY); INSERT INTO %1$s SELECT %2$s + 97 * n FROM generate_series(0, 99) n"
                        .formatted(table, first));
    }

    /** Pages from a range of an index on 100,000 rows and on 10M, and new joins to the latter. */
    static void indexes(Rig rig) throws Exception {
        Topics topics = rig.topics(rig.broker());
        Client client = rig.server("4g").client();
        Map<String, Integer> tables = new TreeMap<>(Map.of("few", 100_000, "many", 10_000_000));
        for (Map.Entry<String, Integer> table : tables.entrySet()) {
            String name = table.getKey();
            topics.create(name, Ingest.PARTITIONS);
            send(topics, name, table.getValue(), 1);
            client.sql(TABLE.formatted(name) + "; CREATE INDEX ON " + name + " (customer)");
            while (client.rows("SHOW INDEXES").contains("starting")) {
                Thread.sleep(500);
            }
        }
        for (int round = 0; round < 3; round++) {
            pick(client, "picked" + round, 1000 * round);
            double seconds = Rig.timeView(
                    client,
                    "j" + round,
                    "SELECT o.id, o.note FROM picked%s p JOIN many o ON o.customer = p.id".formatted(round));
            Rig.check(client.rows("SELECT count(*) FROM j" + round), "[[" + 100 * ROWS_OF_CUSTOMER + "]]");
            Rig.report("a new join of 100 rows to 10M is readable after %.2f s", seconds);
        }
        Map<String, LongStream.Builder> nanos = new TreeMap<>();
        Random random = new Random(1);
        for (int page = -PAGES; page < PAGES; page++) {
            for (Map.Entry<String, Integer> table : tables.entrySet()) {
                int from = random.nextInt(table.getValue() / ROWS_OF_CUSTOMER - PAGE);
                long start = System.nanoTime();
                JsonNode rows = client.sql(
                                "SELECT * FROM " + table.getKey() + " WHERE customer >= $1 ORDER BY customer LIMIT "
                                        + PAGE,
                                from)
                        .get("rows");
                if (page >= 0) {
                    nanos.computeIfAbsent(table.getKey(), name -> LongStream.builder())
                            .add(System.nanoTime() - start);
                }
                Rig.check(rows.size() + " " + rows.at("/49/1"), PAGE + " " + (from + PAGE / ROWS_OF_CUSTOMER - 1));
            }
        }
        nanos.forEach((name, all) -> Rig.report(
                "a page of %d rows of %d: %s", PAGE, tables.getOrDefault(name, 0), UnderLoad.percentiles(all.build())));
    }

    /** The freshness of one view, and of the last of ten that are each built on the one before. */
    static void chain(Rig rig) throws Exception {
        Topics topics = UnderLoad.topic(rig);
        Client client = rig.server("4g").client();
        client.sql(Ingest.TABLE);
        Rig.timeView(client, "v0", UnderLoad.COUNTS);
        int[] earlier = {0};
        follow(client, topics, "v0", earlier);
        for (String key : List.of("p", "p + 0")) {
            IntStream.range(1, CHAIN)
                    .forEach(level -> Rig.timeView(
                            client,
                            "v" + level,
                            "SELECT %s AS p, sum(n) AS n FROM v%s GROUP BY 1".formatted(key, level - 1)));
            follow(client, topics, "v" + (CHAIN - 1), earlier);
            Rig.report(
                    "ten views, %s: %s",
                    key.equals("p") ? "in place" : "with an exchange in each",
                    follow(client, topics, "v" + (CHAIN - 1), earlier));
            client.sql("DROP VIEW v1 CASCADE");
        }
        Rig.report("one view: %s", follow(client, topics, "v0", earlier));
    }

    private static String follow(Client client, Topics topics, String view, int[] earlier) throws Exception {
        try (Stream<JsonNode> stream = client.subscribe(view)) {
            Ingest ingest = new Ingest(topics, RATE, SECONDS, 1000);
            long[] delays = UnderLoad.delays(stream.iterator(), ingest, earlier[0]);
            ingest.await();
            earlier[0] += ingest.messages() / Ingest.PARTITIONS;
            return UnderLoad.percentiles(LongStream.of(delays));
        }
    }
}
