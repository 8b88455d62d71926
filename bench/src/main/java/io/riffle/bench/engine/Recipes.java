package io.riffle.bench.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * The manual's recipes on an endless stream, whose event time passes an hour in a few seconds. That is the longest of their windows.
 * State, heap and internal topics must stay level, and after a kill each topic must have each of its results once.
 */
final class Recipes {
    private static final Pattern EXAMPLE = Pattern.compile("```sql\n(.*?)```", Pattern.DOTALL);
    private static final List<String> STREAMS = List.of("orders", "payments", "logins", "clicks", "trades", "prices");
    private static final List<String> RECIPES = List.of("enriched", "suspect", "visits", "paid", "unpaid", "priced");
    private static final int PARTITIONS = 4;
    private static final int LENGTHS = 20;
    private static final int LENGTH_MILLIS = 5000;
    private static final int ORDERS_PER_LENGTH = 3000;
    private static final int SENDS_PER_LENGTH = 50;
    private static final int CUSTOMERS = 1000;

    /** Anything that grew with the stream would be nearly twice as large in the second half. */
    private static final double MOST_GROWTH = 1.35;

    private final Topics topics;
    private final Instant start = Instant.now().minus(Duration.ofDays(30));
    private final Map<String, List<Long>> series = new LinkedHashMap<>();

    private Recipes(Topics topics) {
        this.topics = topics;
    }

    static void run(Rig rig) throws Exception {
        RiffleProcess server = rig.server("1g");
        Topics topics = rig.topics(rig.broker());
        for (String topic : STREAMS) {
            topics.create(topic, PARTITIONS);
        }
        topics.create("customers", PARTITIONS);
        for (int id = 0; id < CUSTOMERS; id++) {
            topics.send(
                    "customers",
                    "{\"id\":" + id + "}",
                    "{\"op\":\"c\",\"after\":{\"id\":%s,\"region\":\"r\"}}".formatted(id));
        }
        topics.flush();
        EXAMPLE.matcher(Files.readString(Path.of("docs/recipes.md")))
                .results()
                .forEach(example -> server.client().sql(example.group(1)));
        Recipes recipes = new Recipes(topics);
        recipes.measureChangelog(rig.broker(), recipes.stream(server));
        recipes.series.forEach((name, values) -> Rig.report("%s: %s", name, values));
        server.kill();
        server.start();
        recipes.checkResults();
        recipes.series.forEach(Recipes::checkLevel);
    }

    /** Returns where the changelog ended after each length. The first two fill the windows, and are not measured. */
    private List<Map<TopicPartition, Long>> stream(RiffleProcess server) throws Exception {
        List<Map<TopicPartition, Long>> ends = new ArrayList<>();
        int order = 0;
        for (int length = -2; length < LENGTHS; length++) {
            long began = System.currentTimeMillis();
            LongSummaryStatistics exchange = new LongSummaryStatistics();
            Map<String, LongSummaryStatistics> state = new LinkedHashMap<>();
            for (int send = 1; send <= SENDS_PER_LENGTH; send++) {
                for (int last = order + ORDERS_PER_LENGTH / SENDS_PER_LENGTH; order < last; order++) {
                    sendAround(order);
                }
                if (send % 5 == 0) {
                    exchange.accept(unpurged());
                    for (String recipe : RECIPES) {
                        state.computeIfAbsent(recipe, any -> new LongSummaryStatistics())
                                .accept(server.client()
                                        .get("/v1/sinks/" + recipe + "_out")
                                        .path("state_bytes")
                                        .asLong(0));
                    }
                }
                Thread.sleep(Math.max(
                        0, began + (long) send * LENGTH_MILLIS / SENDS_PER_LENGTH - System.currentTimeMillis()));
            }
            if (length >= 0) {
                ends.add(offsets(internal("changelog"), OffsetSpec.latest()));
                state.forEach(
                        (recipe, bytes) -> note(recipe + ", mean kB of state", Math.round(bytes.getAverage() / 1000)));
                note("exchange, mean messages not yet purged", Math.round(exchange.getAverage()));
                if (length % 5 == 4) {
                    note("live heap, MB", Rig.liveMegabytes(server));
                }
            }
        }
        return ends;
    }

    private String internal(String suffix) throws Exception {
        return topics.names().stream()
                .filter(name -> name.contains("-pool-") && name.endsWith(suffix))
                .findFirst()
                .orElseThrow();
    }

    private long unpurged() throws Exception {
        String exchange = internal("exchange");
        Map<TopicPartition, Long> starts = offsets(exchange, OffsetSpec.earliest());
        return offsets(exchange, OffsetSpec.latest()).entrySet().stream()
                .mapToLong(end -> end.getValue() - starts.getOrDefault(end.getKey(), 0L))
                .sum();
    }

    private Map<TopicPartition, Long> offsets(String topic, OffsetSpec which) throws Exception {
        Map<TopicPartition, OffsetSpec> partitions =
                requireNonNull(topics.admin()
                                .describeTopics(List.of(topic))
                                .allTopicNames()
                                .get()
                                .get(topic))
                        .partitions()
                        .stream()
                        .collect(Collectors.toMap(each -> new TopicPartition(topic, each.partition()), each -> which));
        return topics.admin().listOffsets(partitions).all().get().entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, each -> each.getValue().offset()));
    }

    private void note(String name, long value) {
        series.computeIfAbsent(name, any -> new ArrayList<>()).add(value);
    }

    /** Every tenth order is not paid, the others are paid twice, and every twentieth follows three failed logins. */
    private void sendAround(int order) {
        Instant at = start.plusMillis(order * 3_600_000L / ORDERS_PER_LENGTH);
        int customer = order % CUSTOMERS;
        send("orders", order, at, "\"id\":%s,\"customer_id\":%s".formatted(order, customer));
        for (int repeat = 0; repeat < 3; repeat++) {
            send(
                    "logins",
                    order,
                    at.minusMillis(100L * repeat),
                    "\"user_id\":%s,\"ok\":%s".formatted(customer, repeat > 0 && order % 20 != 0));
            send("clicks", order, at.plusMillis(100L * repeat), "\"user_id\":" + order);
        }
        for (int repeat = 0; repeat < 2 && order % 10 != 0; repeat++) {
            send("payments", order, at.plusSeconds(repeat), "\"order_id\":" + order);
        }
        send("trades", order, at, "\"item\":" + order % 100);
        send("prices", order, at.minusSeconds(1), "\"item\":%s,\"price\":%s".formatted(order % 100, order));
    }

    private void send(String topic, int key, Instant at, String fields) {
        topics.send(topic, Integer.toString(key), "{%s,\"at\":\"%s\"}".formatted(fields, at));
    }

    /** What compaction keeps of the changelog up to some offsets. The broker's files also hold what its cleaner has not got to. */
    private void measureChangelog(String broker, List<Map<TopicPartition, Long>> cuts) throws Exception {
        String changelog = internal("changelog");
        long[] growth = new long[cuts.size() + 1];
        Map<String, Integer> sizes = new HashMap<>();
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", broker, "max.poll.records", 50_000),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.partitionsFor(changelog).stream()
                    .map(each -> new TopicPartition(changelog, each.partition()))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (partitions.stream()
                    .anyMatch(partition -> consumer.position(partition) < requireNonNull(ends.get(partition)))) {
                consumer.poll(Duration.ofMillis(100)).forEach(message -> {
                    int size = message.value() == null ? 0 : message.key().length + message.value().length;
                    Integer before =
                            sizes.put(message.partition() + HexFormat.of().formatHex(message.key()), size);
                    growth[
                                    (int) cuts.stream()
                                            .filter(cut -> cut.getOrDefault(
                                                            new TopicPartition(changelog, message.partition()), 0L)
                                                    <= message.offset())
                                            .count()] +=
                            size - (before == null ? 0 : before);
                });
            }
        }
        Arrays.parallelPrefix(growth, Long::sum);
        Arrays.stream(growth, 0, cuts.size()).forEach(bytes -> note("changelog, live kB", bytes / 1000));
    }

    private void checkResults() throws InterruptedException {
        try (KafkaProducer<String, String> producer = topics.producer(Map.of())) {
            topics.flush();
            String last = "{\"id\":-1,\"order_id\":-1,\"user_id\":-1,\"item\":-1,\"at\":\"%s\"}"
                    .formatted(start.plus(Duration.ofDays(10)));
            STREAMS.forEach(topic -> IntStream.range(0, PARTITIONS)
                    .forEach(partition -> producer.send(new ProducerRecord<>(topic, partition, null, last))));
        }
        int orders = (LENGTHS + 2) * ORDERS_PER_LENGTH;
        List<Integer> expected = List.of(orders, orders / 20, orders, orders - orders / 10, orders / 10, orders);
        Instant deadline = Instant.now().plusSeconds(45);
        for (int recipe = 0; recipe < RECIPES.size(); recipe++) {
            List<String> found;
            do {
                Thread.sleep(200);
                found = topics.messages(RECIPES.get(recipe)).stream()
                        .filter(message -> !message.contains(":-1"))
                        .toList();
            } while (found.size() < expected.get(recipe) && Instant.now().isBefore(deadline));
            Rig.check(
                    RECIPES.get(recipe) + " " + found.size() + " "
                            + Set.copyOf(found).size(),
                    RECIPES.get(recipe) + " " + expected.get(recipe) + " " + expected.get(recipe));
        }
        Rig.report("after kill -9 and a restart, the topics have %s results, each once", expected);
    }

    private static void checkLevel(String name, List<Long> values) {
        int half = values.size() / 2;
        double first = values.subList(0, half).stream()
                .mapToLong(Long::longValue)
                .average()
                .orElseThrow();
        double second = values.subList(half, values.size()).stream()
                .mapToLong(Long::longValue)
                .average()
                .orElseThrow();
        Rig.report("%s: %.0f in the first half, %.0f in the second", name, first, second);
        if (second > MOST_GROWTH * first + 1) {
            throw new IllegalStateException(name + " grows");
        }
    }
}
