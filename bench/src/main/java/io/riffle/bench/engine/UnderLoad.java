package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What a server gives while rows stream in. Each measure leaves out a first stretch, in which the JVM warms up. */
final class UnderLoad {
    /** How many messages each partition has, behind two exchanges. */
    static final String COUNTS =
            "SELECT p, sum(n) AS n FROM (SELECT p, k, count(*) AS n FROM t GROUP BY p, k) by_key GROUP BY p";

    private static final List<Integer> RATES = List.of(100, 10_000, 100_000);
    private static final int WARM_UP_SECONDS = 20;
    private static final int SECONDS = 20;
    private static final int KEYS = 100_000;

    private static final String BY_KEY = "SELECT k, count(*) AS n, sum(v) AS total FROM t GROUP BY k";

    private UnderLoad() {}

    /** The time from each message until a subscriber sees it counted, behind two exchanges. */
    static void freshness(Rig rig) throws Exception {
        freshness(rig, "warming the broker", List.of(10_000));
        freshness(rig, "riffle", RATES);
        for (String jar : Rig.otherJars()) {
            rig.useJar(Optional.of(jar));
            freshness(rig, jar, RATES);
        }
    }

    private static void freshness(Rig rig, String name, List<Integer> rates) throws Exception {
        Topics topics = topic(rig);
        try (RiffleProcess server = rig.server("4g")) {
            Rig.report("%s", name);
            freshness(server.client(), topics, rates);
        }
        topics.admin().deleteTopics(List.of(Ingest.TOPIC)).all().get();
    }

    private static void freshness(Client client, Topics topics, List<Integer> rates) throws Exception {
        client.sql(Ingest.TABLE);
        Rig.timeView(client, "v", COUNTS);
        int earlier = 0;
        try (Stream<JsonNode> stream = client.subscribe("v")) {
            Iterator<JsonNode> events = stream.iterator();
            for (int rate : rates) {
                Ingest ingest = new Ingest(topics, rate, WARM_UP_SECONDS + SECONDS, KEYS / Ingest.PARTITIONS);
                long[] delays = delays(events, ingest, earlier);
                ingest.await();
                earlier += ingest.messages() / Ingest.PARTITIONS;
                Rig.report(
                        "%d messages/s: %s",
                        rate, percentiles(Arrays.stream(delays).skip((long) rate * WARM_UP_SECONDS)));
            }
        }
    }

    /** Takes how many messages each partition had before. */
    static long[] delays(Iterator<JsonNode> events, Ingest ingest, int earlier) {
        long[] delays = new long[ingest.messages()];
        int[] seen = new int[Ingest.PARTITIONS];
        while (IntStream.of(seen).sum() < delays.length) {
            JsonNode event = events.next();
            long now = System.nanoTime();
            for (JsonNode change : event.get("changes")) {
                int partition = change.at("/row/p").asInt();
                while (seen[partition] < change.at("/row/n").asInt() - earlier) {
                    int message = seen[partition]++ * Ingest.PARTITIONS + partition;
                    delays[message] = now - ingest.sentAtNanos(message);
                }
            }
        }
        return delays;
    }

    /** The server's processor time for each change of a random key, with state within the memory budget and with ten times as much. */
    static void largeState(Rig rig) throws Exception {
        Topics topics = topic(rig);
        for (int keys : List.of(1_000_000, 10_000_000)) {
            RiffleProcess server = loaded(rig, topics, keys, "--riffle.cache-size=48MB", "--riffle.rocksdb-size=16MB");
            long bytes = Rig.settled(server.client(), "v").get("state_bytes").asLong();
            new Ingest(topics, 10_000, WARM_UP_SECONDS, keys).await();
            Duration before = Rig.processorTime(server);
            Ingest ingest = new Ingest(topics, 10_000, SECONDS, keys);
            ingest.await();
            server.client().get("/v1/views/v/rows?_fresh=true&_limit=1");
            Duration used = Rig.processorTime(server).minus(before);
            Rig.check(
                    server.client().rows("SELECT count(*), sum(n) FROM v"),
                    "[[" + keys + "," + (keys + 10_000 * (WARM_UP_SECONDS + SECONDS)) + "]]");
            Rig.report(
                    "%d keys in %d MB: %.1f microseconds a change",
                    keys, bytes >> 20, used.toNanos() / 1e3 / ingest.messages());
            server.stop();
            topics.admin().deleteTopics(List.of(Ingest.TOPIC)).all().get();
            topics = topic(rig);
        }
    }

    static Topics topic(Rig rig) throws Exception {
        Topics topics = rig.topics(rig.broker());
        topics.create(Ingest.TOPIC, Ingest.PARTITIONS);
        return topics;
    }

    /** A server whose view has one row for each key. */
    private static RiffleProcess loaded(Rig rig, Topics topics, int keys, String... properties) throws Exception {
        for (long key = 0; key < keys; key++) {
            topics.send(Ingest.TOPIC, null, Ingest.row(0, key * Aggregates.SHUFFLE % keys, (int) key));
        }
        topics.flush();
        RiffleProcess server = rig.server("1g", properties);
        server.client().sql(Ingest.TABLE);
        Rig.timeView(server.client(), "v", BY_KEY);
        return server;
    }

    static String percentiles(LongStream nanos) {
        long[] sorted = nanos.sorted().toArray();
        return String.format(
                Locale.ROOT,
                "p50 %.1f ms, p99 %.1f ms",
                sorted[sorted.length / 2] / 1e6,
                sorted[(int) (sorted.length * 0.99)] / 1e6);
    }
}
