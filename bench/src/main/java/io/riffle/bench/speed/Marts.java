package io.riffle.bench.speed;

import io.riffle.app.harness.Topics;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Debezium's events of four tables, joined into three marts. These share a topic, in which a column tells them apart. */
final class Marts {
    private static final int CUSTOMERS = 100_000;
    private static final int PRODUCTS = 10_000;
    private static final int ORDERS = 400_000;
    private static final int ITEMS_OF_AN_ORDER = 2;

    /** After so many orders, an earlier one is paid and a customer moves. */
    private static final int ORDERS_TO_A_CHANGE = 4;

    private static final String QUERY = """
            SELECT 1 AS mart, c.region AS k, count(*) AS n, sum(i.cents) AS total
            FROM items i JOIN orders o ON o.id = i.order_id JOIN customers c ON c.id = o.customer_id GROUP BY c.region
            UNION ALL SELECT 2, p.category, count(*), sum(i.cents) FROM items i JOIN products p ON p.id = i.product_id GROUP BY p.category
            UNION ALL SELECT 3, c.id, count(*), sum(o.shipping) FROM orders o JOIN customers c ON c.id = o.customer_id
            WHERE o.status = 'paid' GROUP BY c.id""";

    private static final String EVENT = """
            {"before":%s,"after":%s,"source":{"version":"3.0.0.Final","connector":"postgresql","name":"shop","ts_ms":%d,
            "snapshot":"false","db":"shop","sequence":"[null,\\"%d\\"]","schema":"public","table":"%s","txId":%d,"lsn":%4$d,"xmin":null},
            "transaction":null,"op":"%s","ts_ms":%3$d}
            """.replace("\n", "");

    static final Workload CDC = new Workload(
            "cdc",
            List.of(
                    table("customers", "id int, name text, region int"),
                    table("products", "id int, title text, category int"),
                    table("orders", "id int, customer_id int, status text, shipping bigint"),
                    table("items", "id int, order_id int, product_id int, cents bigint")),
            QUERY,
            QUERY,
            "mart int, k int, n bigint, total bigint",
            "mart, k",
            CUSTOMERS + PRODUCTS + ORDERS * (1 + ITEMS_OF_AN_ORDER) + 2 * ORDERS / ORDERS_TO_A_CHANGE,
            (topics, expected) -> new Marts(topics).load(expected),
            null);

    private final Topics topics;
    private final SplittableRandom random = new SplittableRandom(7);
    private final int[] regionOf = new int[CUSTOMERS];
    private final int[] customerOf = new int[ORDERS];
    private final boolean[] isPaid = new boolean[ORDERS];
    private long position;

    private Marts(Topics topics) {
        this.topics = topics;
    }

    private static Workload.Input table(String name, String columns) {
        return new Workload.Input("cdc-" + name, columns, columns, "id", true);
    }

    private void send(String table, int id, @Nullable String before, String after) {
        position += 56;
        topics.send(
                "cdc-" + table,
                "{\"id\":" + id + "}",
                EVENT.formatted(
                        before,
                        after,
                        1_700_000_000_000L + position / 500,
                        position,
                        table,
                        position / 200,
                        before == null ? "c" : "u"));
    }

    private String customer(int id) {
        return "{\"id\":%d,\"name\":\"Customer %1$d\",\"region\":%d}".formatted(id, regionOf[id]);
    }

    private String order(int id) {
        return "{\"id\":%d,\"customer_id\":%d,\"status\":\"%s\",\"shipping\":%d}"
                .formatted(id, customerOf[id], isPaid[id] ? "paid" : "open", id % 900);
    }

    private void load(Digest expected) {
        CDC.topics().forEach(topic -> Speed.create(topics, topic));
        for (int id = 0; id < CUSTOMERS; id++) {
            regionOf[id] = random.nextInt(20);
            send("customers", id, null, customer(id));
        }
        for (int id = 0; id < PRODUCTS; id++) {
            send(
                    "products",
                    id,
                    null,
                    "{\"id\":%d,\"title\":\"Product %1$d\",\"category\":%d}".formatted(id, id % 200));
        }
        List<Map<Integer, long[]>> marts = List.of(new TreeMap<>(), new TreeMap<>(), new TreeMap<>());
        int[] cents = new int[ORDERS * ITEMS_OF_AN_ORDER];
        for (int order = 0; order < ORDERS; order++) {
            customerOf[order] = random.nextInt(CUSTOMERS);
            send("orders", order, null, order(order));
            for (int item = order * ITEMS_OF_AN_ORDER; item < (order + 1) * ITEMS_OF_AN_ORDER; item++) {
                int product = random.nextInt(PRODUCTS);
                cents[item] = random.nextInt(100_000);
                send(
                        "items",
                        item,
                        null,
                        "{\"id\":%d,\"order_id\":%d,\"product_id\":%d,\"cents\":%d}"
                                .formatted(item, order, product, cents[item]));
                add(marts.get(1), product % 200, cents[item]);
            }
            if (order % ORDERS_TO_A_CHANGE == 0) {
                change(order / 2, random.nextInt(CUSTOMERS));
            }
        }
        for (int item = 0; item < cents.length; item++) {
            add(marts.get(0), regionOf[customerOf[item / ITEMS_OF_AN_ORDER]], cents[item]);
        }
        for (int order = 0; order < ORDERS; order++) {
            if (isPaid[order]) {
                add(marts.get(2), customerOf[order], order % 900);
            }
        }
        for (int mart = 0; mart < marts.size(); mart++) {
            for (Map.Entry<Integer, long[]> row : marts.get(mart).entrySet()) {
                expected.add(mart + 1, row.getKey(), row.getValue()[0], row.getValue()[1]);
            }
        }
    }

    private void change(int order, int customer) {
        String open = order(order);
        isPaid[order] = true;
        send("orders", order, open, order(order));
        String unmoved = customer(customer);
        regionOf[customer] = random.nextInt(20);
        send("customers", customer, unmoved, customer(customer));
    }

    private static void add(Map<Integer, long[]> mart, int key, long value) {
        long[] sums = mart.computeIfAbsent(key, unused -> new long[2]);
        sums[0]++;
        sums[1] += value;
    }
}
