package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.engine.TestEngine;
import io.riffle.engine.memory.MemoryEngine;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.read.Census;
import io.riffle.topology.time.Watermark;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WatermarksTest {
    private static final String COUNTS =
            "CREATE MATERIALIZED VIEW v AS SELECT extract(second FROM window_start)::int AS s, count(*) AS n FROM tumble(a, at, interval '10 s') WHERE v >= 0 GROUP BY window_start EMIT FINAL";
    private static final String ROWS = "SELECT * FROM v";

    private static EventFeed feed(String options) {
        return new EventFeed(new TestEngine(new Sizes(4, 1 << 10, 8), 0, Optional.empty()), options);
    }

    private static String status(EventFeed feed) {
        feed.rows(ROWS);
        Watermark watermark =
                feed.engine.state("v").census().flatMap(Census::watermark).orElseThrow();
        return watermark.text().orElse("none") + " " + watermark.heldBy();
    }

    @Test
    void aWindowShowsInTheEpochInWhichTheWatermarkReachesItsEnd() {
        EventFeed feed = feed("");
        feed.engine.execute(COUNTS);
        feed.send("a", 0, 1, 1, 3);
        feed.advanceTo(9);
        assertThat(feed.rows(ROWS)).isEmpty();
        feed.send("a", 1, 1, 1, 9);
        feed.advanceTo(10);

        assertThat(Answer.of(feed.engine.engine().execute(ROWS, List.of()).get(0))
                        .rows())
                .containsExactly(List.of("0", "2"));
    }

    @Test
    void aRowIsLateByItsOwnPartitionAloneInAViewAndInAQuery() {
        EventFeed feed = feed("");
        feed.engine.execute("CREATE MATERIALIZED VIEW v AS SELECT v FROM a");
        feed.send("a", 0, 1, 1, 100);
        feed.send("a", 0, 1, 2, 95);
        feed.send("a", 0, 1, 3, 94);
        feed.send("a", 1, 1, 4, 0);
        feed.engine.produce("a", 2, null, "{\"v\": 5}".getBytes(UTF_8));

        assertThat(feed.rows(ROWS)).containsExactly("1", "2", "4").isEqualTo(feed.rows("SELECT v FROM a"));
        assertThat(feed.errors("v"))
                .isEqualTo(Map.of(
                        "a:0:2",
                                "the row is late: column \"at\" is 2024-01-01 00:01:34+00, and the watermark was 2024-01-01 00:01:35+00",
                        "a:2:0", "the row has no time: column \"at\" is null"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            at timestamp                           | topic = 'c', format = 'csv'      | 7,2024-01-01 00:00:%s
            at timestamp(3)                        | topic_pattern = 'c.*', key = 'k' | {"at": "2024-01-01 00:00:%s"}
            at timestamp METADATA FROM 'timestamp' | topic = 'c'                      | {"k": 7, "other": %s}
            """)
    void anyAppendTableCanHaveAWatermark(String column, String options, String value) {
        EventFeed feed = feed("");
        feed.engine.createTopic("c", 1);
        feed.engine.execute("CREATE TABLE c (k int, %s, WATERMARK FOR at AS at) WITH (%s)".formatted(column, options));
        feed.engine.execute(
                "CREATE MATERIALIZED VIEW v AS SELECT k, count(*) FROM TABLE(SESSION(TABLE c PARTITION BY k, DESCRIPTOR(at), interval '5 s')) GROUP BY k, window_start EMIT FINAL");
        for (int second : new int[] {10, 15, 14, 21}) {
            feed.engine.produce(
                    "c",
                    0,
                    EventFeed.START.plusSeconds(second).toEpochMilli(),
                    "7".getBytes(UTF_8),
                    value.formatted(second).getBytes(UTF_8));
        }

        assertThat(feed.rows(ROWS)).containsExactly("7:2");
        assertThat(feed.errors("v")).containsOnlyKeys("c:0:2");
    }

    @Test
    void aQuietPartitionHoldsTheWatermarkUntilItsTimeoutAndThenFindsItPassed() {
        EventFeed feed = feed("");
        feed.engine.execute(COUNTS);
        feed.send("a", 0, 1, 1, 3);
        feed.send("a", 1, 1, 1, 4);
        assertThat(status(feed)).isEqualTo("none partition 2 of table \"a\", which has brought no time yet");
        feed.pass(Duration.ofSeconds(59));
        feed.send("a", 0, 1, 1, 25);
        assertThat(feed.rows(ROWS)).isEmpty();

        feed.pass(Duration.ofSeconds(1));
        assertThat(status(feed)).isEqualTo("2024-01-01T00:00:20Z partition 0 of table \"a\"");
        feed.send("a", 1, 1, 1, 5);
        assertThat(feed.rows(ROWS)).containsExactly("0:2");
        assertThat(feed.errors("v")).containsOnlyKeys("a:1:1");

        feed.pass(Duration.ofHours(1));
        long epoch = feed.engine.state("v").epoch();
        feed.pass(Duration.ofHours(1));
        assertThat(status(feed)).isEqualTo("2024-01-01T00:00:20Z all partitions of table \"a\" are quiet");
        assertThat(feed.engine.state("v").epoch()).isEqualTo(epoch);
    }

    @Test
    void theWatermarkOfAQuietTopicCanFollowTheClock() {
        EventFeed feed = feed(", idle_timeout = '1 hour'");
        feed.engine.execute(COUNTS + "; ALTER TABLE a SET (advance_when_idle = true, idle_timeout = '10 s')");
        feed.send("a", 0, 1, 1, Duration.ofDays(1).toSeconds() + 12);
        feed.rows(ROWS);
        feed.pass(Duration.ofSeconds(24));
        assertThat(feed.rows(ROWS)).isEmpty();

        feed.pass(Duration.ofSeconds(1));
        assertThat(feed.rows(ROWS)).containsExactly("10:1");
    }

    @Test
    void whatCameWhileAViewWasPausedIsNotLate() {
        EventFeed feed = feed(", advance_when_idle = true");
        feed.engine.execute(COUNTS);
        feed.advanceTo(0);
        feed.rows(ROWS);
        feed.engine.execute("ALTER MATERIALIZED VIEW v PAUSE");
        feed.send("a", 1, 1, 1, 3);
        feed.pass(Duration.ofHours(1));
        feed.engine.restartTasks();
        feed.engine.execute("ALTER MATERIALIZED VIEW v RESUME");
        feed.rows(ROWS);
        feed.pass(Duration.ofHours(1));

        assertThat(feed.rows(ROWS)).containsExactly("0:1");
    }

    @Test
    void aRowFromTheFarFutureIsKeptAndMakesNoOtherLate() {
        EventFeed feed = feed("");
        feed.engine.execute("CREATE MATERIALIZED VIEW v AS SELECT v FROM a");
        feed.send("a", 0, 1, 1, Duration.ofDays(75 * 365).toSeconds());
        feed.send("a", 0, 1, 2, 3);
        feed.rows(ROWS);
        feed.pass(Duration.ofHours(1));
        feed.send("a", 0, 1, 3, 4);

        assertThat(feed.rows(ROWS)).containsExactly("1", "2", "3");
    }

    /** One partition is ten times as dense as the next, so at equal speeds that one would run far ahead. The third is empty. */
    @Test
    void aBackfillReadsPartitionsInStep() {
        Pace brief = new Pace(10, 0, 20, 20, 100, 1 << 20, 1 << 20, 16);
        EventFeed feed = new EventFeed(
                new TestEngine(
                        new MemoryBroker(),
                        new MemoryEngine.Options(
                                new Sizes(16, 1 << 12, 64),
                                brief,
                                0,
                                Optional.empty(),
                                Registry.NONE,
                                random -> new Hazards() {
                                    @Override
                                    public int fetchSize() {
                                        return 10;
                                    }
                                })),
                "");
        int rows = 10_000;
        for (int row = 0; row < rows; row++) {
            feed.send("a", 0, row, 1, row);
            if (row % 10 == 0) {
                feed.send("a", 1, row, 1, row);
            }
        }
        feed.engine
                .engine()
                .execute(
                        "CREATE MATERIALIZED VIEW v AS SELECT window_start, count(*) FROM tumble(a, at, interval '10 s') GROUP BY 1",
                        List.of());
        LongSummaryStatistics state = new LongSummaryStatistics();
        feed.engine.state("v").listen(() -> state.accept(feed.stateRowsNow("v")));

        assertThat(feed.rows("SELECT count(*), sum(count) FROM v")).containsExactly(rows / 10 + ":" + rows * 11 / 10);
        assertThat(state.getMax()).isBetween(1L, rows / 10L / 5);
    }

    @Test
    void explainSaysWhatBoundsEachArrangement() {
        EventFeed feed = feed("");

        assertThat(feed.rows("""
                        EXPLAIN SELECT a.k, count(*) FROM a JOIN b ON a.k = b.k AND b.at BETWEEN a.at - interval '5 s' AND a.at GROUP BY 1""").stream()
                        .filter(line -> line.startsWith("State"))
                        .map(line -> line.replaceFirst("State .\\d+. ", "")))
                .containsExactlyInAnyOrder(
                        "left: until at < watermark('b')",
                        "right: until at < (watermark('a') - '00:00:05')",
                        "groups: nothing bounds it",
                        "rows: nothing bounds it");
    }

    @Test
    void aBoundOnNowLetsTheOtherSideOfAJoinForget() {
        EventFeed feed = feed("");
        feed.engine.execute("""
                CREATE TABLE x (k int, at timestamptz) WITH (topic = 'a'); CREATE TABLE y (k int, at timestamptz) WITH (topic = 'b');
                CREATE MATERIALIZED VIEW v AS SELECT x.k FROM x JOIN y ON x.k = y.k AND y.at >= x.at WHERE x.at > now() - interval '25 hours'""");
        feed.send("a", 0, 1, 1, 1);
        feed.send("b", 0, 1, 1, 2);
        assertThat(feed.rows(ROWS)).containsExactly("1");
        feed.pass(Duration.ofHours(2));

        assertThat(feed.rows(ROWS)).isEmpty();
        assertThat(feed.stateRows("v")).isZero();
    }

    @Test
    void aViewThatHasForgottenIsBuiltAgainWhenWhatItReadsIsReplaced() {
        EventFeed feed = feed("");
        feed.engine.execute(
                "CREATE MATERIALIZED VIEW below AS SELECT k, v, at FROM a;" + COUNTS.replace("(a,", "(below,"));
        feed.send("a", 0, 1, 1, 1);
        feed.send("a", 0, 2, 1, 1);
        feed.advanceTo(100);
        assertThat(feed.rows(ROWS)).containsExactly("0:2");
        assertThat(feed.stateRows("v")).isZero();
        feed.engine.execute("CREATE OR REPLACE MATERIALIZED VIEW below AS SELECT k, v, at FROM a WHERE k <> 2");
        feed.engine.timeline().runFor(30_000);

        assertThat(feed.rows(ROWS)).containsExactly("0:1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT k, count(*) FROM a GROUP BY k EMIT FINAL                                  | a group by (k) can always get more rows
            SELECT k, max(v) FROM a GROUP BY k EMIT FINAL                                    | a later row can displace
            SELECT a.k FROM a JOIN own USING (k) EMIT FINAL                                  | rows of "own" can change at any time
            SELECT a.k FROM a LEFT JOIN b ON a.k = b.k AND b.at > a.at EMIT FINAL            | bounds the time of a match from above
            SELECT k FROM a WHERE at > now() - interval '1 h' EMIT ON WINDOW CLOSE           | a condition on now()
            SELECT lead(v) OVER (ORDER BY at) FROM a EMIT FINAL                              | look only back
            SELECT a.k FROM a ASOF JOIN b ON a.at <= b.at EMIT FINAL                         | must look back
            SELECT a.k FROM a ASOF JOIN b ON a.k = b.k                                       | exactly one inequality
            SELECT a.k FROM a ASOF JOIN b ON a.k = b.k AND a.at > b.at AND a.v > b.v         | exactly one inequality
            SELECT o.k FROM own o JOIN own FOR SYSTEM_TIME AS OF now() p USING (k)           | its left side must only gain rows
            SELECT a.k FROM a JOIN own FOR SYSTEM_TIME AS OF a.at p USING (k)                | for which there is ASOF JOIN
            SELECT k FROM own FOR SYSTEM_TIME AS OF now()                                    | the right side of a JOIN
            SELECT k FROM session(a, at)                                                     | session takes a table
            """)
    void whatCannotBeKeptIsRefusedByItsCause(String query, String cause) {
        EventFeed feed = feed("");
        feed.engine.execute("CREATE TABLE own (k int PRIMARY KEY)");

        assertThatThrownBy(() -> feed.engine.execute("CREATE MATERIALIZED VIEW v AS " + query))
                .hasMessageContaining(cause);
    }

    @Test
    void badDeclarationsAreRefusedAndTheNewWordsAreStillNames() {
        EventFeed feed = feed("");
        Map.of(
                        "(at timestamp, WATERMARK FOR at AS at)", "the envelope 'append'",
                        "(k int PRIMARY KEY, at timestamp, WATERMARK FOR at AS at) WITH (topic = 'a')",
                                "the envelope 'append'",
                        "(at bigint, WATERMARK FOR at AS at) WITH (topic = 'a')", "must be a timestamp",
                        "(at timestamp, WATERMARK FOR at AS at + interval '1 s') WITH (topic = 'a')",
                                "minus a constant interval",
                        "(at timestamp, WATERMARK FOR at AS at - interval '1 month') WITH (topic = 'a')",
                                "without months",
                        "(at timestamp, WATERMARK FOR t AS t) WITH (topic = 'a')", "does not exist",
                        "(at timestamp, WATERMARK FOR at AS at) WITH (topic = 'a', idle_timeout = '0')", "above zero",
                        "(at timestamp) WITH (topic = 'a', advance_when_idle = true)",
                                "is for a table with WATERMARK FOR")
                .forEach((table, cause) -> assertThatThrownBy(() -> feed.engine.execute("CREATE TABLE t " + table))
                        .hasMessageContaining(cause));
        feed.engine.execute(
                "CREATE TABLE asof (watermark int, emit int, asof int, session int); INSERT INTO asof VALUES (1, 2, 3, 4)");

        assertThat(
                        feed.rows(
                                "SELECT emit.watermark, emit.emit final, session.asof FROM asof JOIN asof emit ON true JOIN asof session ON true"))
                .containsExactly("1:2:3");
    }
}
