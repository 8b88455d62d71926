package io.riffle.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.server.EmbeddedBroker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** A server that needs tokens, on a broker that needs TLS and a password. */
@Timeout(120)
class AccessIT {
    private static final String ADMIN = "admin-token-of-this-test";
    private static final String READER = "read-token-of-this-test";
    private static final String PART = "part-token-of-this-test";
    private static final String PAGE = "https://shop.example";
    private static final String KAFKA_PASSWORD = "kafka-password-of-this-test";
    private static final String LOGIN =
            "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"riffle\" password=\""
                    + KAFKA_PASSWORD + "\"";

    private static EmbeddedBroker broker;
    private static RiffleProcess server;
    private static KeyPair issuer;
    private static Client admin;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        String keys = directory.resolve("keys.p12").toString();
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        assertThat(new ProcessBuilder(
                                keytool,
                                "-genkeypair",
                                "-keyalg",
                                "EC",
                                "-dname",
                                "CN=broker",
                                "-ext",
                                "san=ip:127.0.0.1",
                                "-keystore",
                                keys,
                                "-storepass",
                                KAFKA_PASSWORD)
                        .start()
                        .waitFor())
                .isZero();
        broker = new EmbeddedBroker(
                directory.resolve("kafka"),
                0,
                Map.of(
                        "listener.security.protocol.map",
                        "PLAINTEXT:SASL_SSL,CONTROLLER:PLAINTEXT",
                        "inter.broker.listener.name",
                        "PLAINTEXT",
                        "sasl.enabled.mechanisms",
                        "PLAIN",
                        "sasl.mechanism.inter.broker.protocol",
                        "PLAIN",
                        "listener.name.plaintext.plain.sasl.jaas.config",
                        LOGIN + " user_riffle=\"" + KAFKA_PASSWORD + "\";",
                        "ssl.keystore.location",
                        keys,
                        "ssl.keystore.password",
                        KAFKA_PASSWORD,
                        "ssl.truststore.location",
                        keys,
                        "ssl.truststore.password",
                        KAFKA_PASSWORD));
        issuer = KeyPairGenerator.getInstance("RSA").generateKeyPair();
        Path publicKey = Files.writeString(
                directory.resolve("issuer.pem"),
                "-----BEGIN PUBLIC KEY-----\n"
                        + Base64.getEncoder().encodeToString(issuer.getPublic().getEncoded())
                        + "\n-----END PUBLIC KEY-----\n");
        server = new RiffleProcess(
                directory.resolve("server"),
                RiffleProcess.QUICK_START,
                "serve",
                "--bootstrap-servers=" + broker.bootstrapServers(),
                "--spring.kafka.security.protocol=SASL_SSL",
                "--spring.kafka.ssl.trust-store-location=file:" + keys,
                "--spring.kafka.ssl.trust-store-password=" + KAFKA_PASSWORD,
                "--spring.kafka.properties.sasl.mechanism=PLAIN",
                "--spring.kafka.properties.sasl.jaas.config=" + LOGIN + ";",
                "--spring.security.oauth2.resourceserver.jwt.public-key-location=file:" + publicKey,
                "--riffle.auth.read-tokens=" + READER,
                "--riffle.buckets=3",
                "--riffle.auth.parts[0].token=" + PART,
                "--riffle.auth.parts[0].views=v",
                "--riffle.auth.parts[0].column=odd",
                "--riffle.auth.parts[0].value=0",
                "--riffle.auth.parts[1].scope=mine",
                "--riffle.auth.parts[1].views=v",
                "--riffle.auth.parts[1].column=odd",
                "--riffle.auth.parts[1].claim=parity",
                "--riffle.auth.allowed-origins=" + PAGE,
                "--riffle.pgwire.max-connections=5",
                "--riffle.pgwire.ssl-bundle=pg",
                "--spring.ssl.bundle.jks.pg.keystore.location=file:" + keys,
                "--spring.ssl.bundle.jks.pg.keystore.password=" + KAFKA_PASSWORD,
                "--riffle.query-timeout=3s",
                "--logging.level.root=info",
                "--logging.level.org.apache.kafka=info");
        server.environment().put("RIFFLE_AUTH_ADMINTOKENS", ADMIN);
        server.start();
        admin = bearer(ADMIN);
        admin.sql("""
                CREATE TABLE t (n int) WITH (partitions = 1);
                INSERT INTO t VALUES (1), (2);
                CREATE MATERIALIZED VIEW v AS SELECT n % 2 AS odd, sum(n) FROM t GROUP BY 1;
                CREATE SINK s FROM v WITH (topic = 'out')""");
        admin.awaitSink("s", "v");
    }

    @AfterAll
    static void stop() throws Exception {
        try {
            assertThat(server.stop()).isTrue();
            assertThat(server.log()).doesNotContain(ADMIN, READER, PART, KAFKA_PASSWORD);
        } finally {
            broker.close();
        }
    }

    private static Client bearer(String token) {
        return new Client(server.url(), Map.of("Authorization", "Bearer " + token));
    }

    private static Client jwt(String scope, KeyPair signer, long secondsLeft) throws Exception {
        return bearer(token(scope, signer, secondsLeft));
    }

    private static String token(String scope, KeyPair signer, long secondsLeft) throws Exception {
        SignedJWT token = new SignedJWT(
                new JWSHeader(JWSAlgorithm.RS256),
                new JWTClaimsSet.Builder()
                        .subject("someone")
                        .claim("scope", scope)
                        .claim("parity", 1)
                        .expirationTime(Date.from(Instant.now().plusSeconds(secondsLeft)))
                        .build());
        token.sign(new RSASSASigner(signer.getPrivate()));
        return token.serialize();
    }

    /** The statuses of a read, a query, a change, a change to the registry, and a call between instances. */
    private static List<Integer> statuses(Client client) {
        return Stream.of(
                        client.tryGet("/v1/views/v/rows"),
                        client.trySql("SELECT * FROM v"),
                        client.trySql("SELECT 1; DELETE FROM t WHERE n = 0"),
                        client.post(
                                "/registry/subjects/x/versions", "application/json", "{\"schema\": \"\\\"int\\\"\"}"),
                        client.post("/internal/v1/sync", "application/json", "{\"from\": \"nobody\", \"stamps\": {}}"))
                .map(Client.Answer::status)
                .toList();
    }

    @Test
    void eachRoleMayDoOnlyItsOwn() throws Exception {
        String basic = "Basic " + Base64.getEncoder().encodeToString(("anyone:" + READER).getBytes(UTF_8));

        assertThat(statuses(admin)).containsExactly(200, 200, 200, 200, 200);
        assertThat(statuses(jwt("openid riffle.admin", issuer, 600))).containsExactly(200, 200, 200, 200, 403);
        assertThat(List.of(
                        bearer(READER),
                        jwt("riffle.read", issuer, 600),
                        new Client(server.url(), Map.of("Authorization", basic))))
                .allSatisfy(reader -> assertThat(statuses(reader)).containsExactly(200, 200, 403, 403, 403));
        assertThat(statuses(jwt("openid", issuer, 600))).containsOnly(403);
        assertThat(List.of(
                        server.client(),
                        bearer(ADMIN + "x"),
                        jwt("riffle.admin", issuer, -600),
                        jwt("riffle.admin", KeyPairGenerator.getInstance("RSA").generateKeyPair(), 600)))
                .allSatisfy(stranger -> assertThat(statuses(stranger)).containsOnly(401));
        assertThat(server.client()
                        .tryGet("/actuator/prometheus")
                        .body()
                        .get("code")
                        .asString())
                .isEqualTo("28000");
        assertThat(server.client()
                        .get("/actuator/health/liveness")
                        .get("status")
                        .asString())
                .isEqualTo("UP");
    }

    private static Connection connect(String password, String sslMode) throws SQLException {
        return DriverManager.getConnection(server.jdbcUrl() + "&sslmode=" + sslMode + "&password=" + password);
    }

    /** The sum of the view's rows and whether a change is taken, or the SQLSTATE of what is not. */
    private static String overTheWire(String password, String sslMode) {
        String found = "";
        try (Connection connection = connect(password, sslMode)) {
            ResultSet result = connection.createStatement().executeQuery("SELECT sum(sum) FROM v");
            found = result.next() ? result.getString(1) + " " : "";
            return found + connection.createStatement().executeUpdate("DELETE FROM t WHERE n = 0");
        } catch (SQLException e) {
            return found + e.getSQLState();
        }
    }

    @Test
    void postgresClientsHaveTheSameRoles() throws Exception {
        for (String sslMode : List.of("disable", "require")) {
            assertThat(Stream.of(
                                    ADMIN,
                                    READER,
                                    PART,
                                    token("mine", issuer, 600),
                                    token("openid", issuer, 600),
                                    token("riffle.admin", issuer, -600),
                                    "x")
                            .map(password -> overTheWire(password, sslMode)))
                    .containsExactly("3 0", "3 42501", "2 42501", "1 42501", "28P01", "28P01", "28P01");
        }
        List<Connection> open = new ArrayList<>();
        assertThatThrownBy(() -> {
                    while (open.size() < 6) {
                        open.add(connect(READER, "disable"));
                    }
                })
                .hasMessageContaining("too many clients");
        for (Connection connection : open) {
            connection.close();
        }
    }

    @Test
    void aTokenForAPartIsShownNoMoreAndLastsNoLonger() throws Exception {
        Client mine = jwt("mine riffle.read", issuer, 600);
        assertThat(mine.get("/v1/views/v/rows").get("rows")).hasToString("[{\"odd\":1,\"sum\":1}]");
        assertThat(mine.get("/v1/views/v/rows?odd=0").get("rows")).isEmpty();
        assertThat(mine.get("/v1/views").toString()).contains("\"name\":\"v\"").doesNotContain("sql", "row_count");
        assertThat(mine.trySql("SELECT * FROM t").body().get("code").asString()).isEqualTo("42P01");
        assertThat(Stream.of(
                                "/v1/tables",
                                "/v1/sinks",
                                "/v1/views/v/errors",
                                "/v1/status",
                                "/v1/status/v",
                                "/v1/topics/t/messages",
                                "/actuator/prometheus",
                                "/registry/subjects")
                        .map(mine::tryGet))
                .allMatch(answer -> answer.status() == 403);
        String others = admin.get("/v1/views/v/rows?_limit=1").get("next").asString();
        assertThat(mine.tryGet("/v1/views/v/rows?_cursor=" + others).status()).isEqualTo(400);

        assertThat(server.client()
                        .tryGet("/v1/views/v/changes?_token=" + READER)
                        .status())
                .isEqualTo(401);
        assertThat(server.client()
                        .subscribe("v", "_token=" + token("mine", issuer, 3))
                        .map(JsonNode::toString)
                        .toList())
                .satisfiesExactly(
                        content -> assertThat(content).contains("[{\"diff\":1,\"row\":{\"odd\":1,\"sum\":1}}]"),
                        end -> assertThat(end).contains("the token has expired"));
    }

    @Test
    void aPageOfAListedOriginMayOnlyRead() {
        Client page = new Client(server.url(), Map.of("Origin", PAGE, "Authorization", "Bearer " + ADMIN));

        assertThat(page.tryGet("/v1/views/v/rows").headers().firstValue("Access-Control-Allow-Origin"))
                .hasValue(PAGE);
        assertThat(statuses(page)).containsExactly(200, 200, 403, 403, 403);
        assertThat(statuses(new Client(
                        server.url(), Map.of("Origin", PAGE + ".other", "Authorization", "Bearer " + ADMIN))))
                .containsOnly(403);
    }

    @Test
    void viewsAndSinksHaveMetrics() {
        await().untilAsserted(
                        () -> assertThat(admin.text("/actuator/prometheus").lines())
                                .contains(
                                        "riffle_view_state{state=\"running\",view=\"v\"} 1.0",
                                        "riffle_view_lag_messages{view=\"v\"} 0.0",
                                        "riffle_view_rows{view=\"v\"} 2.0",
                                        "riffle_view_rows_out_total{view=\"v\"} 2.0",
                                        "riffle_view_local_buckets{view=\"v\"} 3.0",
                                        "riffle_sink_rows_out_total{sink=\"s\"} 2.0",
                                        "riffle_sink_failing{sink=\"s\"} 0.0"));
    }

    @Test
    void whatIsBeyondALimitIsRefusedByName() {
        String series = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))";
        String endless = IntStream.range(0, 10)
                .mapToObj(table -> series + " t" + table + " (n)")
                .collect(Collectors.joining(", "));

        assertThat(admin.trySql("SELECT max(t0.n + t1.n + t2.n + t3.n + t4.n + t5.n + t6.n + t7.n + t8.n + t9.n) FROM "
                                + endless)
                        .body()
                        .toString())
                .containsAnyOf("more than 3 seconds", "MB of memory");
        assertThat(admin.rows("SELECT " + "(1 + ".repeat(100) + "0" + ")".repeat(100)))
                .isEqualTo("[[100]]");
        assertThat(admin.trySql("SELECT " + "(1 + ".repeat(100_000) + "0" + ")".repeat(100_000))
                        .body()
                        .toString())
                .contains("nested too deeply");
        assertThat(admin.trySql("CREATE VIEW long AS SELECT '" + "x".repeat(1 << 20) + "'")
                        .body()
                        .toString())
                .contains("a definition may have at most");
        assertThat(admin.rows("SELECT length($1)", "x".repeat(60 << 20))).isEqualTo("[[" + (60 << 20) + "]]");
        assertThat(admin.trySql("SELECT $1", "x".repeat(64 << 20)).status()).isEqualTo(413);
    }
}
