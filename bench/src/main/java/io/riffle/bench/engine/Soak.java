package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * One server for an hour, under a mixed load whose live rows do not grow: upserts, events with a watermark, bad messages, writes, sinks,
 * subscribers and connections that come and go, queries that spill, and views that are made and dropped. Nothing that it holds may grow.
 */
final class Soak {
    private static final int MINUTES = Integer.getInteger("minutes", 60);
    private static final int SAMPLES = 60;
    private static final int ACCOUNTS = 50_000;
    private static final int REGIONS = 20;

    /** The first fifth warms up. What grew from nothing would be twice as large in the last two as in the two before. */
    private static final double MOST_GROWTH = 1.2;

    private static final String DEFINITIONS = """
            CREATE TABLE accounts (id int PRIMARY KEY, region int, balance bigint, note text) WITH (topic = 'accounts');
            CREATE TABLE clicks (account int, at timestamptz, WATERMARK FOR at AS at - interval '5 seconds') WITH (topic = 'clicks');
            CREATE TABLE counters (id int PRIMARY KEY, n int);
            INSERT INTO counters SELECT id, 0 FROM generate_series(0, 99) id;
            CREATE MATERIALIZED VIEW regions AS SELECT region, count(*) AS n, sum(balance) AS total FROM accounts GROUP BY region;
            CREATE MATERIALIZED VIEW leaders AS SELECT id, region, balance FROM accounts
              QUALIFY row_number() OVER (PARTITION BY region ORDER BY balance DESC, id) <= 10;
            CREATE MATERIALIZED VIEW recent AS SELECT region, count(*) AS n FROM clicks JOIN accounts ON id = account
              WHERE at > now() - interval '1 minute' GROUP BY region;
            CREATE VIEW minutes AS SELECT account % 100 AS part, window_start, count(*) AS n
              FROM tumble(clicks, at, interval '10 seconds') GROUP BY 1, 2 EMIT FINAL;
            CREATE SINK board FROM leaders WITH (topic = 'board', key = 'id');
            CREATE SINK history FROM minutes WITH (topic = 'history', envelope = 'append');
            CREATE SINK lake FROM regions WITH (iceberg_table = 'soak.regions', commit_interval = '30s');
            """;

    @FunctionalInterface
    private interface Step {
        void take(SplittableRandom random) throws Exception;
    }

    private final Rig rig;
    private final RiffleProcess server;
    private final Client client;
    private final Topics topics;
    private final long[] balances = new long[ACCOUNTS];
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<Long>> loads = new ArrayList<>();
    private final Map<String, List<Long>> series = new LinkedHashMap<>();
    private volatile boolean isOn = true;

    private Soak(Rig rig) throws Exception {
        this.rig = rig;
        this.server = rig.server("1g", "--riffle.cache-size=64MB", "--riffle.rocksdb-size=64MB");
        this.client = server.client();
        this.topics = rig.topics(rig.broker());
    }

    static void run(Rig rig) throws Exception {
        Soak soak = new Soak(rig);
        try {
            soak.run();
        } finally {
            soak.threads.shutdownNow();
        }
    }

    private void run() throws Exception {
        topics.create("accounts", 4);
        topics.create("clicks", 4);
        for (int id = 0; id < ACCOUNTS; id++) {
            sendAccount(id);
        }
        client.sql(DEFINITIONS);
        repeat(100, this::produce);
        Future<Long> writes = repeat(1000, this::write);
        repeat(1000, this::subscribe);
        repeat(500, this::lookUp);
        repeat(30_000, this::ask);
        repeat(60_000, this::define);
        long start = System.currentTimeMillis();
        for (int sample = 1; sample <= SAMPLES; sample++) {
            Thread.sleep(Math.max(0, start + sample * MINUTES * 60_000L / SAMPLES - System.currentTimeMillis()));
            sample();
            for (Future<Long> load : loads) {
                if (load.isDone()) {
                    load.get();
                }
            }
        }
        isOn = false;
        List<Long> steps = new ArrayList<>();
        for (Future<Long> load : loads) {
            steps.add(load.get());
        }
        Rig.report("rounds of input, writes, subscribers, connections, queries and definitions: %s", steps);
        checkResults(writes.get());
        List<String> growing = series.keySet().stream().filter(this::grows).toList();
        Rig.check(growing, List.of());
    }

    /** The result is how often it was done. */
    private Future<Long> repeat(long pauseMillis, Step step) {
        SplittableRandom random = new SplittableRandom(loads.size());
        Future<Long> load = threads.submit(() -> {
            long steps = 0;
            for (; isOn; steps++) {
                step.take(random);
                Thread.sleep(pauseMillis);
            }
            return steps;
        });
        loads.add(load);
        return load;
    }

    private void sendAccount(int id) {
        topics.send(
                "accounts",
                Integer.toString(id),
                "{\"region\":%d,\"balance\":%d,\"note\":\"%x\"}"
                        .formatted(id % REGIONS, balances[id], balances[id] * 31));
    }

    private void produce(SplittableRandom random) {
        for (int each = 0; each < 50; each++) {
            int id = random.nextInt(ACCOUNTS);
            balances[id] = random.nextInt(1_000_000);
            sendAccount(id);
            topics.send("clicks", Integer.toString(id), "{\"account\":%d,\"at\":\"%s\"}".formatted(id, Instant.now()));
        }
        topics.send("accounts", Integer.toString(ACCOUNTS + random.nextInt(100)), "{\"balance\":\"none\"}");
    }

    private void write(SplittableRandom random) {
        client.sql("UPDATE counters SET n = n + 1 WHERE id = $1", random.nextInt(100));
    }

    private void subscribe(SplittableRandom random) {
        try (Stream<JsonNode> events = client.subscribe(random.nextBoolean() ? "leaders" : "recent")) {
            Rig.check(events.limit(5).filter(event -> event.has("epoch")).count(), 5);
        }
    }

    private void lookUp(SplittableRandom random) throws Exception {
        try (Connection connection = DriverManager.getConnection(server.jdbcUrl());
                PreparedStatement query = connection.prepareStatement("SELECT n FROM regions WHERE region = ?")) {
            query.setInt(1, random.nextInt(REGIONS));
            try (ResultSet rows = query.executeQuery()) {
                Rig.check(rows.next() ? rows.getLong(1) : 0, ACCOUNTS / REGIONS);
            }
        }
    }

    /** It keeps more than a query may in memory. */
    private void ask(SplittableRandom random) {
        Rig.check(
                client.rows(
                        "SELECT count(*) FROM (SELECT DISTINCT repeat(md5(n::text), 25) FROM generate_series($1, $1 + 49999) n) texts",
                        random.nextInt(1000)),
                "[[50000]]");
    }

    private void define(SplittableRandom random) throws Exception {
        String view = "passing_" + random.nextInt(1_000_000);
        client.sql("""
                CREATE MATERIALIZED VIEW %s AS SELECT balance %% 1000 AS k, count(*) AS n FROM accounts GROUP BY 1;
                CREATE SINK %1$s_out FROM %1$s WITH (topic = '%1$s', envelope = 'diff')""".formatted(view));
        Rig.check(client.rows("SELECT sum(n) FROM " + view), "[[" + ACCOUNTS + "]]");
        client.sql("DROP MATERIALIZED VIEW " + view + " CASCADE");
        topics.admin().deleteTopics(List.of(view)).all().get();
    }

    private void sample() throws Exception {
        Path process = Path.of("/proc", Long.toString(server.handle().pid()));
        Map<String, Long> now = new LinkedHashMap<>();
        now.put("live heap, MB", Rig.liveMegabytes(server));
        now.put("RSS, MB", Rig.megabytes(server, "VmRSS"));
        now.put("threads", Rig.threads(server));
        try (Stream<Path> open = Files.list(process.resolve("fd"))) {
            now.put("open files", open.count());
        }
        now.put("disk, MB", bytesOf(server.dataDir().toFile()) >> 20);
        now.put("internal topics, MB", rig.brokerBytes(List.of("_bench")) >> 20);
        now.forEach((name, value) ->
                series.computeIfAbsent(name, any -> new ArrayList<>()).add(value));
        Rig.report("%s", now);
    }

    /** The lake is a sink's target, which keeps its snapshots for days. */
    private static long bytesOf(File file) {
        return file.getName().equals("iceberg")
                ? 0
                : file.length()
                        + Stream.of(Objects.requireNonNullElse(file.listFiles(), new File[0]))
                                .mapToLong(Soak::bytesOf)
                                .sum();
    }

    private void checkResults(long writes) {
        topics.flush();
        long total = 0;
        for (long balance : balances) {
            total += balance;
        }
        Rig.check(client.rows("SELECT sum(total) FROM regions"), "[[" + total + "]]");
        Rig.check(client.rows("SELECT sum(n) FROM counters"), "[[" + writes + "]]");
        for (String sink : List.of("board", "history", "lake")) {
            Rig.check(client.get("/v1/sinks/" + sink).get("state").asString(), "running");
        }
    }

    private boolean grows(String name) {
        List<Long> values = Objects.requireNonNull(series.get(name));
        LongSummaryStatistics earlier = summary(values.subList(SAMPLES / 5, 3 * SAMPLES / 5));
        LongSummaryStatistics later = summary(values.subList(3 * SAMPLES / 5, SAMPLES));
        Rig.report(
                "%s: mean %.0f and peak %d, and then %.0f and %d",
                name, earlier.getAverage(), earlier.getMax(), later.getAverage(), later.getMax());
        // Files rise and fall slowly, as segments and memtables fill, so a mean depends on where its stretch is cut.
        return later.getAverage() > MOST_GROWTH * earlier.getAverage() + 1
                && later.getMax() > MOST_GROWTH * earlier.getMax() + 1;
    }

    private static LongSummaryStatistics summary(List<Long> values) {
        return values.stream().mapToLong(Long::longValue).summaryStatistics();
    }
}
