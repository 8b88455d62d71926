package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import tools.jackson.databind.JsonNode;

/** What it costs to wait for the transactions of a Debezium source. The messages are laid out as the connector's, without schemas. */
final class SourceTransactions {
    private static final String EVENT = """
            {"before":null,"after":%s,"source":{"version":"3.2.0.Final","connector":"postgresql","name":"db","ts_ms":%s,"snapshot":"false",\
            "db":"shop","sequence":"[\\"24023128\\",\\"24023184\\"]","schema":"public","table":"%s","txId":%s,"lsn":%s,"xmin":null},\
            "transaction":{"id":"%4$s:%5$s","total_order":%s,"data_collection_order":%s},"op":"c","ts_ms":%2$s}""";
    private static final String MARKER = """
            {"status":"%s","id":"%s:%s","event_count":%s,"data_collections":%s,"ts_ms":%s}""";
    private static final String COUNTS = """
            [{"data_collection":"public.orders","event_count":1},{"data_collection":"public.items","event_count":%s}]""";
    private static final String TOTALS =
            "SELECT count(DISTINCT o.id) AS orders, count(*) AS items FROM orders o JOIN items i ON i.order_id = o.id";
    private static final int ITEMS = 4;
    private static final int BACKLOG = 200_000;
    private static final int ROUNDS = 4;
    private static final int RATE = 1000;
    private static final int SECONDS = Integer.getInteger("seconds", 20);
    private static final int LARGE = 5_000_000;

    private final String prefix;
    private final KafkaProducer<String, String> producer;
    private long position;
    private int orders;

    /** Takes what its topics' names begin with, and whether it writes in transactions of Kafka's. */
    private SourceTransactions(Topics topics, String prefix, boolean holdsBack) throws Exception {
        this.prefix = prefix;
        Map<String, Object> settings =
                new HashMap<>(Map.of("compression.type", "lz4", "batch.size", 256 << 10, "linger.ms", 5));
        if (holdsBack) {
            settings.put("transactional.id", prefix);
        }
        producer = topics.producer(settings);
        topics.create(prefix + ".transaction", 1);
        topics.create(prefix + ".public.orders", 2);
        topics.create(prefix + ".public.items", 3);
    }

    /** An order with four items in each. The first rounds warm the JVM. */
    static void small(Rig rig) throws Exception {
        Topics topics = rig.topics(rig.broker());
        RiffleProcess server = rig.server("2g");
        Client client = server.client();
        for (int round = 0; round < ROUNDS; round++) {
            for (boolean waits : List.of(false, true)) {
                Rig.report(
                        "%s: %s",
                        label(waits), new SourceTransactions(topics, "db" + round + waits, true).burst(server, waits));
            }
        }
        for (boolean waits : List.of(false, true)) {
            SourceTransactions source = new SourceTransactions(topics, "db" + waits, false);
            source.define(client, waits);
            Rig.report("%s, %d transactions/s: %s", label(waits), RATE, source.freshness(client));
            client.sql("DROP TABLE orders, items CASCADE");
        }
    }

    private static String label(boolean waits) {
        return waits ? "whole transactions" : "none";
    }

    /** A running view gets a backlog all at once, so each of its transactions must be found. A new view would skip most. */
    private String burst(RiffleProcess server, boolean waits) {
        Client client = server.client();
        define(client, waits);
        producer.initTransactions();
        producer.beginTransaction();
        while (orders < BACKLOG) {
            commit(ITEMS);
        }
        producer.flush();
        Duration before = Rig.processorTime(server);
        long start = System.nanoTime();
        producer.commitTransaction();
        Rig.check(client.rows("SELECT * FROM v"), "[[" + BACKLOG + "," + BACKLOG * ITEMS + "]]");
        String figures = String.format(
                Locale.ROOT,
                "%.0f events/s, %.1f s of processor time",
                BACKLOG * (ITEMS + 1) * 1e9 / (System.nanoTime() - start),
                Rig.processorTime(server).minus(before).toMillis() / 1e3);
        producer.close();
        client.sql("DROP TABLE orders, items CASCADE");
        return figures;
    }

    /** One transaction that is many times the heap, beside a subscriber that must see all of it at once. */
    static void large(Rig rig) throws Exception {
        SourceTransactions source = new SourceTransactions(rig.topics(rig.broker()), "db", false);
        RiffleProcess server = rig.server("512m");
        source.commit(1);
        source.producer.flush();
        source.define(server.client(), true);
        try (Stream<JsonNode> stream = server.client().subscribe("v")) {
            Iterator<JsonNode> events = stream.iterator();
            Rig.check(items(events.next()), 1);
            source.commit(LARGE);
            source.producer.flush();
            long start = System.nanoTime();
            Rig.check(items(events.next()), LARGE + 1);
            Rig.report(
                    "%d rows showed at once, %.1f s after their END; the process took at most %d MB",
                    LARGE, (System.nanoTime() - start) / 1e9, Rig.peakMegabytes(server));
        }
    }

    private void define(Client client, boolean waits) {
        client.sql("""
                CREATE TABLE orders (id int PRIMARY KEY, customer int)
                  WITH (topic = '%s.public.orders', envelope = 'debezium', transaction_topic = '%s');
                CREATE TABLE items (id bigint PRIMARY KEY, order_id int, price int)
                  WITH (topic = '%1$s.public.items', envelope = 'debezium', transaction_topic = '%2$s')""".formatted(prefix, waits ? prefix + ".transaction" : "none"));
        Rig.timeView(client, "v", TOTALS);
    }

    private static int items(JsonNode event) {
        return event.get("changes")
                .valueStream()
                .mapToInt(change -> change.at("/row/items").asInt())
                .max()
                .orElse(0);
    }

    /** From each END until a subscriber has counted its items, in the second half of the run. */
    private String freshness(Client client) {
        int earlier = orders;
        AtomicLongArray sentAt = new AtomicLongArray(RATE * SECONDS);
        long[] delays = new long[sentAt.length()];
        try (Stream<JsonNode> stream = client.subscribe("v")) {
            Iterator<JsonNode> events = stream.iterator();
            CompletableFuture<Void> sending = CompletableFuture.runAsync(() -> {
                long start = System.nanoTime();
                for (int sent = 0; sent < delays.length; sent++) {
                    LockSupport.parkNanos(start + sent * 1_000_000_000L / RATE - System.nanoTime());
                    sentAt.set(sent, System.nanoTime());
                    commit(ITEMS);
                }
            });
            for (int seen = 0; seen < delays.length; ) {
                for (int counted = items(events.next()) / ITEMS - earlier; seen < counted; seen++) {
                    delays[seen] = System.nanoTime() - sentAt.get(seen);
                }
            }
            sending.join();
        }
        return UnderLoad.percentiles(Arrays.stream(delays).skip(delays.length / 2));
    }

    private void commit(int items) {
        int order = ++orders;
        long millis = System.currentTimeMillis();
        mark(order, MARKER.formatted("BEGIN", order, ++position, null, null, millis));
        String row = "{\"id\":" + order + ",\"customer\":" + order % 1000 + "}";
        send(
                ".public.orders",
                "{\"id\":" + order + "}",
                EVENT.formatted(row, millis, "orders", order, ++position, 1, 1));
        for (int item = 1; item <= items; item++) {
            row = "{\"id\":" + ++position + ",\"order_id\":" + order + ",\"price\":" + item % 100 + "}";
            send(
                    ".public.items",
                    "{\"id\":" + position + "}",
                    EVENT.formatted(row, millis, "items", order, position, item + 1, item));
        }
        mark(order, MARKER.formatted("END", order, ++position, items + 1, COUNTS.formatted(items), millis));
    }

    private void send(String topic, String key, String value) {
        producer.send(new ProducerRecord<>(prefix + topic, key, value));
    }

    private void mark(int order, String marker) {
        send(".transaction", "{\"id\":\"" + order + ":" + position + "\"}", marker);
    }
}
