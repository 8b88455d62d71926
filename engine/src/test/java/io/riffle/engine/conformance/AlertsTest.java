package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.engine.TestEngine;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Views and sinks that write each thing once. */
class AlertsTest {
    private static final String APPEND = "; CREATE SINK s FROM v WITH (topic = 'out', envelope = 'append')";

    private final EventFeed feed = new EventFeed(new TestEngine(new Sizes(4, 1 << 10, 8), 0, Optional.empty()), "");

    private List<String> written() {
        return feed.written("out").stream()
                .map(value -> value.replaceAll("\"\\w+\":|[{}\"]", ""))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"users", "named", "grouped", "copied"})
    void eachEventMeetsTheTableOnceAsItIsThen(String table) {
        feed.engine.createTopic("users", 2);
        IntStream.range(0, 100).forEach(id -> user(id, "old"));
        feed.send("a", 0, 99, 1, 0);
        feed.send("a", 1, null, 2, 0);
        feed.send("a", 2, 100, 3, 0);
        feed.engine.engine().execute("""
                CREATE TABLE users (id int PRIMARY KEY, name text) WITH (topic = 'users');
                CREATE VIEW named AS SELECT id, name || '' AS name FROM users WHERE name <> 'hidden';
                CREATE VIEW grouped AS SELECT id, max(name) AS name FROM users GROUP BY id;
                CREATE MATERIALIZED VIEW copied AS SELECT name, id FROM users ORDER BY name;
                CREATE VIEW v AS SELECT v, name FROM a LEFT JOIN %s FOR SYSTEM_TIME AS OF now() u ON u.id = a.k AND v < 5""".formatted(table) + APPEND, List.of());
        feed.engine.timeline().runFor(5000);
        assertThat(written()).containsExactly("1,old", "2,null", "3,null");

        user(99, "new");
        user(100, "late");
        feed.engine.execute("");
        feed.engine.restartTasks();
        feed.send("a", 0, 99, 4, 0);
        feed.send("a", 0, 99, 5, 0);
        assertThat(written()).containsExactly("1,old", "2,null", "3,null", "4,new", "5,null");
        assertThat(feed.rows("SELECT * FROM v")).containsExactly("1:new", "2:null", "3:late", "4:new", "5:null");
    }

    @Test
    void aViewOfAnotherPoolReadsItsTableWholeBeforeAnyEventMeetsIt() {
        Pace hasty = new Pace(10, 0, 1, 1, 10, 1 << 20, 1 << 20, 16);
        EventFeed slow = new EventFeed(TestEngine.on(new MemoryBroker(), hasty), "");
        slow.engine.createTopic("users", 1);
        IntStream.range(0, 200)
                .forEach(id -> slow.engine.produce(
                        "users",
                        0,
                        ("" + id).getBytes(UTF_8),
                        "{\"id\": %s}".formatted(id).getBytes(UTF_8)));
        slow.send("a", 1, 199, 1, 0);
        slow.engine.execute("""
                CREATE POOL other; CREATE TABLE users (id int PRIMARY KEY) WITH (topic = 'users');
                CREATE MATERIALIZED VIEW v WITH (pool = 'other') AS SELECT v, id FROM a LEFT JOIN users FOR SYSTEM_TIME AS OF now() ON id = k""");

        assertThat(slow.rows("SELECT * FROM v")).containsExactly("1:199");
    }

    private void user(int id, String name) {
        feed.engine.produce(
                "users",
                id % 2,
                ("" + id).getBytes(UTF_8),
                "{\"id\": %s, \"name\": \"%s\"}".formatted(id, name).getBytes(UTF_8));
    }

    @Test
    void enrichmentStoresNothingAndGoesOnWhenItsTableIsAltered() {
        feed.engine.createTopic("users", 2);
        IntStream.range(0, 40).forEach(id -> user(id, "x"));
        feed.engine.execute("""
                CREATE TABLE users (id int PRIMARY KEY, name text) WITH (topic = 'users');
                CREATE MATERIALIZED VIEW v AS SELECT v, id FROM a JOIN users FOR SYSTEM_TIME AS OF now() ON name = CASE k WHEN 1 THEN 'x' END""" + APPEND);
        IntStream.range(0, 4).forEach(row -> feed.send("a", 0, row % 2, row, 0));
        assertThat(written()).hasSize(80).doesNotHaveDuplicates();
        assertThat(feed.stateRows("v")).isZero();

        feed.engine.execute("ALTER TABLE users ADD COLUMN more int");
        feed.send("a", 0, 1, 9, 0);
        feed.engine.timeline().runFor(5000);
        assertThat(written()).hasSize(120).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"VIEW v", "MATERIALIZED VIEW v", "MATERIALIZED VIEW v WITH (pool = 'other')"})
    void aKeyIsWrittenEachTimeThatItEnters(String kind) {
        feed.engine.execute("""
                CREATE POOL other; CREATE TABLE t (k int, n int); CREATE %s AS SELECT k, n FROM t WHERE n >= 3;
                CREATE SINK s FROM v WITH (topic = 'out', envelope = 'append', key = 'k', emit = 'first')""".formatted(kind));
        for (String change : List.of(
                "INSERT INTO t SELECT 1, n FROM generate_series(1, 40) n",
                "UPDATE t SET n = n + 100",
                "INSERT INTO t VALUES (2, 5)",
                "DELETE FROM t WHERE k = 1",
                "INSERT INTO t VALUES (1, 7), (2, 6)")) {
            feed.engine.execute(change);
        }

        assertThat(written()).containsExactly("1,3", "1,7", "2,5");
    }

    @Test
    void aReplacedViewAlertsOnlyOfItsNewKeys() {
        feed.engine.execute("""
                CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t VALUES (1), (2); CREATE MATERIALIZED VIEW v AS SELECT k FROM t WHERE k < 2;
                CREATE SINK s FROM v WITH (topic = 'out', key = 'k', emit = 'first')""");
        feed.engine.execute("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k FROM t");
        feed.engine.timeline().runFor(30_000);

        assertThat(written()).containsExactly("1", "2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT k FROM tumble(a, at, interval '1 min') GROUP BY k, window_start HAVING count(*) >= 3 | 1
            SELECT k FROM a GROUP BY k HAVING max(v) > 8 OR 2 < count(DISTINCT v)                       | 1 2
            SELECT DISTINCT ON (k) k, v FROM a                                                          | 1,5 2,9
            SELECT k, v FROM a QUALIFY row_number() OVER (PARTITION BY k) = 1                           | 1,5 2,9
            """)
    void theseOnlyGainRows(String query, String rows) {
        feed.send("a", 0, 1, 5, 0);
        feed.send("a", 0, 1, 4, 0);
        feed.engine.execute("CREATE VIEW v AS " + query + APPEND);
        for (int[] row : new int[][] {{2, 9}, {1, 3}, {1, 2}, {2, 1}}) {
            feed.send("a", row[1] % 3, row[0], row[1], 1);
            feed.engine.execute("");
        }

        assertThat(written()).containsExactly(rows.split(" "));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT k, count(*) FROM a GROUP BY k HAVING count(*) >= 3",
                "SELECT k FROM a GROUP BY k HAVING count(*) = 3",
                "SELECT k FROM a GROUP BY k HAVING sum(v) >= 3",
                "SELECT k FROM a GROUP BY k HAVING min(v) >= 3",
                "SELECT k FROM a WHERE at > now() GROUP BY k HAVING count(*) >= 3",
                "SELECT DISTINCT ON (k) k, v FROM a ORDER BY k, v"
            })
    void theseCanLoseRows(String query) {
        assertThatThrownBy(() -> feed.engine.execute("CREATE VIEW v AS " + query + APPEND))
                .hasMessageContaining("cannot say that a row has gone");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "ORDER BY k, at"})
    void anIdIsForgottenAfterItsTime(String order) {
        feed.engine.execute(
                "CREATE MATERIALIZED VIEW v WITH (forget_after = '1 minute') AS SELECT DISTINCT ON (k) k, v FROM a WHERE v >= 0 "
                        + order + " EMIT FINAL");
        for (int second : new int[] {0, 30, 59, 60, 119, 200}) {
            feed.send("a", 0, 1, second, second);
            feed.advanceTo(second);
            feed.engine.execute("");
        }
        feed.advanceTo(260);

        assertThat(feed.rows("SELECT v FROM v")).containsExactly("0", "200", "60");
        assertThat(feed.stateRows("v")).isZero();
    }

    @Test
    void oneViewHasSeveralPeriods() {
        feed.engine.execute("""
                CREATE TABLE t (k int, x int, at timestamptz, ends timestamptz);
                INSERT INTO t VALUES (1, 1, '2024-01-01 12:00', null), (1, 10, '2023-12-20', '2024-01-03'), (1, 100, null, null), (2, 1000, '2023-01-01', '2023-06-01')""");
        feed.engine.execute("""
                CREATE MATERIALIZED VIEW v AS SELECT k, sum(x) FILTER (WHERE at > now() - interval '1 day') AS day,
                  sum(CASE WHEN at > now() - interval '30 days' THEN x ELSE 0 END) AS month, sum(x) AS ever,
                  count(*) FILTER (WHERE at::date <> current_date - 1) AS others
                FROM t WHERE ends IS NULL OR ends > now() GROUP BY k""");
        assertThat(feed.rows("SELECT * FROM v")).containsExactly("1:1:11:111:1");
        feed.pass(Duration.ofHours(12));
        assertThat(feed.rows("SELECT * FROM v")).containsExactly("1:null:11:111:1");
        feed.engine.restartTasks();
        feed.pass(Duration.ofHours(12));
        assertThat(feed.rows("SELECT * FROM v")).containsExactly("1:null:1:101:1");
        feed.engine.execute("DELETE FROM t WHERE x = 100");
        feed.pass(Duration.ofDays(30));
        assertThat(feed.rows("SELECT * FROM v")).containsExactly("1:null:0:1:1");
    }
}
