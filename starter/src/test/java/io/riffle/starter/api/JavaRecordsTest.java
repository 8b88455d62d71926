package io.riffle.starter.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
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
}
