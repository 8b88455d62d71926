package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.core.batch.Hashing;
import java.math.BigInteger;
import java.util.SplittableRandom;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Throughput and space of count(*), sum(int), sum(bigint), sum(int) and sum(double) by key. */
final class Aggregates {
    private static final String TABLE =
            "CREATE TABLE t (k bigint, a int, b bigint, c int, d double precision) WITH (topic = 'rows')";
    private static final String QUERY =
            "SELECT k, count(*) AS n, sum(a) AS a, sum(b) AS b, sum(c) AS c, sum(d) AS d FROM t GROUP BY k";

    /** A prime, so that multiplying by it shuffles any smaller range. */
    static final long SHUFFLE = 2_654_435_761L;

    private Aggregates() {}

    static void space(Rig rig) throws Exception {
        int groups = 2_000_000;
        String expected = load(rig, groups, groups, row -> Hashing.combine(0, row), Numbers.FULL_RANGE);
        Client client = rig.server("4g").client();
        double seconds = run(client, expected);
        JsonNode view = Rig.settled(client, "v");
        Predicate<JsonNode> reduce =
                arrangement -> arrangement.get("operator").asString().equals("Reduce");
        Rig.report(
                "%.0f rows/s; the reduce holds %d records in %.1f bytes a group, and the view %.1f more",
                groups / seconds,
                Rig.sum(view, "records", reduce),
                Rig.sum(view, "bytes", reduce) / (double) groups,
                Rig.sum(view, "bytes", reduce.negate()) / (double) groups);
    }

    static void manyGroups(Rig rig) throws Exception {
        int groups = 20_000_000;
        String expected = load(rig, groups, groups, row -> row * SHUFFLE % groups, Numbers.MODEST);
        RiffleProcess server = rig.server("1g");
        double seconds = run(server.client(), expected);
        Rig.report(
                "%d groups with a 1 GB heap in %.1f s, %.0f rows/s; %d MB of state; peak RSS %d MB",
                groups,
                seconds,
                groups / seconds,
                server.client().get("/v1/views/v").get("state_bytes").asLong() >> 20,
                Rig.peakMegabytes(server));
    }

    /** What the summed columns hold. */
    private enum Numbers {
        /** Ints below a million, bigints below a trillion, and doubles with two decimals. */
        MODEST,
        /** Every bit random, which is the worst case for space. */
        FULL_RANGE
    }

    /** Fills the topic, and returns what the view's totals must be. */
    private static String load(Rig rig, int rows, int groups, LongUnaryOperator key, Numbers values) throws Exception {
        Topics topics = rig.topics(rig.broker());
        topics.create("rows", 4);
        SplittableRandom random = new SplittableRandom(2);
        boolean full = values == Numbers.FULL_RANGE;
        long sumOfA = 0;
        BigInteger sumOfB = BigInteger.ZERO;
        StringBuilder json = new StringBuilder();
        for (int row = 0; row < rows; row++) {
            int a = full ? random.nextInt() : random.nextInt(1_000_000);
            long b = full ? random.nextLong() : random.nextLong(1_000_000_000_000L);
            json.setLength(0);
            json.append("{\"k\":")
                    .append(key.applyAsLong(row))
                    .append(",\"a\":")
                    .append(a)
                    .append(",\"b\":")
                    .append(b);
            json.append(",\"c\":")
                    .append(full ? random.nextInt() : random.nextInt(1000))
                    .append(",\"d\":");
            json.append(full ? random.nextGaussian() * 1e6 : random.nextInt(100_000) / 100.0)
                    .append('}');
            topics.send("rows", null, json.toString());
            sumOfA += a;
            sumOfB = sumOfB.add(BigInteger.valueOf(b));
        }
        topics.flush();
        return "[[" + groups + "," + rows + "," + sumOfA + "," + sumOfB + "]]";
    }

    private static double run(Client client, String expected) {
        client.sql(TABLE);
        double seconds = Rig.timeView(client, "v", QUERY);
        Rig.check(client.rows("SELECT count(*), sum(n), sum(a), sum(b) FROM v"), expected);
        return seconds;
    }
}
