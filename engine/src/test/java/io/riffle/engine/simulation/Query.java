package io.riffle.engine.simulation;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A view that the simulation can work out by itself. All have the columns k, c and s, so any can replace any other. */
record Query(Shape shape, int least) {
    enum Shape {
        TOTAL("SELECT 0::bigint AS k, count(*) AS c, coalesce(sum(n), 0) AS s FROM sales WHERE n >= %s"),
        GROUPS("SELECT a::bigint AS k, count(*) AS c, sum(n) AS s FROM sales WHERE n >= %s GROUP BY a"),
        JOIN(
                "SELECT g::bigint AS k, count(*) AS c, sum(n) AS s FROM sales JOIN accounts ON a = id WHERE n >= %s GROUP BY g"),
        TOP(
                "SELECT id::bigint AS k, 1::bigint AS c, g::bigint AS s FROM accounts WHERE g >= %s ORDER BY s DESC, k LIMIT 3"),
        ROWS("SELECT a::bigint AS k, 1::bigint AS c, n::bigint AS s FROM sales WHERE n >= %s");

        private final String sql;

        Shape(String sql) {
            this.sql = sql;
        }
    }

    private static final int VARIANTS = 4;

    static Query draw(Random random) {
        return new Query(Shape.values()[random.nextInt(Shape.values().length)], random.nextInt(VARIANTS));
    }

    /** The query that a definition ends with, if it is one of these. */
    static Optional<Query> of(String definition) {
        return Stream.of(Shape.values())
                .flatMap(shape -> IntStream.range(0, VARIANTS).mapToObj(least -> new Query(shape, least)))
                .filter(query -> definition.endsWith(query.sql()))
                .findFirst();
    }

    String sql() {
        return shape.sql.formatted(least);
    }

    /** Takes the sales, and each account's group. */
    Bag answer(List<Feeds.Sale> sales, Map<Long, Long> accounts) {
        List<Feeds.Sale> large =
                sales.stream().filter(sale -> sale.amount() >= least).toList();
        Bag rows = new Bag();
        switch (shape) {
            case TOTAL ->
                rows.add(
                        List.of(
                                0L,
                                (long) large.size(),
                                large.stream().mapToLong(Feeds.Sale::amount).sum()),
                        1);
            case GROUPS -> sum(large, Feeds.Sale::account, rows);
            case JOIN ->
                sum(
                        large.stream()
                                .filter(sale -> accounts.containsKey(sale.account()))
                                .toList(),
                        sale -> accounts.get(sale.account()),
                        rows);
            case TOP ->
                accounts.entrySet().stream()
                        .filter(account -> account.getValue() >= least)
                        .sorted(Map.Entry.<Long, Long>comparingByValue()
                                .reversed()
                                .thenComparing(Map.Entry.comparingByKey()))
                        .limit(3)
                        .forEach(account -> rows.add(List.of(account.getKey(), 1L, account.getValue()), 1));
            case ROWS -> large.forEach(sale -> rows.add(List.of(sale.account(), 1L, sale.amount()), 1));
        }
        return rows;
    }

    private static void sum(List<Feeds.Sale> sales, Function<Feeds.Sale, Long> key, Bag rows) {
        sales.stream()
                .collect(Collectors.groupingBy(key, Collectors.summarizingLong(Feeds.Sale::amount)))
                .forEach((group, sums) -> rows.add(List.of(group, sums.getCount(), sums.getSum()), 1));
    }
}
