package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.testing.Rows;
import io.riffle.engine.live.Event;
import io.riffle.engine.live.Subscription;
import io.riffle.sql.schema.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SubscriptionsTest {
    private final TestEngine engine = new TestEngine(TestEngine.TINY, 1, Optional.empty());

    @BeforeEach
    void createView() {
        engine.execute("""
                CREATE TABLE t (id int PRIMARY KEY, kind numeric, note text);
                INSERT INTO t VALUES (1, 1.0, 'a'), (2, 2, 'b');
                CREATE MATERIALIZED VIEW v AS SELECT * FROM t;
                SELECT * FROM v""");
    }

    private Subscription subscribe(String query) {
        Session session = engine.engine().openSession(Caller.OWNER);
        return session.subscribe(
                session.prepare("COPY (SUBSCRIBE " + query + ") TO STDOUT", List.of())
                        .get(0),
                List.of());
    }

    private Subscription resume(long epoch) {
        return engine.engine().subscribe("v", Caller.OWNER, HostFunctions.NONE, Excerpt::of, OptionalLong.of(epoch));
    }

    private static Map<List<String>, Long> sum(Subscription subscription, List<Event> events) {
        return Rows.counts(
                events.stream().map(Event::changes).toList(),
                subscription.fields().stream().map(field -> field.type().kind()).toList());
    }

    @Test
    void eachSubscriberEndsWithTheRowsOfItsQuery() {
        List<String> queries = List.of(
                "SELECT * FROM v",
                "SELECT note FROM v WHERE id = 1",
                "SELECT * FROM v WHERE kind = 1.00 AND note IN ('a', 'c')",
                "SELECT id, upper(note) FROM v WHERE id BETWEEN 2 AND 4",
                "SELECT kind IS NULL FROM v WHERE note IS NULL",
                "SELECT id FROM v WHERE id = 1 OR kind > 1");
        List<Subscription> all = queries.stream().map(this::subscribe).toList();
        List<List<Event>> events =
                all.stream().<List<Event>>map(each -> new ArrayList<>()).toList();
        Random random = new Random(1);
        for (int round = 0; round < 40; round++) {
            engine.execute(
                    "INSERT INTO t VALUES (%s, %s, %s) ON CONFLICT (id) DO UPDATE SET kind = excluded.kind, note = excluded.note"
                            .formatted(
                                    random.nextInt(6),
                                    List.of("1", "1.0", "2", "NULL").get(random.nextInt(4)),
                                    List.of("'a'", "'c'", "NULL").get(random.nextInt(3))));
            if (round == 20) {
                engine.execute("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT * FROM t WHERE id <> 3");
            }
            int reader = random.nextInt(all.size());
            events.get(reader).addAll(engine.drain(all.get(reader)));
        }
        for (int place = 0; place < all.size(); place++) {
            events.get(place).addAll(engine.drain(all.get(place)));
            Result expected = engine.execute(queries.get(place));
            assertThat(sum(all.get(place), events.get(place)))
                    .as(queries.get(place))
                    .isEqualTo(Rows.counts(
                            expected.rows(),
                            expected.columns().stream()
                                    .map(field -> field.type().kind())
                                    .toList()));
            assertThat(events.get(place)).extracting(Event::epoch).isSorted();
        }
    }

    @Test
    void aSubscriberHearsOnlyOfWhatChangesItsRows() {
        Subscription one = subscribe("SELECT note FROM v WHERE id = 1");
        Subscription failing = subscribe("SELECT 1 / (kind - 5) FROM v");
        assertThat(engine.drain(one)).singleElement().matches(Event::snapshot);
        engine.drain(failing);

        engine.execute("UPDATE t SET note = 'c' WHERE id = 2; UPDATE t SET kind = 5; SELECT * FROM v");

        assertThat(engine.drain(one)).isEmpty();
        assertThat(one.position()).hasValue(engine.state("v").epoch());
        assertThatThrownBy(() -> engine.drain(failing)).hasMessageContaining("division by zero");
        engine.execute("DROP VIEW v");
        assertThatThrownBy(() -> engine.drain(one)).hasMessageContaining("dropped");
    }

    @Test
    void oneThatComesBackGetsOnlyWhatItMissedUnlessThatIsTooOld() {
        long epoch;
        try (Subscription first = engine.subscribe("v")) {
            epoch = engine.drain(first).get(0).epoch();
        }
        for (int id = 10; id < 40; id++) {
            engine.execute("INSERT INTO t (id) VALUES (" + id + "); SELECT * FROM v");
        }
        try (Subscription again = resume(epoch)) {
            assertThat(engine.drain(again)).hasSize(30).noneMatch(Event::snapshot);
        }
        engine.timeline().runFor(200_000);
        for (long from : List.of(epoch, epoch + 1_000_000)) {
            try (Subscription late = resume(from)) {
                engine.timeline().runFor(15_000);
                List<Event> events = engine.drain(late);
                assertThat(events).allMatch(Event::snapshot).first().matches(Event::restarts);
                assertThat(sum(late, events)).hasSize(32);
            }
        }
        engine.timeline().runFor(200_000);
        assertThat(engine.state("v").isRead()).isFalse();
    }

    @Test
    void oneThatDoesNotReadIsLeftBehindAndMissesNothing() {
        Subscription slow = engine.subscribe("v");
        List<Event> events = new ArrayList<>(engine.drain(slow));
        for (int round = 0; round < 8; round++) {
            engine.engine()
                    .execute(
                            "UPDATE t SET note = $1; SELECT count(*) FROM v",
                            List.of(Integer.toString(round).repeat(500_000)));
        }
        engine.execute("UPDATE t SET note = 'end'; SELECT * FROM v");
        assertThat(slow.position()).isEmpty();

        events.addAll(engine.drain(slow));

        assertThat(events).filteredOn(Event::complete).hasSize(10);
        assertThat(sum(slow, events).keySet())
                .containsExactlyInAnyOrder(List.of("1", "1.0", "end"), List.of("2", "2", "end"));
        assertThat(slow.position()).isPresent();
    }
}
