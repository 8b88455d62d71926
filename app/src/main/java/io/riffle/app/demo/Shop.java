package io.riffle.app.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.kafka.KafkaCluster;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.TopicConfig;

/** Writes made-up orders and customers to their topics, as any outside producer would. */
final class Shop implements AutoCloseable {
    private static final String ORDERS = "shop-orders";
    private static final String CUSTOMERS = "shop-customers";
    private static final int CUSTOMER_COUNT = 500;
    private static final int ORDERS_PER_TICK = 5;
    private static final List<String> REGIONS = List.of("north", "east", "south", "west");
    private static final Map<String, List<String>> PRODUCTS = Map.of(
            "books", List.of("atlas", "cookbook", "novel", "poems", "thriller"),
            "garden", List.of("hose", "rake", "seeds", "spade", "trellis"),
            "kitchen", List.of("grater", "kettle", "ladle", "pan", "whisk"));
    private static final List<String> CATEGORIES = List.copyOf(PRODUCTS.keySet());

    private final KafkaProducer<byte[], byte[]> producer;
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    private final Random random = new Random();
    /** Starts from the clock, so that a second run goes on with new ids. */
    private long nextOrder = System.currentTimeMillis();

    Shop(KafkaCluster cluster) {
        cluster.createTopic(ORDERS, 4, Map.of());
        cluster.createTopic(
                CUSTOMERS, 4, Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT));
        producer = cluster.producer();
    }

    static String definitions() {
        try (InputStream sql = requireNonNull(Shop.class.getResourceAsStream("shop.sql"))) {
            return new String(sql.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void open() {
        IntStream.rangeClosed(1, CUSTOMER_COUNT).forEach(this::moveCustomer);
        clock.scheduleWithFixedDelay(this::trade, 0, 100, TimeUnit.MILLISECONDS);
    }

    private void trade() {
        for (int order = 0; order < ORDERS_PER_TICK; order++) {
            String category = pick(CATEGORIES);
            send(
                    ORDERS,
                    nextOrder,
                    String.format(
                            Locale.ROOT,
                            "{\"id\": %d, \"customer_id\": %d, \"category\": \"%s\", \"product\": \"%s\", \"amount\": %s, \"placed\": \"%s\"}",
                            nextOrder,
                            1 + random.nextInt(CUSTOMER_COUNT),
                            category,
                            pick(requireNonNull(PRODUCTS.get(category))),
                            BigDecimal.valueOf(199 + random.nextInt(9800), 2),
                            Instant.now()));
            nextOrder++;
        }
        if (random.nextInt(10) == 0) {
            moveCustomer(1 + random.nextInt(CUSTOMER_COUNT));
        }
    }

    private void moveCustomer(int id) {
        send(CUSTOMERS, id, "{\"id\": " + id + ", \"region\": \"" + pick(REGIONS) + "\"}");
    }

    private void send(String topic, long id, String value) {
        producer.send(new ProducerRecord<>(topic, Long.toString(id).getBytes(UTF_8), value.getBytes(UTF_8)));
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @Override
    public void close() {
        clock.shutdown();
        producer.close(Duration.ofSeconds(2));
    }
}
