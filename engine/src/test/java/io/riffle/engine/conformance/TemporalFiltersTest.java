package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.engine.InputErrors;
import io.riffle.engine.Result;
import io.riffle.engine.Sandbox;
import io.riffle.state.Sizes;
import io.riffle.topology.local.LocalView;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.read.Lease;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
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
    private LocalView view;

    private void start(String query) {
        Sandbox schema = new Sandbox(Sizes.DEFAULT, 0, Optional.empty());
        schema.createTopic("events", BUCKETS);
        schema.execute(
                "CREATE TABLE events (k int, at timestamptz) WITH (topic = 'events'); CREATE MATERIALIZED VIEW v AS "
                        + query);
        view = new LocalView(schema.find("v").orElseThrow().plan(), new Sizes(4, 256, 8), Long.MAX_VALUE);
        view.setClock(NOON);
    }

    private void produce(int key, Instant at) {
        view.produce(
                "events",
                random.nextInt(BUCKETS),
                null,
                "{\"k\": %s, \"at\": \"%s\"}".formatted(key, at).getBytes(UTF_8));
    }

    private static Instant minutes(long sinceNoon) {
        return NOON.plusSeconds(60 * sinceNoon);
    }

    private void restartAll() {
        IntStream.range(0, BUCKETS).forEach(view::restart);
    }

    private List<String> rowsAt(Instant now) {
        view.setClock(now);
        while (view.step(random::nextInt)) {
            view.restart(random.nextInt(BUCKETS));
        }
        List<Batch> batches = new ArrayList<>();
        try (Lease lease = view.state().lease(Instant.now())) {
            lease.scan(Lease.Part.ROWS, Batch.EMPTY, batches::add);
        }
        List<Field> fields = List.of(new Field("k", Type.INTEGER), new Field("count", Type.BIGINT));
        return Answer.of(new Result("SELECT", fields, batches, 0, InputErrors.NONE)).rows().stream()
                .map(row -> String.join(":", row))
                .toList();
    }

    private long storedRows() {
        return view.state().buckets().orElseThrow().stream()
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

        restartAll();
        assertThat(rowsAt(minutes(20).minusMillis(1))).containsExactly("1:1", "2:1");
        assertThat(rowsAt(minutes(20))).containsExactly("1:1", "2:2");
        assertThat(rowsAt(minutes(30).minusMillis(1))).containsExactly("1:1", "2:2");
        assertThat(rowsAt(minutes(30))).containsExactly("2:2");

        view.setClock(minutes(55));
        restartAll();
        assertThat(rowsAt(minutes(55))).containsExactly("2:1");
        assertThat(rowsAt(minutes(600))).isEmpty();
        assertThat(storedRows()).isZero();
    }

    @Test
    void thereIsNoEpochUntilARowIsDue() {
        start(LAST_HOUR);
        produce(1, NOON);
        rowsAt(NOON);
        long epoch = view.state().epoch();

        rowsAt(minutes(59));
        assertThat(view.state().epoch()).isEqualTo(epoch);
        rowsAt(minutes(60));
        rowsAt(minutes(999));
        assertThat(view.state().epoch()).isEqualTo(epoch + 1);
    }

    @Test
    void theTimeDoesNotGoBackWithAClockThatIsBehind() {
        start(LAST_HOUR);
        produce(1, minutes(-55));
        assertThat(rowsAt(minutes(10))).isEmpty();

        view.setClock(NOON);
        restartAll();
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
        long epoch = view.state().epoch();

        view.setClock(minutes(55));
        int steps = 0;
        for (; view.state().epoch() == epoch; steps++) {
            assertThat(view.step(random::nextInt)).isTrue();
            restartAll();
        }

        assertThat(steps).isGreaterThan(300 / 8);
        assertThat(rowsAt(minutes(55))).containsExactly("1:300");
        assertThat(view.state().epoch()).isEqualTo(epoch + 1);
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
        Sandbox sandbox = Examples.sandbox(1);
        Instant before = Instant.now().truncatedTo(ChronoUnit.MICROS);

        sandbox.execute("CREATE TABLE log (at timestamptz); INSERT INTO log VALUES (now())");

        assertThat(Answer.of(sandbox.execute("SELECT at BETWEEN '" + before + "' AND now() FROM log"))
                        .rows())
                .containsExactly(List.of("t"));
    }
}
