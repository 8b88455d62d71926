package io.riffle.starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.riffle.starter.api.Riffle;
import io.riffle.starter.api.RiffleException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;

/** An application whose Kafka is away when it starts, comes, and goes again. */
@Timeout(120)
class OutageTest {
    private static final Duration PATIENCE = Duration.ofSeconds(45);
    private static final List<String> LOG = new CopyOnWriteArrayList<>();

    @TempDir
    Path directory;

    @EnableAutoConfiguration
    static class Shop {
        /** Runs once Spring has set logging up, and before any of Riffle's beans is made. */
        @Bean
        static BeanFactoryPostProcessor keepLog() {
            AppenderBase<ILoggingEvent> lines = new AppenderBase<>() {
                @Override
                protected void append(ILoggingEvent event) {
                    String line = event.getThreadName() + " " + event.getFormattedMessage();
                    // The broker runs in this process too.
                    boolean isOfClient = event.getLoggerName().matches("org.apache.kafka.(clients|common|streams).*");
                    if ((isOfClient && line.contains("riffle-"))
                            || event.getLoggerName().startsWith("io.riffle")) {
                        LOG.addAll(line.lines().toList());
                    }
                }
            };
            lines.start();
            Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
            root.detachAndStopAllAppenders();
            root.addAppender(lines);
            return beans -> {};
        }
    }

    private static String get(Host host, String path) throws Exception {
        String port = host.context().getEnvironment().getProperty("local.server.port");
        HttpResponse<String> response = HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body();
    }

    private static void awaitHealth(Host host, String... expected) {
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThat(get(host, "/actuator/health/riffle")).contains(expected));
    }

    @Test
    void theApplicationStartsAndStaysQuietAndRiffleJoinsWhenItCan() throws Exception {
        Path init = Files.writeString(directory.resolve("init.sql"), """
                CREATE TABLE t (n int) WITH (partitions = 1);
                INSERT INTO t VALUES (1), (2);
                CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM t""");
        try (Broker broker = new Broker(directory.resolve("kafka"), Map.of());
                Host host = Host.start(
                        Shop.class,
                        broker.clientAddress(),
                        directory,
                        "riffle.init=" + init.toUri(),
                        "riffle.routes=true",
                        "logging.level.root=info",
                        "spring.main.web-application-type=servlet",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "management.endpoint.health.show-details=always")) {
            String away = "no broker at " + broker.clientAddress();
            Riffle riffle = host.riffle();
            awaitHealth(host, "DOWN", away);
            assertThat(get(host, "/v1/views")).startsWith("503").contains(away);
            assertThatThrownBy(() -> host.numbers("SELECT n FROM total"))
                    .isInstanceOf(RiffleException.class)
                    .hasMessageContaining(away);

            broker.start();
            awaitHealth(host, "UP");
            assertThat(host.numbers("SELECT n FROM total")).containsExactly(3L);

            broker.close();
            awaitHealth(host, "DOWN", away);
            assertThat(riffle.query(Long.class, "SELECT 1")).containsExactly(1L);
            assertThat(riffle.queryLatest(Long.class, "SELECT n FROM total WHERE n > $1", 0))
                    .containsExactly(3L);
            assertThatThrownBy(() -> host.numbers("SELECT n FROM total")).hasMessageContaining(away);

            broker.start();
            awaitHealth(host, "UP");
            riffle.execute("INSERT INTO t VALUES (4)");
            await().atMost(PATIENCE)
                    .ignoreExceptions()
                    .untilAsserted(() ->
                            assertThat(host.numbers("SELECT n FROM total")).containsExactly(7L));
            assertThat(LOG).anyMatch(line -> line.contains(away)).hasSizeLessThan(30);
        }
    }
}
