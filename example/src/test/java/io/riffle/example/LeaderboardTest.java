package io.riffle.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.starter.api.Riffle;
import io.riffle.starter.api.RiffleException;
import io.riffle.starter.api.Subscription;
import io.riffle.starter.api.Update;
import java.math.BigDecimal;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.time.LocalDate;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.test.context.EmbeddedKafka;
import org.springframework.test.annotation.DirtiesContext;

/** The whole service, on a real broker. */
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {
            "riffle.data-dir=target/riffle-data/${random.uuid}",
            "server.address=127.0.0.1",
            "logging.level.root=error"
        })
@EmbeddedKafka(
        topics = "scores",
        brokerProperties = {
            "transaction.state.log.replication.factor=1",
            "transaction.state.log.min.isr=1",
            "transaction.state.log.num.partitions=1"
        })
@DirtiesContext
@Timeout(120)
class LeaderboardTest {
    @Autowired
    Riffle riffle;

    @Autowired
    KafkaTemplate<String, String> kafka;

    @LocalServerPort
    int port;

    private HttpResponse<String> call(String path, String body) throws Exception {
        return call(path, "application/json", body);
    }

    private HttpResponse<String> call(String path, String type, String body) throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
        if (!body.isEmpty()) {
            request.header("Content-Type", type).POST(HttpRequest.BodyPublishers.ofString(body));
        }
        return HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    @Test
    void aScoreReachesTheRouteAndASubscriber() throws Exception {
        BlockingQueue<Update<Leaderboard.Leader>> updates = new LinkedBlockingQueue<>();
        try (Subscription live = riffle.subscribe(Leaderboard.Leader.class, "leaders", updates::add)) {
            assertThat(updates.take().snapshot()).isTrue();

            kafka.send("scores", "{\"game\": \"chess\", \"player\": \"ann\", \"points\": 3}")
                    .get();

            assertThat(call("/games/chess/leaders", "").body()).isEqualTo("[{\"player\":\"ann\",\"totalPoints\":3}]");
            assertThat(updates.take().changes())
                    .containsExactly(new Update.Change<>(1, new Leaderboard.Leader("ann", 3)));
            assertThat(live.ended().toCompletableFuture()).isNotDone();
        }
    }

    @Test
    void parametersAndRowsAreJavaValues() {
        record Row(UUID id, Instant at, BigDecimal price, LocalDate day) {}
        Row row = new Row(
                UUID.randomUUID(),
                Instant.parse("2024-02-29T12:00:00.000042Z"),
                new BigDecimal("1.50"),
                LocalDate.of(2024, 2, 29));

        assertThat(riffle.query(
                        Row.class,
                        "SELECT $1::uuid AS id, $2::timestamptz AS at, $3 AS price, $4::date AS day",
                        row.id(),
                        row.at(),
                        row.price(),
                        row.day()))
                .containsExactly(row);
        assertThatThrownBy(() -> riffle.execute("SELECT 1 / 0"))
                .isInstanceOfSatisfying(
                        RiffleException.class,
                        error -> assertThat(error.sqlState()).isEqualTo("22012"));
    }

    @Test
    void noRouteRunsSqlUnlessTheServiceSaysSo() throws Exception {
        assertThat(call("/v1/sql", "{\"sql\": \"SELECT 1\"}").statusCode()).isEqualTo(404);
        assertThat(call("/internal/v1/change", "application/octet-stream", "{\"sql\": \"SELECT 1\"}")
                        .statusCode())
                .isEqualTo(403);
    }
}
