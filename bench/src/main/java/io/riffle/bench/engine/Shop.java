package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.Topics;
import io.riffle.compaction.catalog.Catalogs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Every kind of object that a deployment can store. Each input topic has a twin that never expires, from which a one-off
 * query says what a view must hold.
 */
final class Shop {
    private static final int PARTITIONS = 3;
    private static final int CUSTOMERS = 2000;
    private static final List<String> INPUTS = List.of("orders", "customers");
    private static final String TABLES = """
            CREATE TABLE orders@ (id bigint, customer int, amount int, at timestamptz METADATA FROM 'timestamp')
              WITH (topic = 'orders@');
            CREATE TABLE customers@ (id int PRIMARY KEY, region int) WITH (topic = 'customers@', allow_truncated = true);
            """;
    private static final String SINKS = """
            CREATE SINK diffs FROM spent WITH (topic = 'diffs', envelope = 'diff', partitions = 1);
            CREATE SINK upserts FROM regions WITH (topic = 'upserts', key = 'name', format = 'avro', partitions = 2);
            CREATE SINK alerts FROM large WITH (topic = 'alerts', envelope = 'append');
            CREATE SINK lake FROM spent WITH (iceberg_table = 'shop.spent', commit_interval = '1s');
            CREATE SINK log FROM large WITH (iceberg_table = 'shop.large', commit_interval = '1s');
            """;
    private static final String LARGE = "SELECT id, amount FROM orders@ WHERE amount >= 990";

    private final Client client;
    private final Topics topics;
    private final Path dataDir;
    private final Random random = new Random(1);
    private final Map<String, String> views = new LinkedHashMap<>();
    private final Map<String, Long> epochs = new HashMap<>();
    private long orders;
    private int trades;

    Shop(Client client, Topics topics, Path dataDir) {
        this.client = client;
        this.topics = topics;
        this.dataDir = dataDir;
        views.put("spent", "SELECT customer, sum(amount) AS total FROM orders@ GROUP BY customer");
        views.put("regions", """
                SELECT name, count(*) AS n FROM orders@ o JOIN customers@ c ON c.id = customer JOIN names USING (region)
                GROUP BY name""");
        views.put("top", "SELECT id, amount FROM orders@ ORDER BY amount DESC, id LIMIT 20");
        views.put("latest", "SELECT DISTINCT ON (customer) customer, id FROM orders@ ORDER BY customer, id DESC");
        views.put("running", "SELECT id, sum(id) OVER (PARTITION BY region ORDER BY id) AS s FROM customers@");
        views.put("recent", "SELECT count(*) AS n FROM orders@ WHERE at > now() - interval '1 hour'");
        views.put("shares", "SELECT sum(1000 / amount) AS s FROM orders@");
        views.put("visited", "SELECT count(*) AS n FROM visits");
    }

    void open() throws Exception {
        for (String topic : INPUTS) {
            topics.create(topic, PARTITIONS);
            topics.create(topic + "_twin", PARTITIONS);
        }
        client.sql(TABLES.replace("@", "") + TABLES.replace("@", "_twin") + """
                CREATE TABLE names (region int PRIMARY KEY, name text);
                CREATE TABLE visits (page text);
                INSERT INTO names VALUES (0, 'north'), (1, 'south'), (2, 'east'), (3, 'west');
                CREATE VIEW large AS\s""" + LARGE.replace("@", ""));
        views.forEach(
                (name, query) -> client.sql("CREATE MATERIALIZED VIEW " + name + " AS " + query.replace("@", "")));
        client.sql(SINKS);
        client.awaitSink("upserts", "regions");
    }

    void replaceView() throws InterruptedException {
        views.put("spent", "SELECT customer, sum(amount + 1) AS total FROM orders@ GROUP BY customer");
        client.sql("CREATE OR REPLACE MATERIALIZED VIEW spent AS " + queryOf("spent", ""));
        while (!client.get("/v1/views/spent").get("sql").asString().contains("amount + 1")) {
            Thread.sleep(100);
        }
        client.sql("CREATE TABLE mirror (name text PRIMARY KEY, n bigint) WITH (topic = 'upserts', format = 'avro')");
    }

    private String queryOf(String view, String suffix) {
        return views.getOrDefault(view, LARGE).replace("@", suffix);
    }

    /** Some orders cannot be read, and some divide by zero. */
    void trade(int count) {
        client.sql("INSERT INTO visits VALUES ('home'); UPDATE names SET name = 'west %d' WHERE region = 3"
                .formatted(++trades));
        for (int each = 0; each < count; each++) {
            String order = "{\"id\":%d,\"customer\":%d,\"amount\":%d}"
                    .formatted(orders, random.nextInt(CUSTOMERS), random.nextInt(1000));
            send("orders", "" + orders++, each == 7 ? "{broken" : order);
            if (each % 10 == 0) {
                String customer = random.nextInt(8) == 0 ? null : "{\"region\":" + random.nextInt(4) + "}";
                send("customers", "" + random.nextInt(CUSTOMERS), customer);
            }
        }
        topics.flush();
    }

    private void send(String topic, String key, @Nullable String value) {
        topics.send(topic, key, value).send(topic + "_twin", key, value);
    }

    void expire() throws Exception {
        topics.admin()
                .deleteRecords(INPUTS.stream()
                        .flatMap(topic ->
                                IntStream.range(0, PARTITIONS).mapToObj(index -> new TopicPartition(topic, index)))
                        .collect(Collectors.toMap(
                                partition -> partition, partition -> RecordsToDelete.beforeOffset(-1))))
                .all()
                .get();
    }

    String definitions() {
        return client.rows("SHOW TABLES")
                + client.rows("SHOW VIEWS")
                + client.rows("SHOW SINKS")
                + ((ObjectNode) client.get("/registry/subjects/upserts-value/versions/latest"))
                        .retain("subject", "version", "id", "schema");
    }

    void awaitViews() throws InterruptedException {
        for (String view : views.keySet()) {
            for (int tries = 0;
                    tries < 5
                            && client.tryGet("/v1/views/" + view + "/rows?_limit=1")
                                            .status()
                                    == 503;
                    tries++) {
                Thread.sleep(1000);
            }
        }
    }

    void check() throws Exception {
        for (String view : views.keySet()) {
            // A one-off query fails on a row that a view lists as an error.
            JsonNode expected = client.sql(queryOf(view, "_twin").replace("/ amount", "/ nullif(amount, 0)"));
            long failing = view.equals("shares")
                    ? client.sql("SELECT count(*) FROM orders_twin WHERE amount = 0")
                            .at("/rows/0/0")
                            .asLong()
                    : 0;
            Rig.check(sorted(client.sql("SELECT * FROM " + view)), sorted(expected));
            Rig.check(
                    client.get("/v1/views/" + view + "/errors").get("error_count"),
                    expected.get("error_count").asLong() + failing);
            long epoch = client.get("/v1/views/" + view + "/rows?_limit=1")
                    .get("epoch")
                    .asLong();
            Rig.check(epochs.merge(view, epoch, Math::max), epoch);
        }
        Rig.check(client.rows("SELECT count(*) FROM visits"), "[[" + trades + "]]");
        client.awaitSink("diffs", "spent");
        client.awaitSink("lake", "spent");
        client.awaitSink("upserts", "regions");
        List<String> spent = sorted(client.sql("SELECT * FROM spent"));
        Rig.check(replayDiffs(), spent);
        Rig.check(lake("shop.spent"), spent);
        Rig.check(sorted(client.sql("SELECT name, n FROM mirror")), sorted(client.sql("SELECT * FROM regions")));

        List<String> large = sorted(client.sql(queryOf("large", "_twin")));
        for (int tries = 0;
                tries < 60 && (lake("shop.large").size() < large.size() || alerts().size() < large.size());
                tries++) {
            Thread.sleep(500);
        }
        Rig.check(alerts(), large);
        Rig.check(lake("shop.large"), large);
    }

    private static List<String> sorted(JsonNode result) {
        return result.get("rows").valueStream().map(Shop::text).sorted().toList();
    }

    private static String text(JsonNode row) {
        return row.valueStream().map(JsonNode::toString).collect(Collectors.joining(" "));
    }

    private List<String> alerts() {
        List<String> rows = new ArrayList<>();
        topics.read("alerts", message -> rows.add(text(Client.JSON.readTree(message.value()))));
        return rows.stream().sorted().toList();
    }

    /** Epochs must come in order, and each once. */
    private List<String> replayDiffs() {
        Map<String, Long> copies = new HashMap<>();
        long[] ended = {0};
        topics.read("diffs", record -> {
            JsonNode message = Client.JSON.readTree(record.value());
            Rig.check(message.get("epoch").asLong() > ended[0], true);
            if (message.has("row")) {
                copies.merge(text(message.get("row")), message.get("diff").asLong(), Long::sum);
            } else {
                ended[0] = message.get("epoch").asLong();
            }
        });
        return copies.entrySet().stream()
                .flatMap(row -> Stream.generate(row::getKey).limit(row.getValue()))
                .sorted()
                .toList();
    }

    private List<String> lake(String name) throws IOException {
        Catalog catalog = Catalogs.open(Catalogs.DEFAULT_NAME, Map.of(), dataDir);
        List<String> rows = new ArrayList<>();
        try (CloseableIterable<Record> records = IcebergGenerics.read(catalog.loadTable(Catalogs.tableName(name)))
                .build()) {
            records.forEach(row -> rows.add(row.get(0) + " " + row.get(1)));
        } finally {
            Catalogs.close(catalog);
        }
        return rows.stream().sorted().toList();
    }
}
