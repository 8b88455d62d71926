package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import io.riffle.topology.operator.Dataflow;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TemporalFiltersTest {
    private static final Instant NOON = Instant.parse("2024-01-01T12:00:00Z");
    private static final int BUCKETS = 3;
    private static final String LAST_HOUR =
            "SELECT k, count(*) FROM events WHERE at > now() - interval '1 hour' AND at <= now() GROUP BY k";

    private final Random random = new Random(1);
    private final TestEngine engine = new TestEngine(new Sizes(4, 256, 8), 0, Optional.empty());

    private void start(String query) {
        engine.setClock(NOON);
        engine.createTopic("events", BUCKETS);
        engine.execute(
                "CREATE TABLE events (k int, at timestamptz) WITH (topic = 'events'); CREATE MATERIALIZED VIEW v AS "
                        + query);
    }

    private void produce(int key, Instant at) {
        engine.produce(
                "events",
                random.nextInt(BUCKETS),
                null,
                "{\"k\": %s, \"at\": \"%s\"}".formatted(key, at).getBytes(UTF_8));
    }

    private static Instant minutes(long sinceNoon) {
        return NOON.plusSeconds(60 * sinceNoon);
    }

    private List<String> rowsAt(Instant now) {
        engine.setClock(now);
        engine.timeline().runFor(20_000);
        return Answer.of(engine.execute("SELECT * FROM v ORDER BY k")).rows().stream()
                .map(row -> String.join(":", row))
                .toList();
    }

    private long storedRows() {
        return engine.state("v").buckets().orElseThrow().stream()
                .flatMap(bucket -> bucket.usage().stream())
                .mapToLong(Dataflow.Usage::records)
                .sum();
    }

    @Test
    void rowsEnterAndExpireWithNoInputAndAcrossRestarts() {
        start(LAST_HOUR);
        produce(1, minutes(-61));
        produce(1, minutes(-30));
        produce(2, minutes(-10));
        produce(2, minutes(20));
        assertThat(rowsAt(NOON)).containsExactly("1:1", "2:1");

        engine.restartTasks();
        assertThat(rowsAt(minutes(20).minusMillis(1))).containsExactly("1:1", "2:1");
        assertThat(rowsAt(minutes(20))).containsExactly("1:1", "2:2");
        assertThat(rowsAt(minutes(30).minusMillis(1))).containsExactly("1:1", "2:2");
        assertThat(rowsAt(minutes(30))).containsExactly("2:2");

        engine.setClock(minutes(55));
        engine.restartTasks();
        assertThat(rowsAt(minutes(55))).containsExactly("2:1");
        assertThat(rowsAt(minutes(600))).isEmpty();
        assertThat(storedRows()).isZero();
    }

    @Test
    void thereIsNoEpochUntilARowIsDue() {
        start(LAST_HOUR);
        produce(1, NOON);
        rowsAt(NOON);
        long epoch = engine.state("v").epoch();

        rowsAt(minutes(59));
        assertThat(engine.state("v").epoch()).isEqualTo(epoch);
        rowsAt(minutes(60));
        rowsAt(minutes(999));
        assertThat(engine.state("v").epoch()).isEqualTo(epoch + 1);
    }

    @Test
    void theTimeDoesNotGoBackWithAClockThatIsBehind() {
        start(LAST_HOUR);
        produce(1, minutes(-55));
        assertThat(rowsAt(minutes(10))).isEmpty();

        engine.setClock(NOON);
        engine.restartTasks();
        produce(1, minutes(-55));
        produce(2, minutes(10));
        produce(3, minutes(11));

        assertThat(rowsAt(NOON)).containsExactly("2:1");
        assertThat(rowsAt(minutes(11))).containsExactly("2:1", "3:1");
    }

    @Test
    void aMassExpiryGoesInSlicesAndShowsAtOnce() {
        start(LAST_HOUR);
        IntStream.range(0, 600).forEach(row -> produce(1, NOON.minusSeconds(row)));
        assertThat(rowsAt(NOON)).containsExactly("1:600");
        long epoch = engine.state("v").epoch();

        engine.setClock(minutes(55));
        assertThat(engine.commitsOf("v")).isGreaterThan(300 / 8);
        assertThat(rowsAt(minutes(55))).containsExactly("1:300");
        assertThat(engine.state("v").epoch()).isEqualTo(epoch + 1);
    }

    @Test
    void expiredRowsLeaveAJoinAndAWindow() {
        start("""
                WITH recent AS (SELECT k, lag(at) OVER (PARTITION BY k ORDER BY at) AS before FROM events WHERE at > now() - interval '1 hour')
                SELECT e.k, count(*) FROM events e JOIN recent r USING (k) WHERE now() - e.at < '10 minutes' AND before IS NULL GROUP BY e.k""");
        IntStream.range(0, 40).forEach(row -> produce(row % 2, minutes(-row)));

        assertThat(rowsAt(NOON)).containsExactly("0:5", "1:5");
        assertThat(rowsAt(minutes(60))).isEmpty();
        assertThat(storedRows()).isZero();
    }

    @Test
    void aStatementThatRunsOnceMayUseTheTimeAnywhere() {

        Instant before = Instant.now().truncatedTo(ChronoUnit.MICROS);

        engine.execute("CREATE TABLE log (at timestamptz); INSERT INTO log VALUES (now())");

        assertThat(Answer.of(engine.execute("SELECT at BETWEEN '" + before + "' AND now() FROM log"))
                        .rows())
                .containsExactly(List.of("t"));
    }
}
