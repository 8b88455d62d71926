package io.riffle.starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.riffle.engine.Engine;
import io.riffle.engine.peer.PeerSecret;
import io.riffle.engine.sink.SinkStatus;
import io.riffle.kafka.Cluster;
import io.riffle.starter.api.RiffleFunction;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.apache.kafka.common.test.TestKitNodes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.util.FileSystemUtils;

/** Applications that embed the starter, on a real cluster of three brokers. Each test has a deployment of its own. */
@Timeout(120)
class DeploymentTest {
    private static final String TOTAL = """
            CREATE TABLE t (n int) WITH (partitions = 1);
            INSERT INTO t VALUES (1), (2);
            CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM t;
            SELECT * FROM total""";

    private static KafkaClusterTestKit kafka;
    private static Admin admin;

    @TempDir
    Path dataDir;

    @EnableAutoConfiguration
    static class Shop {}

    @EnableAutoConfiguration
    static class Game {}

    @EnableAutoConfiguration
    static class Doubling {
        @RiffleFunction
        public long twice(long n) {
            return 2 * n;
        }
    }

    @BeforeAll
    static void startKafka() throws Exception {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.OFF);
        kafka = new KafkaClusterTestKit.Builder(new TestKitNodes.Builder()
                        .setNumControllerNodes(1)
                        .setNumBrokerNodes(3)
                        .build())
                .setConfigProp("transaction.state.log.num.partitions", "1")
                .setConfigProp("offsets.topic.num.partitions", "1")
                .setConfigProp("group.initial.rebalance.delay.ms", "0")
                .build();
        kafka.format();
        kafka.startup();
        kafka.waitForReadyBrokers();

        admin = Admin.create(Map.of("bootstrap.servers", kafka.bootstrapServers()));
    }

    @AfterAll
    static void stopKafka() throws Exception {
        admin.close();
        kafka.close();
    }

    private Host start(Class<?> application, String... properties) {
        return Host.start(application, kafka.bootstrapServers(), dataDir, properties);
    }

    private static List<String> topics(String prefix) throws Exception {
        return admin.listTopics().names().get().stream()
                .filter(name -> name.startsWith(prefix))
                .toList();
    }

    private static void createTopic(String name) throws Exception {
        admin.createTopics(List.of(new NewTopic(name, 1, (short) 1))).all().get();
    }

    private static void deleteTopics(String prefix) throws Exception {
        admin.deleteTopics(topics(prefix)).all().get();
        await().until(() -> topics(prefix).isEmpty());
    }

    private static void setCleanupPolicy(String topic, String policy) throws Exception {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        AlterConfigOp change = new AlterConfigOp(new ConfigEntry("cleanup.policy", policy), AlterConfigOp.OpType.SET);
        admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get();
        await().until(() -> setting(topic, "cleanup.policy").equals(policy));
    }

    private static String setting(String topic, String name) throws Exception {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return admin.describeConfigs(List.of(resource))
                .all()
                .get()
                .get(resource)
                .get(name)
                .value();
    }

    private static KafkaProducer<String, String> producer(Map<String, Object> settings) {
        Map<String, Object> all = new HashMap<>(settings);
        all.put("bootstrap.servers", kafka.bootstrapServers());
        return new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
    }

    @Test
    void theHostsKafkaSettingsChangeNoAnswer() throws Exception {
        createTopic("paid");
        try (KafkaProducer<String, String> producer = producer(Map.of("transactional.id", "payer"))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("paid", "{\"n\": 100}")).get();
            producer.abortTransaction();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("paid", "{\"n\": 1}"));
            producer.commitTransaction();
        }
        try (Host host = start(Shop.class, "riffle.prefix=settings")) {
            host.riffle().execute("CREATE TABLE paid (n int) WITH (topic = 'paid')");
        }

        try (Host host = start(
                Shop.class,
                "riffle.prefix=settings",
                "spring.kafka.properties.auto.offset.reset=latest",
                "spring.kafka.properties.group.id=shop",
                "spring.kafka.properties.isolation.level=read_uncommitted",
                "spring.kafka.properties.acks=0",
                "spring.kafka.properties.enable.idempotence=false",
                "spring.kafka.properties.transactional.id=shop",
                "spring.kafka.streams.properties.main.consumer.isolation.level=read_uncommitted",
                "spring.kafka.streams.properties.topic.cleanup.policy=delete",
                "spring.kafka.streams.properties.processing.exception.handler=shop.SkipFailures")) {
            host.riffle().execute("CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM paid");

            assertThat(host.numbers("SELECT n FROM paid")).containsExactly(1L);
            assertThat(host.numbers("SELECT n FROM total")).containsExactly(1L);
        }
    }

    @Test
    void onlyWhatTheCatalogSaysWasDroppedIsDeleted() throws Exception {
        String dropped;
        try (Host host = start(Shop.class, "riffle.prefix=left")) {
            host.riffle().execute("CREATE TABLE t (n int) WITH (partitions = 1); SELECT * FROM t");
            dropped = topics("left-table-").get(0).replace("-table-", "-view-");
            host.riffle().execute("DROP TABLE t");
            await().until(() -> topics("left-table-").isEmpty());
        }
        String unknown = "left-view-0123456789abcdef";
        for (String view : List.of(unknown, dropped)) {
            createTopic(view + "-state-changelog");
            Files.createDirectories(dataDir.resolve("state").resolve(view));
        }

        try (Host host = start(Shop.class, "riffle.prefix=left")) {
            await().untilAsserted(() -> {
                assertThat(topics("left-view-")).containsExactly(unknown + "-state-changelog");
                assertThat(dataDir.resolve("state").resolve(dropped)).doesNotExist();
            });
        }
        assertThat(dataDir.resolve("state").resolve(unknown)).exists();
    }

    @Test
    void aCatalogThatCanLoseOrHasLostMessagesIsRefused() throws Exception {
        try (Host host = start(Shop.class, "riffle.prefix=cut")) {
            host.riffle().execute("CREATE VIEW one AS SELECT 1; CREATE VIEW two AS SELECT 2");
        }

        setCleanupPolicy("cut-catalog", "delete");
        assertThatThrownBy(() -> start(Shop.class, "riffle.prefix=cut").close())
                .hasStackTraceContaining("cut-catalog has cleanup.policy=delete");

        admin.deleteRecords(Map.of(new TopicPartition("cut-catalog", 0), RecordsToDelete.beforeOffset(3)))
                .all()
                .get();
        setCleanupPolicy("cut-catalog", "compact");
        assertThatThrownBy(() -> start(Shop.class, "riffle.prefix=cut").close())
                .hasStackTraceContaining("cut-catalog has lost its messages before offset 3");
    }

    @Test
    void aLostTopicOfATableOrOfASinksProgressIsNotTakenForANewOne() throws Exception {
        List<String> tableTopic;
        try (Host host = start(Shop.class, "riffle.prefix=lost")) {
            host.riffle()
                    .execute(
                            "CREATE TABLE gone (n int) WITH (partitions = 1); INSERT INTO gone VALUES (1); SELECT * FROM gone");
            tableTopic = topics("lost-table-");
            host.riffle().execute(TOTAL + "; CREATE SINK s FROM total WITH (topic = 'totals')");
            await().atMost(Duration.ofSeconds(30)).until(() -> sink(host).epoch() > 0);
        }
        deleteTopics(tableTopic.get(0));
        deleteTopics("lost-sink-");

        try (Host host = start(Shop.class, "riffle.prefix=lost")) {
            await().atMost(Duration.ofSeconds(30))
                    .untilAsserted(() -> assertThat(sink(host).failure()).contains("does not say how far"));
            assertThatThrownBy(() -> host.riffle().execute("INSERT INTO gone VALUES (2)"))
                    .hasMessageContaining(tableTopic.get(0) + "\" does not exist");
        }
        assertThat(topics(tableTopic.get(0))).isEmpty();
    }

    @Test
    void aViewWhoseFunctionIsMissingFailsByNameAndGoesOnOnceItIsBack() {
        try (Host host = start(Doubling.class, "riffle.prefix=beans")) {
            host.riffle().execute(TOTAL + "; CREATE MATERIALIZED VIEW doubled AS SELECT sum(twice(n)) AS n FROM t");
            assertThat(host.numbers("SELECT n FROM doubled")).containsExactly(6L);
        }
        try (Host host = start(Shop.class, "riffle.prefix=beans")) {
            host.riffle().execute("INSERT INTO t VALUES (4); DELETE FROM t WHERE n = 1");
            awaitFailure(host, "SELECT n FROM doubled", "has no function twice(bigint)");
            assertThat(host.numbers("SELECT n FROM total")).containsExactly(6L);
        }
        try (Host host = start(Doubling.class, "riffle.prefix=beans")) {
            assertThat(host.numbers("SELECT n FROM doubled")).containsExactly(12L);
        }
    }

    private static void awaitFailure(Host host, String query, String cause) {
        await().atMost(Duration.ofSeconds(45))
                .untilAsserted(
                        () -> assertThatThrownBy(() -> host.numbers(query)).hasMessageContaining(cause));
    }

    @ParameterizedTest
    @CsvSource({"state-changelog, false", "exchange, false", "state-changelog, true", "exchange, true"})
    void aPoolThatHasLostOneOfItsTopicsFailsUntilItStartsOver(String suffix, boolean isMadeAgain) throws Exception {
        String prefix = suffix + "-" + isMadeAgain;
        try (Host host = start(Shop.class, "riffle.prefix=" + prefix)) {
            host.riffle().execute(TOTAL);
            assertThatThrownBy(() -> host.riffle().execute("ALTER POOL main START OVER"))
                    .hasMessageContaining("has not lost any state");
        }
        String application = topics(prefix + "-pool-").stream()
                .map(topic -> topic.replaceFirst("-(exchange|state-changelog)$", ""))
                .findFirst()
                .orElseThrow();
        String lost = application + "-" + suffix;
        int tasks = admin.describeTopics(List.of(lost))
                .allTopicNames()
                .get()
                .get(lost)
                .partitions()
                .size();
        deleteTopics(lost);
        FileSystemUtils.deleteRecursively(dataDir.resolve("state").resolve(application));
        if (isMadeAgain) {
            admin.createTopics(List.of(new NewTopic(lost, tasks, (short) 3)))
                    .all()
                    .get();
        }

        try (Host host = start(Shop.class, "riffle.prefix=" + prefix)) {
            host.riffle().execute("INSERT INTO t VALUES (4)");
            awaitFailure(host, "SELECT n FROM total", lost + "\" has lost");
            host.riffle().execute("ALTER POOL main START OVER");
            await().atMost(Duration.ofSeconds(30))
                    .ignoreExceptions()
                    .untilAsserted(() ->
                            assertThat(host.numbers("SELECT n FROM total")).containsExactly(7L));
            assertThat(host.numbers("SELECT n FROM t ORDER BY n")).containsExactly(1L, 2L, 4L);
        }
    }

    @Test
    void ofStartsThatRaceOneSeedsATable() {
        String script = "CREATE TABLE t (n int) WITH (partitions = 1); INSERT INTO t VALUES (1)";
        try (Host host = start(Shop.class, "riffle.prefix=seeded")) {
            Runnable initialize = () -> host.context().getBean(Engine.class).initialize(script);
            CompletableFuture<Void> other = CompletableFuture.runAsync(initialize, work -> new Thread(work).start());
            initialize.run();
            other.join();

            assertThat(host.numbers("SELECT n FROM t")).containsExactly(1L);
        }
    }

    private static SinkStatus sink(Host host) {
        return host.context().getBean(Engine.class).sinks().status("s");
    }

    @Test
    void everyTopicThatRiffleMakesHasThreeCopies() throws Exception {
        try (Host host = start(Shop.class, "riffle.prefix=copies")) {
            host.riffle().execute(TOTAL + "; CREATE SINK s FROM total WITH (topic = 'copies-out')");
            await().atMost(Duration.ofSeconds(30)).until(() -> sink(host).epoch() > 0);
        }

        List<String> made = topics("copies-");
        assertThat(made.toString()).contains("catalog", "table-", "exchange", "changelog", "sink-", "-out");
        assertThat(admin.describeTopics(made).allTopicNames().get().values()).allSatisfy(topic -> {
            assertThat(topic.partitions().get(0).replicas()).as(topic.name()).hasSize(3);
            assertThat(setting(topic.name(), "min.insync.replicas"))
                    .as(topic.name())
                    .isEqualTo("2");
        });
    }

    @Test
    void anotherApplicationJoinsADeploymentOnlyOnPurpose() throws Exception {
        String definition = "CREATE TABLE t (n int) WITH (partitions = 1)";
        String elsewhere = "riffle.data-dir=" + dataDir.resolve("elsewhere");
        String init = "riffle.init="
                + Files.writeString(dataDir.resolve("init.sql"), definition).toUri();
        try (Host shop = start(Shop.class)) {
            shop.riffle().execute(definition + "; SELECT * FROM t");
        }

        assertThatThrownBy(() -> start(Game.class).close())
                .hasStackTraceContaining("belongs to " + Shop.class.getName());
        assertThatThrownBy(
                        () -> start(Shop.class, "spring.application.name=other").close())
                .hasStackTraceContaining("riffle.prefix");
        assertThat(relations(Game.class, "riffle.prefix=_riffle")).isEqualTo(1);

        // A catalog that names no owner goes to whoever has its local state, or the statements that made it.
        forgetOwner();
        assertThatThrownBy(() -> start(Game.class, elsewhere).close())
                .hasStackTraceContaining("does not say whose it is");
        assertThat(relations(Shop.class)).isEqualTo(1);
        forgetOwner();
        assertThat(relations(Shop.class, elsewhere, init)).isEqualTo(1);
        assertThatThrownBy(() -> start(Game.class, elsewhere, init).close()).hasStackTraceContaining("belongs to");
    }

    private long relations(Class<?> application, String... properties) {
        try (Host host = start(application, properties)) {
            return host.riffle().execute("SHOW TABLES");
        }
    }

    private static void forgetOwner() throws Exception {
        try (KafkaProducer<String, String> producer = producer(Map.of())) {
            producer.send(new ProducerRecord<>("_riffle-catalog", "owner", null))
                    .get();
        }
    }

    @Test
    void theRoutesOfPeersNeedTheSecretAndAreNotChangedByTheHostsJackson() throws Exception {
        try (Host host = start(
                Shop.class,
                "riffle.prefix=peers",
                "riffle.routes=true",
                "spring.jackson.default-property-inclusion=non_empty",
                "spring.jackson.property-naming-strategy=UPPER_CAMEL_CASE",
                "spring.main.web-application-type=servlet",
                "server.address=127.0.0.1",
                "server.port=0")) {
            assertThat(Stream.of("", "Bearer", "Bearer null", "Bearer " + "0".repeat(64)))
                    .allSatisfy(header ->
                            assertThat(sync(host, header).statusCode()).isEqualTo(403));

            PeerSecret ofAnotherInstance = PeerSecret.shared(host.context().getBean(Cluster.class), "peers");
            assertThat(sync(host, "Bearer " + ofAnotherInstance.token()).body())
                    .isEqualTo("{\"known\":false,\"reports\":{}}");
            assertThat(sync(host, "").body()).contains("\"detail\":", "\"code\":\"42501\"");
            assertThatThrownBy(
                            () -> host.riffle().execute("CREATE TABLE s (b bytea) WITH (topic = 'peers-peer-secret')"))
                    .hasMessageContaining("internal");
        }
    }

    private static HttpResponse<String> sync(Host host, String authorization) throws Exception {
        String port = host.context().getEnvironment().getProperty("local.server.port");
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + port + "/internal/v1/sync"))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString("{\"from\": \"nobody\", \"stamps\": {}}"));
        if (!authorization.isEmpty()) {
            request.header("Authorization", authorization);
        }
        return HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString());
    }
}
