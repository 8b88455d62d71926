package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.plan.PlanJson;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.BrokerImage;
import io.riffle.kafka.memory.MemoryBroker;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

/**
 * Opens all that a deployment with pools had in Kafka, after its input has expired. {@link GoldenTest} says how such files are made and kept.
 */
class GoldenDeploymentTest {
    private static final Path FILE = Path.of("src/test/golden/v2/deployment.json.gz");
    private static final List<String> INPUTS = List.of("customers", "orders", "visits-a", "visits-b");
    private static final String DEFINITIONS = """
            CREATE SCHEMA mart;
            CREATE POOL side WITH (tasks = 2);
            CREATE TABLE customers (id int PRIMARY KEY, region text) WITH (topic = 'customers');
            CREATE INDEX by_region ON customers (region);
            CREATE TABLE orders (customer int, amount int, at timestamptz, WATERMARK FOR at AS at - interval '1 second') WITH (topic = 'orders');
            CREATE TABLE visits (n int, topic text METADATA) WITH (topic_pattern = 'visits-.*');
            CREATE TABLE rates (region text PRIMARY KEY, rate int);
            INSERT INTO rates VALUES ('east', 2), ('west', 3);
            CREATE MATERIALIZED VIEW mart.revenue AS
              SELECT region, sum(amount) AS amount FROM orders JOIN customers ON id = customer GROUP BY region;
            CREATE MATERIALIZED VIEW rated AS SELECT region, amount * rate AS amount FROM mart.revenue JOIN rates USING (region);
            CREATE MATERIALIZED VIEW busy WITH (pool = 'side') AS
              SELECT topic, count(*), percentile_disc(0.5) WITHIN GROUP (ORDER BY n) FROM visits GROUP BY topic;
            CREATE VIEW bursts AS
              SELECT customer, sum(amount) AS amount FROM session(orders, at, interval '1 minute', customer)
              GROUP BY customer, window_start EMIT FINAL;
            CREATE SINK mirror FROM rated WITH (topic = 'mirror', key = 'region', partitions = 1);
            CREATE SINK log FROM bursts WITH (topic = 'log', envelope = 'append', partitions = 1);
            CREATE SINK dead FROM ERRORS OF mart.revenue WITH (topic = 'dead', partitions = 1)""";

    private TestEngine engine;

    private void send(String topic, String key, String value) {
        engine.produce(topic, 0, key == null ? null : key.getBytes(UTF_8), value.getBytes(UTF_8));
    }

    private void order(int customer, int amount, String time) {
        send(
                "orders",
                null,
                "{\"customer\":%d,\"amount\":%d,\"at\":\"2024-01-01 %sZ\"}".formatted(customer, amount, time));
    }

    private void settle() {
        engine.execute("SELECT * FROM rated; SELECT * FROM busy");
        engine.timeline().runFor(5000);
    }

    /** It ends with a burst that is still open, and with a change that a paused sink owes. */
    private BrokerImage deploy() {
        engine = TestEngine.on(new MemoryBroker(), TestEngine.SLICED);
        INPUTS.forEach(topic -> engine.createTopic(topic, 1));
        engine.execute(DEFINITIONS);
        send("customers", "1", "{\"region\":\"east\"}");
        send("customers", "2", "{\"region\":\"west\"}");
        order(1, 10, "09:00:00");
        order(2, 20, "09:10:00");
        send("orders", null, "broken");
        send("visits-a", null, "{\"n\":5}");
        send("visits-b", null, "{\"n\":7}");
        settle();
        engine.execute("ALTER MATERIALIZED VIEW mart.revenue ACKNOWLEDGE ERRORS; ALTER SINK mirror PAUSE");
        engine.execute("UPDATE rates SET rate = 4 WHERE region = 'west'");
        settle();
        MemoryBroker broker = engine.broker();
        INPUTS.forEach(topic -> broker.truncate(new Partition(topic, 0), Long.MAX_VALUE));
        broker.compact();
        return BrokerImage.of(broker);
    }

    private MemoryBroker stored() throws IOException {
        if (!Files.exists(FILE) && Boolean.getBoolean("golden.write")) {
            byte[] image = PlanJson.write(deploy());
            try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(FILE))) {
                out.write(image);
            }
        }
        try (InputStream in = new GZIPInputStream(Files.newInputStream(FILE))) {
            return PlanJson.read(in.readAllBytes(), BrokerImage.class, BrokerImage.VERSION)
                    .restore();
        }
    }

    private Stream<String> written(String topic) {
        return engine.broker().read(new Partition(topic, 0), 0, Integer.MAX_VALUE).stream()
                .map(message -> message.value() == null ? "deleted" : new String(message.value(), UTF_8));
    }

    private String rows(String query) {
        return Answers.rows(engine, query);
    }

    @Test
    void viewsAndSinksGoOnWhereTheyWere() throws IOException {
        engine = TestEngine.on(stored(), TestEngine.SLICED);
        assertThat(rows("SELECT * FROM rated ORDER BY region")).isEqualTo("[[\"east\",20],[\"west\",80]]");

        engine.execute("ALTER SINK mirror RESUME");
        settle();
        send("customers", "1", "{\"region\":\"west\"}");
        send("visits-b", null, "{\"n\":1}");
        order(2, 1, "08:00:00");
        order(2, 5, "09:10:30");
        order(3, 0, "10:00:00");
        settle();

        assertThat(rows("SELECT * FROM rated")).isEqualTo("[[\"west\",140]]");
        assertThat(rows("SELECT id FROM customers WHERE region = 'west' ORDER BY id"))
                .isEqualTo("[[1],[2]]");
        assertThat(rows("SELECT * FROM busy ORDER BY topic")).isEqualTo("[[\"visits-a\",1,5],[\"visits-b\",2,1]]");
        assertThat(
                        rows(
                                "SELECT error_count, unacknowledged_error_count FROM riffle_status WHERE name = 'mart.revenue'"))
                .isEqualTo("[[2,1]]");
        assertThat(written("mirror"))
                .containsOnlyOnce(
                        "{\"region\":\"east\",\"amount\":20}", "{\"region\":\"west\",\"amount\":80}", "deleted")
                .contains("{\"region\":\"west\",\"amount\":140}");
        assertThat(written("log")).containsExactly("{\"customer\":1,\"amount\":10}", "{\"customer\":2,\"amount\":25}");
        assertThat(written("dead")).hasSize(2).startsWith("broken");
    }
}
