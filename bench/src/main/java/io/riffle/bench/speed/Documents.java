package io.riffle.bench.speed;

import io.riffle.app.harness.Topics;
import java.util.List;
import java.util.SplittableRandom;

/** Orders as nested JSON of a kilobyte, of which the view uses five fields. */
final class Documents {
    private static final int MESSAGES = 1_000_000;
    private static final int CITIES = 500;
    private static final List<String> CHANNELS = List.of("web", "app", "store", "phone");
    private static final String QUERY = "SELECT city, channel, count(*) AS n, sum(units) AS units, sum(cents) AS cents"
            + " FROM t WHERE status <> 'cancelled' GROUP BY city, channel";

    private static final String ORDER = """
            {"id":"order-%d","placed_at":"2024-03-05T10:%02d:11.204Z","status":"%s","units":%d,
            "customer":{"id":%d,"name":"Customer %5$d","email":"customer%5$d@example.com","loyalty":{"tier":"silver","points":%d},
            "address":{"street":"%6$d Long Street","city":"city-%d","postcode":"AB%6$d","country":"NL"}},
            "items":[{"sku":"sku-%d","title":"A thing that is sold in this shop","price":19.95,"tags":["new","blue"]},
            {"sku":"sku-%d","title":"Another thing, with a \\"quoted\\" word","price":4.5,"tags":[]},
            {"sku":"sku-%d","title":"The third thing of this order","price":120.0,"tags":["large","fragile","sale"]}],
            "payment":{"method":"card","currency":"EUR","cents":%d,"card":{"brand":"visa","last4":"%04d","expires":"2027-01"}},
            "shipping":{"carrier":"post","service":"standard","insured":false,"window":{"from":"09:00","to":"17:00"},"note":null},
            "context":{"session":"%016x","agent":"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)",
            "channel":"%s","referrer":"https://example.com/search?q=things","experiments":[11,42,57]}}
            """.replace("\n", "");

    static final Workload WIDE = new Workload(
            "wide",
            List.of(new Workload.Input(
                    "wide-t",
                    "status text, units int, city text PATH '$.customer.address.city', cents bigint PATH '$.payment.cents',"
                            + " channel text PATH '$.context.channel'",
                    "status text, units int, customer ROW<address ROW<city text>>, payment ROW<cents bigint>,"
                            + " context ROW<channel text>, city AS customer.address.city, cents AS payment.cents,"
                            + " channel AS context.channel",
                    "",
                    false)),
            QUERY,
            QUERY,
            "city text, channel text, n bigint, units bigint, cents bigint",
            "city, channel",
            MESSAGES,
            Documents::load,
            null);

    private Documents() {}

    private static void load(Topics topics, Digest expected) {
        SplittableRandom random = new SplittableRandom(6);
        Speed.create(topics, "wide-t");
        long[][] sums = new long[CITIES * CHANNELS.size()][3];
        for (int order = 0; order < MESSAGES; order++) {
            int group = random.nextInt(sums.length);
            int units = 1 + random.nextInt(9);
            int cents = random.nextInt(100_000);
            boolean isCancelled = random.nextInt(20) == 0;
            topics.send(
                    "wide-t",
                    null,
                    ORDER.formatted(
                            order,
                            order % 60,
                            isCancelled ? "cancelled" : "paid",
                            units,
                            random.nextInt(1_000_000),
                            random.nextInt(5000),
                            group % CITIES,
                            random.nextInt(50_000),
                            random.nextInt(50_000),
                            random.nextInt(50_000),
                            cents,
                            random.nextInt(10_000),
                            random.nextLong(),
                            CHANNELS.get(group / CITIES)));
            if (!isCancelled) {
                sums[group][0]++;
                sums[group][1] += units;
                sums[group][2] += cents;
            }
        }
        for (int group = 0; group < sums.length; group++) {
            expected.add(
                    "city-" + group % CITIES,
                    CHANNELS.get(group / CITIES),
                    sums[group][0],
                    sums[group][1],
                    sums[group][2]);
        }
    }
}
