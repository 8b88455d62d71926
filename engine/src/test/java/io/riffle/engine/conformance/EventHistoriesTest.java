package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.riffle.core.batch.Hashing;
import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The queries of {@code event-time.txt} on generated histories, against PostgreSQL on the rows that were not late. Rows come out of
 * order, partitions fall quiet, and tasks restart. {@code -Driffle.seeds=N} runs more.
 */
class EventHistoriesTest {
    private static final int SEEDS = Integer.getInteger("riffle.seeds", 1);
    private static final int FIRST_SEED = Integer.getInteger("riffle.seed", 0);
    private static final int ROUNDS = 6;
    private static final Sizes TINY = new Sizes(4, 1 << 10, 8);

    private static final String ON_RIFFLE = """
            CREATE VIEW l AS SELECT * FROM a WHERE v >= 0;
            CREATE VIEW r AS SELECT * FROM b WHERE v >= 0;
            CREATE VIEW tumbled AS SELECT * FROM tumble(l, at, interval '10 s');
            CREATE VIEW hopped AS SELECT * FROM hop(r, at, interval '5 s', interval '15 s');
            CREATE VIEW sessions AS SELECT * FROM session(l, at, interval '4 s', k)""";
    private static final String ON_POSTGRES = """
            CREATE TABLE l (k int, v int, at timestamptz);
            CREATE TABLE r (k int, v int, at timestamptz);
            CREATE VIEW tumbled AS SELECT l.*, s AS window_start, s + '10 s' AS window_end FROM l, date_bin('10 s', at, 'epoch') s;
            CREATE VIEW hopped AS SELECT r.*, s AS window_start, s + '15 s' AS window_end
              FROM r, date_bin('5 s', at, 'epoch') last, generate_series(last - interval '10 s', last, '5 s') s;
            CREATE VIEW sessions AS SELECT k, v, at, min(at) OVER w AS window_start, max(at) OVER w + '4 s' AS window_end
              FROM (SELECT *, count(*) FILTER (WHERE starts) OVER (PARTITION BY k ORDER BY at) AS session
                    FROM (SELECT *, at - lag(at) OVER (PARTITION BY k ORDER BY at) > '4 s' AS starts FROM l) gaps) numbered
              WINDOW w AS (PARTITION BY k, session)""";

    private static Postgres postgres;

    /** @param traits {@code final} if it can have EMIT FINAL, and {@code forgets} if no state is left in the end, or {@code keeps N} rows */
    record Case(String traits, String setUp, String query, String forPostgres) {
        static Case of(String block) {
            String[] parts = block.substring(block.indexOf('\n') + 1).split("\n= ", -1);
            int last = parts[0].lastIndexOf(';') + 1;
            String query = parts[0].substring(last);
            return new Case(
                    block.substring(0, block.indexOf('\n')),
                    parts[0].substring(0, last),
                    query,
                    parts.length > 1 ? parts[1] : query);
        }

        OptionalInt mostKept() {
            Matcher keeps = Pattern.compile("keeps (\\d+)").matcher(traits);
            return keeps.find()
                    ? OptionalInt.of(Integer.parseInt(keeps.group(1)))
                    : traits.contains("forgets") ? OptionalInt.of(0) : OptionalInt.empty();
        }
    }

    private record Sent(
            String table, String place, Integer key, int value, long second, boolean isBehind, boolean wasQuiet) {}

    @BeforeAll
    static void startPostgres() throws Exception {
        Optional<Path> programs = Postgres.installed();
        assumeTrue(programs.isPresent(), "PostgreSQL's server is not installed, so there is nothing to compare with");
        postgres = new Postgres(programs.orElseThrow());
        postgres.execute(ON_POSTGRES);
    }

    @AfterAll
    static void stopPostgres() throws SQLException {
        if (postgres != null) {
            postgres.close();
        }
    }

    static Stream<Arguments> cases() throws IOException {
        try (InputStream file = EventHistoriesTest.class.getResourceAsStream("event-time.txt")) {
            List<Case> all = Stream.of(new String(file.readAllBytes(), UTF_8).split("\n\n"))
                    .map(String::strip)
                    .map(Case::of)
                    .toList();
            return IntStream.range(0, all.size() * SEEDS)
                    .mapToObj(run -> Arguments.of(all.get(run % all.size()), FIRST_SEED + run));
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void viewsEqualRecomputationOnTheRowsThatWereNotLate(Case query, int seed) throws SQLException {
        Random random = new Random(Hashing.combine(0, seed));
        EventFeed feed = new EventFeed(new TestEngine(TINY, seed, Optional.empty()), "");
        boolean hasFinal = query.traits().contains("final");
        feed.engine.execute(ON_RIFFLE + ";" + query.setUp() + "CREATE MATERIALIZED VIEW open AS " + query.query());
        if (hasFinal) {
            feed.engine.execute("CREATE MATERIALIZED VIEW closed AS " + query.query()
                    + " EMIT FINAL; CREATE SINK s FROM closed WITH (topic = 'out', envelope = 'append')");
        }
        List<Sent> sent = new ArrayList<>();
        Map<String, Long> latest = new HashMap<>();
        List<String> shown = List.of();
        boolean wasQuiet = false;
        for (int round = 0; round < ROUNDS; round++) {
            sendRound(feed, random, round, wasQuiet, latest, sent);
            if (random.nextInt(3) == 0) {
                feed.engine.timeline().runFor(random.nextInt(300));
                feed.engine.restartTasks();
            }
            if (!query.setUp().contains("EMIT FINAL")) {
                assertThat(feed.rows("SELECT * FROM open"))
                        .as("seed %s, %s", seed, query.query())
                        .isEqualTo(expected(feed, "open", query, sent));
            }
            if (random.nextInt(4) == 0) {
                feed.pass(Duration.ofMinutes(2));
                wasQuiet = true;
            }
            List<String> before = shown;
            shown = hasFinal ? feed.rows("SELECT * FROM closed") : shown;
            assertThat(shown).as("seed %s, %s", seed, query.query()).containsAll(before);
        }
        feed.advanceTo(10_000);
        assertThat(feed.rows("SELECT * FROM open"))
                .as("seed %s, %s", seed, query.query())
                .isEqualTo(expected(feed, "open", query, sent));
        if (hasFinal) {
            List<String> all = expected(feed, "closed", query, sent);
            assertThat(feed.rows("SELECT * FROM closed"))
                    .as("seed %s, %s", seed, query.query())
                    .isEqualTo(all);
            assertThat(feed.written("out")).hasSameSizeAs(all);
        }
        query.mostKept()
                .ifPresent(most -> assertThat(feed.stateRows(hasFinal ? "closed" : "open") + feed.stateRows("open"))
                        .as("seed %s, %s", seed, query.query())
                        .isLessThanOrEqualTo(2L * most));
    }

    private static void sendRound(
            EventFeed feed, Random random, int round, boolean wasQuiet, Map<String, Long> latest, List<Sent> sent) {
        int silent = random.nextInt(5);
        for (int row = 0, count = 4 + random.nextInt(24); row < count; row++) {
            String table = random.nextBoolean() ? "a" : "b";
            int partition = random.nextInt(EventFeed.PARTITIONS.get(table));
            if (partition != silent) {
                long second = 15L * round + 15L * row / count - random.nextInt(random.nextInt(6) == 0 ? 25 : 5);
                Integer key = random.nextInt(12) == 0 ? null : random.nextInt(3);
                int value = random.nextInt(4);
                String lane = table + ":" + partition;
                boolean isBehind = second < latest.getOrDefault(lane, second) - EventFeed.DELAY_SECONDS;
                latest.merge(lane, second, Math::max);
                sent.add(new Sent(
                        table,
                        lane + ":" + feed.send(table, partition, key, value, second),
                        key,
                        value,
                        second,
                        isBehind,
                        wasQuiet));
            }
        }
    }

    /** A row is late if it is behind its own partition. No other may be, unless partitions have been idle. */
    private static List<String> expected(EventFeed feed, String view, Case query, List<Sent> sent) throws SQLException {
        Set<String> late = feed.errors(view).keySet();
        Set<String> read = feed.engine.state(view).spec().plan().watermarks();
        StringBuilder load = new StringBuilder("DELETE FROM l; DELETE FROM r;");
        for (Sent row : sent) {
            if (read.contains(row.table()) && (row.isBehind() || !row.wasQuiet())) {
                assertThat(late.contains(row.place()))
                        .as("whether %s is late", row)
                        .isEqualTo(row.isBehind());
            }
            if (!late.contains(row.place())) {
                load.append("INSERT INTO %s VALUES (%s, %s, '%s');"
                        .formatted(
                                row.table().equals("a") ? "l" : "r",
                                row.key(),
                                row.value(),
                                EventFeed.START.plusSeconds(row.second())));
            }
        }
        postgres.execute(load.toString());
        return recomputed(query.forPostgres());
    }

    private static List<String> recomputed(String query) throws SQLException {
        return postgres.query(query).sorted().rows().stream()
                .map(row -> String.join(":", row))
                .toList();
    }

    static Stream<Arguments> changingCases() throws IOException {
        return cases().filter(each -> ((Case) each.get()[0]).traits().contains("changes"));
    }

    @ParameterizedTest
    @MethodSource("changingCases")
    void viewsFollowUpdatesAndDeletesOfBothSides(Case query, int seed) throws SQLException {
        Random random = new Random(Hashing.combine(1, seed));
        EventFeed feed = new EventFeed(new TestEngine(TINY, seed, Optional.empty()), "");
        feed.engine.execute(
                "CREATE TABLE l (k int, v int, at timestamptz); CREATE TABLE r (k int, v int, at timestamptz);"
                        + ON_RIFFLE.substring(ON_RIFFLE.indexOf("CREATE VIEW tumbled"))
                        + "; CREATE MATERIALIZED VIEW open AS " + query.query());
        postgres.execute("DELETE FROM l; DELETE FROM r");
        for (int round = 0; round < ROUNDS; round++) {
            String changes = "BEGIN;" + change(random, "l") + change(random, "r") + "COMMIT";
            postgres.execute(changes);
            feed.engine.execute(changes);
            assertThat(feed.rows("SELECT * FROM open"))
                    .as("seed %s, %s", seed, query.query())
                    .isEqualTo(recomputed(query.forPostgres()));
        }
    }

    private static String change(Random random, String table) {
        String rows = Stream.generate(() -> "(%s, %s, %s)"
                        .formatted(
                                random.nextInt(12) == 0 ? null : random.nextInt(2),
                                random.nextInt(4),
                                random.nextInt(20) == 0
                                        ? null
                                        : "'" + EventFeed.START.plusSeconds(random.nextInt(50)) + "'"))
                .limit(1 + random.nextInt(20))
                .collect(Collectors.joining(", "));
        return "DELETE FROM %1$s WHERE v = %2$s; UPDATE %1$s SET at = at + interval '3 s' WHERE v = %3$s; INSERT INTO %1$s VALUES %4$s;"
                .formatted(table, random.nextInt(6), random.nextInt(8), rows);
    }
}
