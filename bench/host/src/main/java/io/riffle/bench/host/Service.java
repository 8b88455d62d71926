package io.riffle.bench.host;

import io.riffle.kafka.KafkaVersion;
import io.riffle.starter.api.Riffle;
import io.riffle.starter.api.RiffleException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** One life of a service that embeds Riffle. The first round ends in a crash under load, and the second in a clean stop. */
@SpringBootApplication
public class Service {
    private static final int ORDERS = 20_000;
    private static final String DEFINITIONS = """
            CREATE TABLE orders (id int PRIMARY KEY, shop int, amount int) WITH (topic = 'orders');
            CREATE TABLE shops (id int PRIMARY KEY, name text);
            INSERT INTO shops SELECT n, 'shop ' || n FROM generate_series(0, 9) n;
            CREATE MATERIALIZED VIEW sales AS SELECT name, sum(amount) AS total FROM orders o JOIN shops s ON s.id = o.shop GROUP BY name;
            CREATE SINK out FROM sales WITH (topic = 'out', envelope = 'diff');
            CREATE TABLE written (name text, total bigint) WITH (topic = 'out', envelope = 'diff')""";

    public record Sales(String name, long total) {}

    public static void main(String[] arguments) throws Exception {
        int round = Integer.parseInt(arguments[0]);
        ConfigurableApplicationContext context = SpringApplication.run(Service.class, arguments);
        try {
            live(round, context);
        } catch (Exception e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
        if (round > 1) {
            context.close();
        }
        System.out.println("round " + round + " is right with clients " + KafkaVersion.CLIENTS);
        Runtime.getRuntime().halt(0);
    }

    private static void live(int round, ConfigurableApplicationContext context) throws Exception {
        String bootstrap = context.getEnvironment().getRequiredProperty("spring.kafka.bootstrap-servers");
        String url = "http://127.0.0.1:" + context.getEnvironment().getProperty("server.port");
        Riffle riffle = context.getBean(Riffle.class);
        expect(List.of(1), () -> riffle.query(Integer.class, "SELECT 1"));
        if (round == 1) {
            try (Admin admin = Admin.create(Map.of("bootstrap.servers", bootstrap))) {
                admin.createTopics(List.of(new NewTopic("orders", 4, (short) 1))).all().get();
            }
            riffle.execute(DEFINITIONS);
        }
        AtomicLong followed = new AtomicLong();
        riffle.subscribe(Sales.class, "sales", update -> update.changes()
                .forEach(change -> followed.addAndGet(change.diff() * change.row().total())));

        Map<String, Object> settings =
                Map.of("bootstrap.servers", bootstrap, "transactional.id", "till", "compression.type", "lz4");
        try (KafkaProducer<String, String> till =
                new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            till.initTransactions();
            send(till, round);
            till.commitTransaction();
            send(till, 1000);
            till.abortTransaction();

            long total = (long) round * ORDERS;
            expect(List.of(total), () -> riffle.query(Long.class, "SELECT sum(total) FROM sales"));
            expect(List.of(total), () -> riffle.query(Long.class, "SELECT sum(total) FROM written"));
            expect(total, followed::get);
            expect(true, () -> get(url + "/actuator/health").contains("\"UP\""));
            expect(true, () -> get(url + "/v1/views/sales").contains("\"row_count\":10"));
            if (round == 1) {
                send(till, 7);
                till.commitTransaction();
            }
        }
    }

    /** Gives every order an amount, in a transaction that it leaves open. */
    private static void send(KafkaProducer<String, String> till, int amount) {
        till.beginTransaction();
        for (int id = 0; id < ORDERS; id++) {
            String order = "{\"id\": %s, \"shop\": %s, \"amount\": %s}".formatted(id, id % 10, amount);
            till.send(new ProducerRecord<>("orders", Integer.toString(id), order));
        }
        till.flush();
    }

    private static String get(String url) throws Exception {
        try (InputStream body = URI.create(url).toURL().openStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private static void expect(Object expected, Callable<Object> question) throws Exception {
        Instant deadline = Instant.now().plus(Duration.ofSeconds(45));
        while (true) {
            Object answer;
            try {
                answer = question.call();
            } catch (RiffleException e) {
                answer = e.getMessage();
            }
            if (Objects.equals(answer, expected)) {
                return;
            }
            if (Instant.now().isAfter(deadline)) {
                throw new IllegalStateException("expected " + expected + ", and got " + answer);
            }
            Thread.sleep(200);
        }
    }
}
