package io.riffle.bench.speed;

import io.riffle.app.harness.Topics;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** The workloads. Their input is seeded, and in random order. */
final class Workloads {
    /** A prime, so that multiplying by it shuffles any smaller range. */
    static final long SHUFFLE = 2_654_435_761L;

    private static final int REGIONS = 20;
    private static final int TOP = 10;

    static final List<Workload> ALL = List.of(
            sums("accumulate", 2_000_000, 2_000_000),
            sums("rollup", 10_000_000, 10_000),
            greatest(),
            leaderboard(),
            join(),
            Documents.WIDE,
            Marts.CDC);

    private Workloads() {}

    private static Workload sums(String name, int rows, int keys) {
        String query = "SELECT k, count(*) AS n, sum(a) AS a, sum(b) AS b, sum(c) AS c, sum(d) AS d FROM t GROUP BY k";
        return new Workload(
                name,
                List.of(new Workload.Input(name + "-t", "k bigint, a int, b bigint, c int, d double precision", "")),
                query,
                query,
                "k bigint, n bigint, a bigint, b bigint, c bigint, d double precision",
                "k",
                rows,
                (topics, expected) -> {
                    SplittableRandom random = new SplittableRandom(1);
                    Speed.create(topics, name + "-t");
                    double[][] sums = new double[5][keys];
                    for (long row = 0; row < rows; row++) {
                        int key = rows == keys ? (int) (row * SHUFFLE % keys) : random.nextInt(keys);
                        int a = random.nextInt(1_000_000);
                        long b = random.nextLong(1_000_000_000_000L);
                        int c = random.nextInt(1000);
                        double d = random.nextInt(400_000) / 4.0;
                        topics.send(
                                name + "-t",
                                null,
                                "{\"k\":" + key + ",\"a\":" + a + ",\"b\":" + b + ",\"c\":" + c + ",\"d\":" + d + "}");
                        double[] terms = {1, a, (double) b, c, d};
                        for (int term = 0; term < terms.length; term++) {
                            sums[term][key] += terms[term];
                        }
                    }
                    for (int key = 0; key < keys; key++) {
                        expected.add(key, sums[0][key], sums[1][key], sums[2][key], sums[3][key], sums[4][key]);
                    }
                },
                HandWritten::sums);
    }

    private static Workload greatest() {
        int rows = 10_000_000;
        return new Workload(
                "distinct-on",
                List.of(new Workload.Input("distinct-on-t", "id bigint, g int, v int", "")),
                "SELECT DISTINCT ON (g) g, v, id FROM t ORDER BY g, v DESC",
                "SELECT g, v, id FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY v DESC) AS place FROM t) WHERE place = 1",
                "g int, v int, id bigint",
                "g",
                rows,
                (topics, expected) -> {
                    SplittableRandom random = new SplittableRandom(2);
                    Speed.create(topics, "distinct-on-t");
                    long[][] best = new long[2][rows / 8];
                    for (long row = 0; row < rows; row++) {
                        long id = row * SHUFFLE % rows;
                        int group = (int) (id / 8);
                        // The last bits keep the values of a group apart.
                        long value = (1 + random.nextInt(100_000_000)) * 8L + id % 8;
                        topics.send(
                                "distinct-on-t", null, "{\"id\":" + id + ",\"g\":" + group + ",\"v\":" + value + "}");
                        if (value > best[0][group]) {
                            best[0][group] = value;
                            best[1][group] = id;
                        }
                    }
                    IntStream.range(0, rows / 8).forEach(group -> expected.add(group, best[0][group], best[1][group]));
                },
                HandWritten::greatest);
    }

    private static Workload leaderboard() {
        String query =
                "SELECT g, id, score FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY score DESC, id) AS place FROM t) ranked"
                        + " WHERE place <= " + TOP;
        return new Workload(
                "leaderboard",
                List.of(new Workload.Input("leaderboard-t", "id bigint, g int, score int", "id")),
                query,
                query,
                "g int, id bigint, score int",
                "g, id",
                3_000_000,
                Workloads::loadScores,
                HandWritten::leaderboard);
    }

    private static void loadScores(Topics topics, Digest expected) {
        SplittableRandom random = new SplittableRandom(3);
        double[] zipf =
                IntStream.rangeClosed(1, 1000).mapToDouble(rank -> 1.0 / rank).toArray();
        Arrays.parallelPrefix(zipf, Double::sum);
        Speed.create(topics, "leaderboard-t");
        int[][] latest = new int[1_000_000][];
        for (int message = 0; message < 3_000_000; message++) {
            int id = random.nextInt(latest.length);
            int group = -1 - Arrays.binarySearch(zipf, random.nextDouble(zipf[zipf.length - 1]));
            int score = random.nextInt(1_000_000_000);
            latest[id] = random.nextInt(10) == 0 ? null : new int[] {group, id, score};
            topics.send(
                    "leaderboard-t",
                    "{\"id\":" + id + "}",
                    latest[id] == null ? null : "{\"id\":" + id + ",\"g\":" + group + ",\"score\":" + score + "}");
        }
        int[] places = new int[zipf.length];
        Arrays.stream(latest)
                .filter(Objects::nonNull)
                .sorted(Comparator.comparingInt(row -> -row[2]))
                .forEachOrdered(row -> {
                    if (places[row[0]]++ < TOP) {
                        expected.add(row[0], row[1], row[2]);
                    }
                });
    }

    private static Workload join() {
        String query =
                "SELECT c.region, count(*) AS n, sum(o.amount) AS total FROM orders o JOIN customers c ON c.id = o.customer GROUP BY c.region";
        return new Workload(
                "join",
                List.of(
                        new Workload.Input("join-orders", "id bigint, customer bigint, amount bigint", ""),
                        new Workload.Input("join-customers", "id bigint, region int", "id")),
                query,
                query,
                "region int, n bigint, total bigint",
                "region",
                4_300_000,
                Workloads::loadOrders,
                HandWritten::join);
    }

    private static void loadOrders(Topics topics, Digest expected) {
        SplittableRandom random = new SplittableRandom(4);
        Speed.create(topics, "join-customers");
        Speed.create(topics, "join-orders");
        int[] regionOf = new int[200_000];
        for (int message = 0; message < 300_000; message++) {
            int id = message < regionOf.length
                    ? (int) (message * SHUFFLE % regionOf.length)
                    : random.nextInt(regionOf.length);
            regionOf[id] = random.nextInt(REGIONS);
            topics.send("join-customers", "{\"id\":" + id + "}", "{\"id\":" + id + ",\"region\":" + regionOf[id] + "}");
        }
        long[][] sums = new long[2][REGIONS];
        for (int order = 0; order < 4_000_000; order++) {
            int customer = random.nextInt(regionOf.length);
            int amount = random.nextInt(100_000);
            topics.send(
                    "join-orders",
                    null,
                    "{\"id\":" + order + ",\"customer\":" + customer + ",\"amount\":" + amount + "}");
            sums[0][regionOf[customer]]++;
            sums[1][regionOf[customer]] += amount;
        }
        IntStream.range(0, REGIONS).forEach(region -> expected.add(region, sums[0][region], sums[1][region]));
    }
}
