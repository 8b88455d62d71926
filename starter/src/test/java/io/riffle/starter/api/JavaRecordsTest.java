package io.riffle.starter.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Period;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JavaRecordsTest {
    record User(Integer userId) {}

    record Order(User placedBy, List<User> seenBy) {}

    record Count(int n) {}

    private final RiffleTester riffle = new RiffleTester();

    private void assertRefused(Class<?> type, String sql, String... words) {
        assertThatThrownBy(() -> riffle.query(type, sql)).isInstanceOfSatisfying(RiffleException.class, error -> {
            assertThat(error.sqlState()).isEqualTo("42804");
            assertThat(error.getMessage()).contains(words);
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "1 AS user_id",
                "1 AS \"userId\"",
                "1 AS \"userId\", 2 AS user_id",
                "2 AS user_id, 1 AS \"userId\"",
                "1.00 AS user_id, 2 AS unused, 3 AS unused"
            })
    void aComponentTakesTheColumnOfItsNameOrElseOfThatInSnakeCase(String columns) {
        assertThat(riffle.query(User.class, "SELECT " + columns)).containsExactly(new User(1));
    }

    @Test
    void theSameHoldsWithinJsonb() {
        assertThat(riffle.query(Order.class, """
                SELECT '{"userId": 1}'::jsonb AS placed_by, '[{"user_id": 2}, {"userId": null}]'::jsonb AS "seenBy"
                """))
                .containsExactly(new Order(new User(1), List.of(new User(2), new User(null))));
        assertRefused(
                Order.class,
                "SELECT '{\"user\": 1}'::jsonb AS placed_by, NULL AS seen_by",
                ".placedBy",
                "userId or user_id");
    }

    @Test
    void aComponentNeedsExactlyOneColumn() {
        assertRefused(User.class, "SELECT 1 AS usr_id", "User.userId", "usr_id");
        assertRefused(User.class, "SELECT 1 AS user_id, 2 AS user_id", "finds 2");
        assertRefused(Map.class, "SELECT 1 AS id, 2 AS id", "id");
    }

    @Test
    void optionalAndAnnotatedComponentsAreAsJacksonHasThem() {
        record Note(
                Optional<String> text,
                @JsonProperty("by") String author,
                @JsonAlias("at") int day,
                @JsonIgnore String local) {}

        assertThat(riffle.query(Note.class, "SELECT NULL AS text, 'ann' AS \"by\", 3 AS \"at\""))
                .containsExactly(new Note(Optional.empty(), "ann", 3, null));
    }

    @Test
    void anOptionalComponentMayLackItsKeyButNotItsColumn() {
        record Note(Optional<String> text) {}
        record Page(Note note) {}

        assertThat(riffle.query(Page.class, "SELECT '{}'::jsonb AS note"))
                .containsExactly(new Page(new Note(Optional.empty())));
        assertRefused(Note.class, "SELECT 'hello' AS txet", "Note.text", "txet");
    }

    @Test
    void aTimeIsNeitherGuessedFromANumberNorCutShort() {
        record Moment(Instant n) {}
        record Day(LocalDate n) {}
        record Hour(LocalTime n) {}

        assertThat(riffle.query(Moment.class, "SELECT timestamptz '2024-02-29 12:00Z' AS n"))
                .containsExactly(new Moment(Instant.parse("2024-02-29T12:00:00Z")));
        assertThat(riffle.query(Day.class, "SELECT date '2024-02-29' AS n"))
                .containsExactly(new Day(LocalDate.of(2024, 2, 29)));
        assertRefused(Moment.class, "SELECT 1709208000000 AS n", "Moment.n", "1709208000000 is no Instant");
        assertRefused(Day.class, "SELECT 20240229 AS n", "Day.n");
        assertRefused(Day.class, "SELECT timestamp '2024-02-29 12:00' AS n", "Day.n");
        assertRefused(Hour.class, "SELECT timestamp '2024-02-29 12:00' AS n", "Hour.n");
    }

    @Test
    void aValueIsNeverChangedToFit() {
        record Counts(int[] all) {}
        record Small(byte n) {}
        record Flag(boolean n) {}
        record Day(DayOfWeek n) {}

        assertRefused(Count.class, "SELECT 2.9 AS n", "Count.n", "2.9 is no int");
        assertRefused(Count.class, "SELECT 2.9::float8 AS n", "2.9");
        assertRefused(Count.class, "SELECT 3000000000 AS n", "3000000000");
        assertRefused(Count.class, "SELECT NULL::int AS n", "Count.n", "null");
        assertRefused(Counts.class, "SELECT ARRAY[2.9] AS \"all\"", "2.9");
        assertRefused(Small.class, "SELECT 200 AS n", "200");
        assertRefused(Flag.class, "SELECT 2 AS n", "Flag.n");
        assertRefused(Day.class, "SELECT 1 AS n", "Day.n");
    }

    @Test
    void numbersKeepTheirDigits() {
        record Numbers(BigDecimal price, double ratio, BigInteger large, long total) {}

        assertThat(riffle.query(
                        Numbers.class, "SELECT 1.50 AS price, 0.1::float8 AS ratio, 1e20 AS large, 5.00 AS total"))
                .containsExactly(new Numbers(new BigDecimal("1.50"), 0.1, BigInteger.TEN.pow(20), 5));
    }

    @Test
    void aRowOfOneColumnMayBeThatValue() {
        RiffleTester tester = new RiffleTester();

        assertThat(tester.query(Long.class, "VALUES (1), (NULL)")).containsExactlyInAnyOrder(1L, null);
        assertThat(tester.query(int.class, "SELECT count(*) FROM generate_series(1, $1::int)", 3))
                .containsExactly(3);
        assertThat(tester.query(String.class, "SELECT $1 || '!'", "hi")).containsExactly("hi!");
        assertThat(tester.query(int[].class, "SELECT ARRAY[1, 2]")).containsExactly(new int[] {1, 2});
        assertThatThrownBy(() -> tester.query(Long.class, "SELECT 1, 2")).hasMessageContaining("takes one column");
        assertThatThrownBy(() -> tester.query(long.class, "SELECT NULL::int"))
                .hasMessageContaining("does not fit long");
        assertThatThrownBy(() -> tester.query(Long.class, "SELECT 2.5")).hasMessageContaining("2.5 is no Long");
    }

    @Test
    void bytesAndIntervalsComeBackAsTheyWent() {
        record Row(byte[] data, Duration span, Period term) {}
        RiffleTester tester = new RiffleTester();
        byte[] data = {0, -1, 92};
        Period term = Period.of(1, 2, -3);
        for (Duration span : List.of(Duration.ofHours(49).plusNanos(1000), Duration.ofMillis(-1500), Duration.ZERO)) {
            Row row = tester.query(
                            Row.class,
                            "SELECT $1::bytea AS data, $2::interval AS span, $3::interval AS term",
                            data,
                            span,
                            term)
                    .get(0);
            assertThat(row).usingRecursiveComparison().isEqualTo(new Row(data, span, term));
        }

        assertThat(tester.query(byte[].class, "SELECT ''::bytea")).containsExactly(new byte[0]);
        assertThat(tester.query(Duration.class, "SELECT interval '1 day 2 hours'"))
                .containsExactly(Duration.ofHours(26));
        assertThatThrownBy(() -> tester.query(Duration.class, "SELECT interval '1 month'"))
                .hasMessageContaining("1 mon is no Duration");
    }

    @Test
    void theTestersClockMovesNowAndDatesMessages() {
        RiffleTester tester = new RiffleTester("logins")
                .setClock(Instant.parse("2030-01-01T12:00:00Z"))
                .execute("""
                        CREATE TABLE logins (who text, at timestamptz METADATA FROM 'timestamp') WITH (topic = 'logins');
                        CREATE MATERIALIZED VIEW recent AS SELECT who FROM logins WHERE at > now() - interval '1 hour'""")
                .send("logins", null, "{\"who\": \"ann\"}")
                .advanceClock(Duration.ofMinutes(59))
                .send("logins", null, "{\"who\": \"bob\"}");
        assertThat(tester.query(String.class, "SELECT who FROM recent")).containsExactlyInAnyOrder("ann", "bob");

        tester.advanceClock(Duration.ofMinutes(1));
        assertThat(tester.query(String.class, "SELECT who FROM recent")).containsExactly("bob");
    }
}
