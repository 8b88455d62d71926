package io.riffle.engine.status;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Explain;
import io.riffle.core.plan.Keys;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.operator.Figures;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/**
 * What one operator has done, in all buckets of all instances.
 *
 * @param id its node's number in the plan
 * @param skew the rows of its busiest bucket, as a multiple of the average; 1 if they are spread evenly, or there are none
 * @param hotKeys the hottest first
 */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
public record OperatorStatus(
        int id,
        String operator,
        String details,
        List<Integer> inputs,
        double seconds,
        long rowsIn,
        long rowsOut,
        long stateRecords,
        long stateBytes,
        double skew,
        int busiestBucket,
        List<HotKey> hotKeys) {
    private static final int MOST_KEYS = 3;

    /** Of fewer rows, any key is a large share. */
    private static final int TELLING_ROWS = 100;

    /** A key, and about which share of the operator's recent rows had it. */
    public record HotKey(String key, double share) {}

    /** All operators of a plan, by their numbers. Takes the buckets that are there, by theirs. */
    public static List<OperatorStatus> of(Plan plan, Keys keys, SortedMap<Integer, BucketState> buckets) {
        List<String> details = Explain.details(plan);
        long[] records = new long[details.size()];
        long[] bytes = new long[details.size()];
        buckets.values()
                .forEach(bucket -> bucket.usage().forEach(usage -> {
                    records[usage.node()] += usage.records();
                    bytes[usage.node()] += usage.bytes();
                }));
        return IntStream.range(0, details.size())
                .mapToObj(id -> {
                    List<Figures> all = IntStream.range(0, plan.buckets())
                            .mapToObj(buckets::get)
                            .map(bucket -> bucket == null || bucket.figures().size() != details.size()
                                    ? Figures.NONE
                                    : bucket.figures().get(id))
                            .toList();
                    long[] rows = all.stream()
                            .mapToLong(each -> each.rowsIn() + each.rowsOut())
                            .toArray();
                    int busiest = IntStream.range(0, rows.length)
                            .reduce(0, (one, other) -> rows[other] > rows[one] ? other : one);
                    Node node = plan.nodes().get(id);
                    return new OperatorStatus(
                            id,
                            Explain.name(node),
                            details.get(id),
                            node.inputs(),
                            all.stream().mapToLong(Figures::nanos).sum() / 1e9,
                            all.stream().mapToLong(Figures::rowsIn).sum(),
                            all.stream().mapToLong(Figures::rowsOut).sum(),
                            records[id],
                            bytes[id],
                            rows[busiest] == 0
                                    ? 1
                                    : rounded((double) rows[busiest]
                                            * rows.length
                                            / LongStream.of(rows).sum()),
                            busiest,
                            hottest(all, key -> keys.describe(id, key)));
                })
                .toList();
    }

    private static List<HotKey> hottest(List<Figures> buckets, Function<Batch, String> describe) {
        double rows = buckets.stream().mapToLong(each -> each.sample().rows()).sum();
        Map<Long, Figures.HotKey> summed = new TreeMap<>();
        buckets.forEach(each -> each.sample()
                .hot()
                .forEach(hot -> summed.merge(
                        hot.hash(),
                        hot,
                        (one, other) -> new Figures.HotKey(one.hash(), one.key(), one.rows() + other.rows()))));
        return summed.values().stream()
                .filter(hot -> rows >= TELLING_ROWS && hot.rows() >= rows * Figures.LEAST_SHARE)
                .sorted(Comparator.comparingLong(hot -> -hot.rows()))
                .limit(MOST_KEYS)
                .map(hot -> new HotKey(describe.apply(hot.key()), rounded(hot.rows() / rows)))
                .toList();
    }

    private static double rounded(double value) {
        return Math.round(value * 100) / 100.0;
    }

    /** The lines of EXPLAIN ANALYZE. */
    public static List<String> explain(Plan plan, List<OperatorStatus> all) {
        double total = all.stream().mapToDouble(OperatorStatus::seconds).sum();
        return Explain.lines(plan, id -> all.get(id).note(total));
    }

    private String note(double totalSeconds) {
        StringJoiner text = new StringJoiner(", ", " (", ")");
        text.add(format("time=%.1f ms %.0f%%", seconds * 1000, totalSeconds == 0 ? 0 : 100 * seconds / totalSeconds));
        text.add("in=" + rowsIn).add("out=" + rowsOut);
        if (stateBytes > 0) {
            text.add(format("state=%d records %d kB", stateRecords, (stateBytes + 1023) / 1024));
        }
        text.add(format("skew=%.1f", skew) + (skew < 1.5 ? "" : " in bucket " + busiestBucket));
        hotKeys.forEach(hot -> text.add(format("hot=(%s) %.0f%%", hot.key(), 100 * hot.share())));
        return text.toString();
    }

    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }

    /** Its row of {@code riffle_operators}, in the plan of a relation. */
    public Map<String, Object> columns(String relation) {
        Optional<HotKey> hottest = hotKeys.stream().findFirst();
        return new Row()
                .with("name", relation)
                .with("id", id)
                .with("operator", operator)
                .with("details", details)
                .with("seconds", seconds)
                .with("rows_in", rowsIn)
                .with("rows_out", rowsOut)
                .with("state_records", stateRecords)
                .with("state_bytes", stateBytes)
                .with("skew", skew)
                .with("busiest_bucket", busiestBucket)
                .with("hot_key", hottest.map(HotKey::key).orElse(null))
                .with("hot_key_share", hottest.map(HotKey::share).orElse(null))
                .values();
    }
}
