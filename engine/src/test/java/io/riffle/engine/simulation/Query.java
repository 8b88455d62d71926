package io.riffle.engine.simulation;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A view that the simulation can work out by itself. All have the columns k, c and s, so any can replace any other.
 *
 * @param first the numbers of the views that it reads, if it does
 */
record Query(Shape shape, int least, int first, int second) {
    enum Shape {
        TOTAL("SELECT 0::bigint AS k, count(*) AS c, coalesce(sum(n), 0) AS s FROM sales WHERE n >= %s"),
        GROUPS("SELECT a::bigint AS k, count(*) AS c, sum(n) AS s FROM sales WHERE n >= %s GROUP BY a"),
        JOIN(
                "SELECT g::bigint AS k, count(*) AS c, sum(n) AS s FROM sales JOIN accounts ON a = id WHERE n >= %s GROUP BY g"),
        TOP(
                "SELECT id::bigint AS k, 1::bigint AS c, g::bigint AS s FROM accounts WHERE g >= %s ORDER BY s DESC, k LIMIT 3"),
        ROWS("SELECT a::bigint AS k, 1::bigint AS c, n::bigint AS s FROM sales WHERE n >= %s"),
        MART("SELECT k, count(*) AS c, sum(s)::bigint AS s FROM v%2$s WHERE s >= %1$s GROUP BY k"),
        PAIRS(
                "SELECT x.k, count(*) AS c, sum(y.s)::bigint AS s FROM v%2$s x JOIN v%3$s y USING (k) WHERE x.s >= %1$s GROUP BY x.k"),
        BY_GROUP("SELECT k, count(*) AS c, sum(id) AS s FROM v%2$s JOIN accounts ON g = k WHERE s >= %1$s GROUP BY k"),
        AGAIN("SELECT k, count(*) AS c, sum(n) AS s FROM v%2$s JOIN sales ON a = k WHERE n >= %1$s GROUP BY k");

        private final String sql;

        Shape(String sql) {
            this.sql = sql;
        }
    }

    /** What a query reads. A view's rows come as often as it has them. */
    interface Inputs {
        List<Feeds.Sale> sales();

        /** Each one's group. */
        Map<Long, Long> accounts();

        List<List<Long>> view(String name);
    }

    private static final int VARIANTS = 4;
    private static final int ON_TOPICS = Shape.MART.ordinal();
    private static final Map<String, Query> BY_TEXT = new HashMap<>();

    static {
        for (Shape shape : Shape.values()) {
            for (int choice = 0; choice < VARIANTS * VARIANTS * VARIANTS; choice++) {
                Query query =
                        new Query(shape, choice % VARIANTS, choice / VARIANTS % VARIANTS, choice / VARIANTS / VARIANTS);
                BY_TEXT.putIfAbsent(query.sql(), query);
            }
        }
    }

    /** One that may read the views with lower numbers than the given one. */
    static Query draw(Random random, int below) {
        int shape = below == 0 || random.nextInt(3) == 0
                ? random.nextInt(ON_TOPICS)
                : random.nextInt(ON_TOPICS, Shape.values().length);
        return new Query(
                Shape.values()[shape],
                random.nextInt(VARIANTS),
                below - 1 - random.nextInt(Math.max(1, below)),
                random.nextInt(Math.max(1, below)));
    }

    /** The query that a definition ends with, if it is one of these. */
    static Optional<Query> of(String definition) {
        return Optional.ofNullable(BY_TEXT.get(definition.substring(Math.max(0, definition.indexOf("SELECT")))));
    }

    String sql() {
        return shape.sql.formatted(least, first, second);
    }

    Bag answer(Inputs inputs) {
        Supplier<Stream<Feeds.Sale>> large = () -> inputs.sales().stream().filter(sale -> sale.amount() >= least);
        Supplier<Stream<Long>> keys = () -> inputs.view("v" + first).stream()
                .filter(row -> row.get(2) >= least)
                .map(row -> row.get(0));
        Bag rows = new Bag();
        switch (shape) {
            case TOTAL ->
                rows.add(
                        List.of(
                                0L,
                                large.get().count(),
                                large.get().mapToLong(Feeds.Sale::amount).sum()),
                        1);
            case GROUPS -> sum(large.get().map(sale -> Map.entry(sale.account(), sale.amount())), rows);
            case JOIN -> {
                Map<Long, Long> accounts = inputs.accounts();
                sum(
                        large.get()
                                .filter(sale -> accounts.containsKey(sale.account()))
                                .map(sale -> Map.entry(accounts.get(sale.account()), sale.amount())),
                        rows);
            }
            case TOP ->
                inputs.accounts().entrySet().stream()
                        .filter(account -> account.getValue() >= least)
                        .sorted(Map.Entry.<Long, Long>comparingByValue()
                                .reversed()
                                .thenComparing(Map.Entry.comparingByKey()))
                        .limit(3)
                        .forEach(account -> rows.add(List.of(account.getKey(), 1L, account.getValue()), 1));
            case ROWS -> large.get().forEach(sale -> rows.add(List.of(sale.account(), 1L, sale.amount()), 1));
            case MART ->
                sum(
                        inputs.view("v" + first).stream()
                                .filter(row -> row.get(2) >= least)
                                .map(row -> Map.entry(row.get(0), row.get(2))),
                        rows);
            case PAIRS ->
                sum(
                        matching(
                                keys.get(),
                                inputs.view("v" + second).stream().map(row -> Map.entry(row.get(0), row.get(2)))),
                        rows);
            case BY_GROUP ->
                sum(
                        matching(
                                keys.get(),
                                inputs.accounts().entrySet().stream()
                                        .map(account -> Map.entry(account.getValue(), account.getKey()))),
                        rows);
            case AGAIN ->
                sum(
                        matching(
                                inputs.view("v" + first).stream().map(row -> row.get(0)),
                                large.get().map(sale -> Map.entry(sale.account(), sale.amount()))),
                        rows);
        }
        return rows;
    }

    /** Each value once for each time that its key is among some. */
    private static Stream<Map.Entry<Long, Long>> matching(Stream<Long> keys, Stream<Map.Entry<Long, Long>> values) {
        Map<Long, Long> copies = keys.collect(Collectors.groupingBy(key -> key, Collectors.counting()));
        return values.flatMap(value -> Stream.generate(() -> value).limit(copies.getOrDefault(value.getKey(), 0L)));
    }

    private static void sum(Stream<Map.Entry<Long, Long>> values, Bag rows) {
        values.collect(Collectors.groupingBy(Map.Entry::getKey, Collectors.summarizingLong(Map.Entry::getValue)))
                .forEach((group, sums) -> rows.add(List.of(group, sums.getCount(), sums.getSum()), 1));
    }
}
