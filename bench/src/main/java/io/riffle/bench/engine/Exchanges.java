package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** What an exchange costs against topics that are already hashed by the key, and how full its messages are. */
final class Exchanges {
    private static final int ROUNDS = 3;
    private static final int ORDERS = 4_000_000;
    private static final int CUSTOMERS = 200_000;
    private static final String AGGREGATE =
            "SELECT customer, count(*) AS n, sum(amount) AS amount FROM orders GROUP BY customer";
    private static final String JOIN =
            "SELECT c.id, c.region, o.amount FROM orders o JOIN customers c ON c.id = o.customer";

    private Exchanges() {}

    /** With four threads all buckets are in one crew, and exchange in memory. With sixteen they do so through Kafka, as instances do. */
    static void preHashed(Rig rig) throws Exception {
        long total = load(rig, "", 4, ORDERS);
        // The first run only warms the broker.
        time(rig, 4, AGGREGATE, false, total);
        for (int threads : List.of(4, 16)) {
            for (String query : List.of(AGGREGATE, JOIN)) {
                List<Double> declared = new ArrayList<>();
                List<Double> exchanged = new ArrayList<>();
                for (int round = 0; round < ROUNDS; round++) {
                    declared.add(time(rig, threads, query, true, total));
                    exchanged.add(time(rig, threads, query, false, total));
                }
                Rig.report(
                        "%s on %d threads: declared %.1f s, exchanged %.1f s",
                        query.equals(JOIN) ? "join" : "aggregate",
                        threads,
                        Rig.median(declared),
                        Rig.median(exchanged));
            }
        }
    }

    private static double time(Rig rig, int threads, String query, boolean declared, long total) throws Exception {
        try (RiffleProcess server = rig.server("4g", "--riffle.threads=" + threads)) {
            Client client = server.client();
            define(client, "", declared);
            double seconds = Rig.timeView(client, "v", query);
            Rig.check(client.rows("SELECT sum(amount) FROM v"), "[[" + total + "]]");
            Rig.check(client.rows("EXPLAIN " + query).contains("Exchange"), !declared);
            client.sql("DROP TABLE orders, customers CASCADE");
            return seconds;
        }
    }

    /** Follows the exchange topic while a join catches up in two crews. */
    static void rowsPerMessage(Rig rig) throws Exception {
        for (int buckets : List.of(4, 32)) {
            long total = load(rig, "-" + buckets, buckets, ORDERS / 2);
            try (RiffleProcess server = rig.server("4g", "--riffle.threads=8");
                    KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                            Map.of(
                                    "bootstrap.servers",
                                    rig.broker(),
                                    "isolation.level",
                                    "read_committed",
                                    "auto.offset.reset",
                                    "earliest"),
                            new ByteArrayDeserializer(),
                            new ByteArrayDeserializer())) {
                Client client = server.client();
                define(client, "-" + buckets, false);
                client.sql("CREATE MATERIALIZED VIEW ready AS SELECT 1; SELECT * FROM ready");
                consumer.assign(consumer.listTopics().values().stream()
                        .flatMap(List::stream)
                        .filter(each -> each.topic().endsWith("-exchange"))
                        .map(each -> new TopicPartition(each.topic(), each.partition()))
                        .toList());
                consumer.seekToEnd(List.of());
                consumer.assignment().forEach(consumer::position);
                client.sql("CREATE MATERIALIZED VIEW v AS " + JOIN);
                CompletableFuture<String> sum =
                        CompletableFuture.supplyAsync(() -> client.rows("SELECT sum(amount) FROM v"));
                LongSummaryStatistics rows = new LongSummaryStatistics();
                int largest = 0;
                for (boolean more = true; more; ) {
                    ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofSeconds(1));
                    more = !records.isEmpty() || !sum.isDone();
                    for (ConsumerRecord<byte[], byte[]> record : records) {
                        largest = Math.max(largest, record.value().length);
                        Letter.unpack(record.value(), 0).stream()
                                .filter(letter -> !letter.view().isEmpty())
                                .flatMap(letter -> Message.decode(letter.body()).stream())
                                .flatMap(message -> message instanceof Message.Data data
                                        ? Stream.of(data.batch().size())
                                        : Stream.empty())
                                .reduce(Integer::sum)
                                .ifPresent(rows::accept);
                    }
                }
                Rig.check(sum.get(), "[[" + total + "]]");
                Rig.report(
                        "%d buckets: %d rows in %d messages, %.0f rows each; the largest has %d bytes",
                        buckets, rows.getSum(), rows.getCount(), rows.getAverage(), largest);
                client.sql("DROP TABLE orders, customers CASCADE");
            }
        }
    }

    private static void define(Client client, String suffix, boolean declared) {
        String partitioner = declared ? ", partitioner = 'murmur2'" : "";
        client.sql("CREATE TABLE orders (customer bigint, amount int) WITH (topic = 'orders" + suffix + "'"
                + (declared ? ", key = 'customer'" : "") + partitioner + ")");
        client.sql("CREATE TABLE customers (id bigint PRIMARY KEY, region text) WITH (topic = 'customers" + suffix + "'"
                + partitioner + ")");
    }

    /** Returns the sum of all amounts. */
    private static long load(Rig rig, String suffix, int partitions, int orders) throws Exception {
        Topics topics = rig.topics(rig.broker());
        topics.create("orders" + suffix, partitions);
        topics.create("customers" + suffix, partitions);
        SplittableRandom random = new SplittableRandom(8);
        for (int id = 0; id < CUSTOMERS; id++) {
            topics.send(
                    "customers" + suffix,
                    Integer.toString(id),
                    "{\"id\":" + id + ",\"region\":\"region " + random.nextInt(20) + "\"}");
        }
        long total = 0;
        for (int order = 0; order < orders; order++) {
            int customer = random.nextInt(CUSTOMERS);
            int amount = random.nextInt(100_000);
            topics.send(
                    "orders" + suffix,
                    Integer.toString(customer),
                    "{\"customer\":" + customer + ",\"amount\":" + amount + "}");
            total += amount;
        }
        topics.flush();
        return total;
    }
}
