package io.riffle.starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.riffle.engine.Engine;
import io.riffle.engine.sink.SinkStatus;
import io.riffle.engine.status.Status;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Labels;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** A broker with the rules of MSK Serverless, OAuth and an authorizer. Riffle's account has only the rights that the manual lists. */
@Timeout(120)
class ManagedClusterTest {
    private static final List<String> LEAST_RIGHTS = List.of(
            "TOPIC CREATE", "TOPIC DELETE", "TOPIC READ", "TOPIC WRITE", "GROUP READ", "TRANSACTIONAL_ID WRITE");
    private static final int ROW_CHARS = Integer.getInteger("riffle.row-megabytes", 3) << 20;

    private static Broker broker;
    private static Admin admin;
    private static TokenServer tokens;
    private static Host host;

    @TempDir
    static Path directory;

    @EnableAutoConfiguration
    static class Shop {}

    /** Stricter than MSK's in that no message may be larger than Kafka's default. */
    public static final class Policy implements CreateTopicPolicy {
        private static final Set<String> EDITABLE = Set.of(
                "cleanup.policy", "compression.type", "message.timestamp.type", "retention.bytes", "retention.ms");

        @Override
        public void configure(Map<String, ?> configs) {}

        @Override
        public void validate(RequestMetadata request) {
            if (!request.topic().startsWith("__")
                    && !EDITABLE.containsAll(request.configs().keySet())) {
                throw new PolicyViolationException("Only " + EDITABLE + " may be set");
            }
        }

        @Override
        public void close() {}
    }

    @BeforeAll
    static void start() throws Exception {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.OFF);
        tokens = new TokenServer();
        String listener = "listener.name.client.oauthbearer.";
        broker = new Broker(
                        directory.resolve("kafka"),
                        Map.of(
                                "listener.security.protocol.map",
                                "PLAIN:PLAINTEXT,CLIENT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
                                "sasl.enabled.mechanisms",
                                "OAUTHBEARER",
                                listener + "sasl.jaas.config",
                                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;",
                                listener + "sasl.server.callback.handler.class",
                                TokenServer.Validator.class.getName(),
                                "authorizer.class.name",
                                "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                                "super.users",
                                "User:ANONYMOUS",
                                "create.topic.policy.class.name",
                                Policy.class.getName()))
                .start();
        admin = broker.admin();
        grant("shop", "shop", LEAST_RIGHTS);
        grant("shop", "in-", List.of("TOPIC READ"));
        grant("shop", "out-", List.of("TOPIC WRITE"));
        host = start("shop", "first");
    }

    @AfterAll
    static void stop() {
        if (host != null) {
            host.close();
        }
        admin.close();
        broker.close();
        tokens.close();
    }

    private static void grant(String user, String prefix, List<String> rights) throws Exception {
        List<AclBinding> bindings = rights.stream()
                .map(right -> right.split(" "))
                .map(right -> new AclBinding(
                        new ResourcePattern(ResourceType.valueOf(right[0]), prefix, PatternType.PREFIXED),
                        new AccessControlEntry(
                                "User:" + user, "*", AclOperation.valueOf(right[1]), AclPermissionType.ALLOW)))
                .toList();
        admin.createAcls(bindings).all().get();
        await().pollDelay(Duration.ZERO)
                .until(() -> !admin.describeAcls(bindings.get(0).toFilter())
                        .values()
                        .get()
                        .isEmpty());
    }

    /** The account and the prefix have the same name. */
    private static Host start(String name, String dataDir) {
        String kafka = "spring.kafka.properties.";
        return Host.start(
                Shop.class,
                broker.clientAddress(),
                directory.resolve(dataDir),
                "riffle.prefix=" + name,
                "riffle.threads=2",
                "riffle.buckets=2",
                kafka + "security.protocol=SASL_PLAINTEXT",
                kafka + "sasl.mechanism=OAUTHBEARER",
                kafka + "sasl.oauthbearer.token.endpoint.url=" + tokens.url(),
                kafka + "sasl.login.callback.handler.class="
                        + "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
                kafka + "sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required"
                        + " clientId='%s' clientSecret='%s';".formatted(name, TokenServer.SECRET));
    }

    private static void createTopic(String name, Map<String, String> config) throws Exception {
        admin.createTopics(List.of(new NewTopic(name, 1, (short) 1).configs(config)))
                .all()
                .get();
        await().pollDelay(Duration.ZERO)
                .until(() -> admin.listTopics().names().get().contains(name));
    }

    private static String incompressible(int chars, long seed) {
        byte[] bytes = new byte[chars / 4 * 3];
        new Random(seed).nextBytes(bytes);
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static Engine engine() {
        return host.context().getBean(Engine.class);
    }

    @Test
    void rowsAndDefinitionsLargerThanAMessageOutlastAResizeAndARestart() throws Exception {
        record Body(String body, long n) {}
        String first = incompressible(ROW_CHARS, 1);
        String second = incompressible(ROW_CHARS, 2);
        String constant = incompressible(1_000_000, 3);
        host.riffle().execute("""
                CREATE POOL large WITH (tasks = 2);
                CREATE TABLE documents (id int, body text) WITH (partitions = 2);
                CREATE MATERIALIZED VIEW bodies WITH (pool = 'large') AS SELECT body, count(*) AS n FROM documents GROUP BY body""");
        host.riffle().execute("CREATE MATERIALIZED VIEW long AS SELECT '" + constant + "' AS body, 1 AS n");
        // Equal bodies in both partitions, so that one of them passes the exchange.
        for (int id = 0; id < 4; id++) {
            host.riffle().execute("INSERT INTO documents VALUES ($1, $2)", id, first);
        }
        host.riffle().execute("UPDATE documents SET body = $1 WHERE id = 0", second);
        String query = "SELECT * FROM bodies ORDER BY n";
        List<Body> expected = List.of(new Body(second, 1), new Body(first, 3));
        assertThat(host.riffle().query(Body.class, query).equals(expected)).isTrue();

        Set<String> before = admin.listTopics().names().get();
        host.riffle().execute("ALTER POOL large SET (tasks = 3)");
        await().atMost(Duration.ofSeconds(60))
                .until(() -> !admin.listTopics().names().get().containsAll(before));
        host.close();
        host = start("shop", "first");

        assertThat(host.riffle().query(Body.class, query).equals(expected)).isTrue();
        assertThat(host.riffle().query(Body.class, "SELECT * FROM long").equals(List.of(new Body(constant, 1))))
                .isTrue();
        host.riffle().execute("DROP TABLE documents CASCADE; DROP VIEW long; DROP POOL large");
        await().until(() -> admin.listTopics().names().get().stream()
                        .filter(topic -> topic.startsWith("shop-pool-"))
                        .count()
                == 2);
    }

    @Test
    void aViewNeedsOnlyReadAndASinkOnlyWriteAndAMissingRightIsNamed() throws Exception {
        for (String topic : List.of("in-paid", "out-total", "private")) {
            createTopic(topic, Map.of());
        }
        try (KafkaProducer<String, String> producer = broker.producer(Map.of())) {
            producer.send(new ProducerRecord<>("in-paid", "{\"n\": 7}"));
        }
        host.riffle().execute("""
                CREATE TABLE paid (n int) WITH (topic = 'in-paid');
                CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM paid;
                CREATE SINK allowed FROM total WITH (topic = 'out-total')""");

        assertThat(host.numbers("SELECT n FROM total")).containsExactly(7L);
        await().until(() -> engine().sinks().status("allowed").epoch() > 0);
        assertThatThrownBy(() -> host.riffle().execute("CREATE TABLE p (n int) WITH (topic = 'private')"))
                .hasMessageContaining("Describe on topic \"private\"");
        assertThatThrownBy(() -> host.riffle().execute("CREATE SINK s FROM total WITH (topic = 'out-new')"))
                .hasMessageContaining("Create on topic \"out-new\"");
        assertThatThrownBy(() -> host.riffle()
                        .execute("CREATE TABLE o (n int) WITH (topic = 'out-total', format = 'json'); SELECT * FROM o"))
                .hasMessageContaining("Read on topic \"out-total\"");
        createTopic("in-empty", Map.of());
        host.riffle().execute("CREATE SINK refused FROM total WITH (topic = 'in-empty')");
        await().untilAsserted(() -> {
            SinkStatus status = engine().sinks().status("refused");
            assertThat(status.failure()).contains("Write on topic \"in-empty\"");
        });
        host.riffle().execute("DROP SINK refused");
    }

    @ParameterizedTest
    @CsvSource({
        "TOPIC CREATE, Create on topic",
        "TOPIC DELETE, Delete on topic",
        "TOPIC READ, Read on topic",
        "TOPIC WRITE, Write on topic",
        "GROUP READ, Read on group",
        "TRANSACTIONAL_ID WRITE, Write on transactional id"
    })
    void eachOfTheLeastRightsIsNamedAtStartIfItIsMissing(String missing, String named) throws Exception {
        String name = "lacks" + LEAST_RIGHTS.indexOf(missing);
        List<String> others = new ArrayList<>(LEAST_RIGHTS);
        others.remove(missing);
        grant(name, name, others);

        assertThatThrownBy(() -> start(name, name).close()).hasStackTraceContaining(named + " \"" + name);
    }

    @Test
    void aReadAndAViewNameTheOpenTransactionThatTheyWaitFor() throws Exception {
        createTopic("in-held", Map.of());
        grant("shop", "till", List.of("TRANSACTIONAL_ID DESCRIBE"));
        host.riffle().execute("""
                CREATE TABLE held (n int) WITH (topic = 'in-held');
                CREATE MATERIALIZED VIEW sum_held AS SELECT sum(n) AS n FROM held;
                SELECT * FROM sum_held""");
        String named = "transaction \"till-7\", open since offset 0 of partition 0 of topic \"in-held\"";
        try (KafkaProducer<String, String> producer = broker.producer(Map.of("transactional.id", "till-7"))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("in-held", "{\"n\": 1}")).get();

            await().untilAsserted(() -> {
                Status.Run held = engine().statuses().of("sum_held").run();
                assertThat(held.lagMessages()).isEqualTo(1L);
                assertThat(held.state()).isEqualTo("waiting");
                assertThat(held.waitingFor()).contains(named);
            });
            for (String relation : List.of("sum_held", "held")) {
                assertThatThrownBy(() -> host.numbers("SET statement_timeout = 200; SELECT n FROM " + relation))
                        .hasMessageContaining(named);
            }
            producer.commitTransaction();
        }

        assertThat(host.numbers("SELECT n FROM sum_held")).containsExactly(1L);
        assertThat(engine().statuses().of("sum_held").run().state()).isEqualTo("running");
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(admin.listConsumerGroupOffsets("shop-lag-sum_held")
                                .partitionsToOffsetAndMetadata()
                                .get())
                        .hasSize(1));
    }

    @Test
    void rifflesOwnTopicsTakeMessagesFromAClockThatIsHoursAheadAndASinkSaysWhyItsTopicDoesNot() throws Exception {
        Cluster cluster = host.context().getBean(Cluster.class);
        Labels ahead = new Labels(
                List.of(), System.currentTimeMillis() + Duration.ofHours(2).toMillis());
        cluster.createTopic("shop-early", 1, Map.of());
        Cluster.await(cluster.send(new Outgoing(new Partition("shop-early", 0), null, new byte[1], ahead)));
        assertThat(cluster.endOffsets("shop-early", 1)).containsExactly(1L);

        createTopic("out-due", Map.of());
        host.riffle().execute("""
                CREATE MATERIALIZED VIEW due AS SELECT timestamptz '2200-01-01' AS at;
                CREATE SINK early FROM due WITH (topic = 'out-due', timestamp = 'at')""");
        await().untilAsserted(() ->
                assertThat(engine().sinks().status("early").failure()).contains("message.timestamp.after.max.ms"));
        host.riffle().execute("DROP SINK early");
    }

    @Test
    void aDiffSinkIsRefusedATopicThatIsCompactedAsWellAsDeleted() throws Exception {
        createTopic("out-both", Map.of("cleanup.policy", "compact,delete"));
        grant("shop", "out-both", List.of("TOPIC DESCRIBE_CONFIGS"));

        assertThatThrownBy(() -> host.riffle()
                        .execute("CREATE MATERIALIZED VIEW one AS SELECT 1 AS n;"
                                + " CREATE SINK both_ways FROM one WITH (topic = 'out-both', envelope = 'diff')"))
                .hasMessageContaining("topic \"out-both\" is compacted");
    }
}
