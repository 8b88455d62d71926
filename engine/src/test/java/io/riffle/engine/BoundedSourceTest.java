package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.plan.Plan;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Sizes;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BoundedSourceTest {
    private static final Instant NOW = Instant.parse("2024-06-01T12:00:00Z");
    private static final String TWO_DAYS = "SELECT count(*) FROM t WHERE at > now() - interval '2 days'";

    private static BoundedSource source(String query) {
        TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
        engine.createTopic("t", 2);
        engine.execute("CREATE TABLE t (kind text, at timestamptz, millis bigint, ends timestamptz) WITH (topic = 't');"
                + "CREATE MATERIALIZED VIEW v AS " + query);
        Plan plan = engine.find("v").orElseThrow().plan();
        assertThat(plan.rememberedSources()).isEmpty();
        return new BoundedSource(plan, plan.sources().get(0), Registry.NONE);
    }

    private static Messages.Plain message(String kind, int daysAgo) {
        Instant at = NOW.minus(Duration.ofDays(daysAgo));
        String json = "{\"kind\":\"%s\",\"at\":\"%s\",\"millis\":%s,\"ends\":\"%s\"}"
                .formatted(kind, at, at.toEpochMilli(), at.plus(Duration.ofDays(2)));
        return new Messages.Plain(100 - daysAgo, at.toEpochMilli(), null, json.getBytes(UTF_8));
    }

    private static Optional<Duration> days(int days) {
        return Optional.of(Duration.ofDays(days));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                TWO_DAYS,
                "SELECT kind, count(*) FROM t WHERE at BETWEEN now() - interval '2 days' AND now() GROUP BY kind",
                "SELECT * FROM t WHERE ends > now()",
                "SELECT * FROM t WHERE millis > extract(epoch FROM now()) * 1000 - 172800000",
                "SELECT window_start, count(*) FROM hop(t, at, interval '1 hour', interval '2 days')"
                        + " WHERE window_end > now() GROUP BY window_start",
                "SELECT kind FROM t WHERE at > now() - interval '1 hour' UNION ALL SELECT kind FROM t WHERE ends > now()"
            })
    void aBoundOfTwoDaysNeedsAnOlderFirstMessageOrALongerRetention(String query) {
        BoundedSource source = source(query);
        Map<Integer, List<Messages.Plain>> old = Map.of(0, List.of(message("a", 3), message("a", 0)));
        Map<Integer, List<Messages.Plain>> young = Map.of(0, List.of(message("a", 1)));

        assertThat(source.canDoWithoutLost(old, List.of(0), Optional.empty(), NOW))
                .isTrue();
        assertThat(source.canDoWithoutLost(young, List.of(0), days(3), NOW)).isTrue();
        assertThat(source.canDoWithoutLost(young, List.of(0), days(1), NOW)).isFalse();
        assertThat(source.canDoWithoutLost(young, List.of(0), Optional.empty(), NOW))
                .isFalse();
    }

    @Test
    void aMessageThatNeverReachesTheBoundShowsNothing() {
        BoundedSource source = source("SELECT * FROM (SELECT * FROM t WHERE kind = 'a') a WHERE ends > now()");
        Messages.Plain bad = new Messages.Plain(0, 0, null, "{".getBytes(UTF_8));

        assertThat(source.canDoWithoutLost(
                        Map.of(0, List.of(bad, message("b", 1), message("a", 1))), List.of(0), days(1), NOW))
                .isFalse();
        assertThat(source.canDoWithoutLost(
                        Map.of(0, List.of(bad, message("b", 4), message("a", 3))), List.of(0), days(1), NOW))
                .isTrue();
    }

    @Test
    void aPartitionThatHasLostAllItsMessagesGoesByTheRetentionAndTheRowsOfOthers() {
        BoundedSource source = source(TWO_DAYS);
        Map<Integer, List<Messages.Plain>> first = Map.of(0, List.of(message("a", 3)));

        assertThat(source.canDoWithoutLost(first, List.of(0, 1), days(3), NOW)).isTrue();
        assertThat(source.canDoWithoutLost(first, List.of(0, 1), days(1), NOW)).isFalse();
        assertThat(source.canDoWithoutLost(Map.of(), List.of(0, 1), days(3), NOW))
                .isFalse();
    }
}
