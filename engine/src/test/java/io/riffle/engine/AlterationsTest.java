package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.engine.live.Event;
import io.riffle.engine.live.Subscription;
import io.riffle.kafka.Partition;
import io.riffle.sql.schema.Caller;
import io.riffle.state.Sizes;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Renaming, and changing the columns and options of tables, under views that stay. */
class AlterationsTest {
    private final TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());

    private String rows(String sql) {
        return Answers.rows(engine, sql);
    }

    private void send(String key, String json) {
        engine.produce("t", 0, key.getBytes(UTF_8), json.replace('\'', '"').getBytes(UTF_8));
    }

    private String textOf(String name) {
        return engine.find(name).orElseThrow().sql();
    }

    private List<String> ids() {
        return engine.engine().views().stream()
                .map(view -> view.relation().id())
                .sorted()
                .toList();
    }

    /** Another server makes the same of the dump, and this one finds nothing to change in it. */
    private TestEngine replay() {
        String dump = engine.engine().definitions().dump();
        assertThat(engine.engine().definitions().apply(new DefinitionFiles.Request(dump, true, true)))
                .noneMatch(DefinitionFiles.Step::changes);
        TestEngine other = TestEngine.steady(Sizes.DEFAULT);
        other.createTopic("t", 2);
        other.execute(dump);
        assertThat(other.engine().definitions().dump()).isEqualTo(dump);
        return other;
    }

    @BeforeEach
    void makeTopic() {
        engine.createTopic("t", 2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT t.a, id FROM t                                | RENAME TO u   | SELECT u.a, id FROM u
            SELECT x.a FROM t x JOIN o t USING (id)              | RENAME TO u   | SELECT x.a FROM u x JOIN o t USING (id)
            SELECT t.a FROM t JOIN o u ON u.id = t.id            | RENAME TO u   | SELECT t.a FROM u AS t JOIN o u ON u.id = t.id
            WITH u AS (SELECT * FROM o) SELECT a, b FROM t, u            | RENAME TO u   | WITH u AS (SELECT * FROM o) SELECT a, b FROM public.u AS t, u
            SELECT to_jsonb(t) AS j FROM t                       | RENAME TO u   | SELECT to_jsonb(t) AS j FROM u AS t
            SELECT a, /* a */ a + 1 AS c FROM t ORDER BY a       | RENAME a TO b | SELECT b AS a, /* a */ b + 1 AS c FROM t ORDER BY b
            SELECT sum(a) FROM (SELECT a FROM t) s               | RENAME a TO b | SELECT sum(b) FROM (SELECT b FROM t) s
            SELECT t.a, o.b FROM t JOIN o USING (id)             | RENAME a TO b | SELECT t.b AS a, o.b FROM t JOIN o USING (id)
            SELECT a, b FROM t JOIN o USING (id)                 | RENAME a TO b | SELECT a, b FROM (SELECT id, b AS a FROM t) AS t JOIN o USING (id)
            SELECT a FROM t NATURAL JOIN o                       | RENAME a TO b | SELECT a FROM (SELECT id, b AS a FROM t) AS t NATURAL JOIN o
            SELECT b FROM o WHERE EXISTS (SELECT 1 FROM t WHERE a < b) | RENAME a TO b | SELECT b FROM o WHERE EXISTS (SELECT 1 FROM (SELECT id, b AS a FROM t) AS t WHERE a < b)
            SELECT * FROM t                                      | RENAME id TO k | (id, a) AS SELECT * FROM t
            SELECT id, f(a) FROM t                               | RENAME a TO b | SELECT id, f(b) FROM t
            """)
    void aViewKeepsItsStateAndMeaningAndItsTextIsRightAfterARename(String query, String change, String text) {
        String rows = "INSERT INTO %s VALUES (1, 10), (2, 20); INSERT INTO o VALUES (1, 15), (2, 25); ";
        engine.execute("""
                CREATE TABLE t (id int PRIMARY KEY, a int); CREATE TABLE o (id int PRIMARY KEY, b int); CREATE INDEX ON t (a); CREATE POOL p;
                CREATE FUNCTION f(n int) RETURNS bigint AS $$ SELECT count(*) FROM t WHERE t.a <= n $$ LANGUAGE sql;
                CREATE VIEW plain AS %1$s; CREATE MATERIALIZED VIEW far WITH (pool = 'p') AS SELECT * FROM plain; CREATE MATERIALIZED VIEW v AS %1$s""".formatted(query));
        String all =
                "SELECT * FROM (SELECT * FROM v UNION ALL SELECT * FROM plain UNION ALL SELECT * FROM far) x ORDER BY 1";
        String before = rows(rows.formatted("t") + all);
        List<String> ids = ids();

        engine.execute("DELETE FROM t; DELETE FROM o; ALTER TABLE t " + change);

        String again = rows.formatted(change.endsWith("TO u") ? "u" : "t") + all;
        assertThat(textOf("v")).endsWith(" " + text);
        assertThat(rows(again)).isEqualTo(before);
        assertThat(ids()).isEqualTo(ids);
        assertThat(Answers.rows(replay(), again)).isEqualTo(before);
    }

    @Test
    void everyKindOfThingCanBeRenamed() {
        engine.execute("""
                CREATE SCHEMA s; CREATE POOL p; CREATE FUNCTION twice(n int) RETURNS int RETURN 2 * n;
                CREATE TABLE s.t (id int PRIMARY KEY, a int) WITH (topic = 't'); CREATE INDEX i ON s.t (a);
                CREATE MATERIALIZED VIEW s.v AS SELECT id, twice(a) FROM s.t; CREATE MATERIALIZED VIEW w WITH (pool = 'p') AS SELECT sum(twice) FROM s.v;
                CREATE MATERIALIZED VIEW top AS SELECT max(twice) FROM s.v;
                CREATE SINK k FROM w WITH (topic = 'out', partitions = 1); COMMENT ON COLUMN s.v.twice IS 'doubled'""");
        send("1", "{'a': 1}");
        List<String> ids = ids();

        engine.execute("""
                ALTER INDEX s.i RENAME TO j; ALTER SCHEMA s RENAME TO "S 2"; ALTER FUNCTION twice RENAME TO doubled; ALTER POOL p RENAME TO q;
                ALTER MATERIALIZED VIEW "S 2".v RENAME COLUMN twice TO d; ALTER TABLE w RENAME TO total; ALTER SINK k RENAME TO l;
                ALTER TABLE "S 2".t RENAME a TO b; ALTER TABLE "S 2".t RENAME id TO k""");
        send("{\"id\": 2}", "{'a': 5, 'b': 100}");

        assertThat(rows("SELECT * FROM total, top, (SELECT k FROM \"S 2\".t WHERE b = 5) x"))
                .isEqualTo("[[12,10,2]]");
        assertThat(ids()).isEqualTo(ids);
        assertThat(rows("DESCRIBE \"S 2\".v")).contains("[\"d\",\"integer\",true,false,null,\"doubled\"]");
        engine.timeline().runFor(5000);
        assertThat(engine.engine().sinks().status("l").epoch())
                .isEqualTo(engine.state("total").epoch());
        assertThat(Answers.rows(replay(), "SELECT name FROM (VALUES ('x')) n (name), total, top"))
                .isEqualTo("[[\"x\"]]");
    }

    @Test
    void aSubscriberNeverGetsTheRowsOfAViewThatHasOnlyHadItsName() {
        engine.execute(
                "CREATE TABLE o (n int); CREATE MATERIALIZED VIEW a AS SELECT * FROM o; CREATE MATERIALIZED VIEW b AS SELECT -n AS n FROM o");
        Subscription first = engine.subscribe("a");
        engine.drain(first);
        engine.engine().execute("ALTER VIEW a RENAME TO c; ALTER VIEW b RENAME TO a", List.of());
        Subscription second = engine.subscribe("a");
        engine.execute("INSERT INTO o VALUES (1)");

        assertThatThrownBy(() -> engine.drain(first)).hasMessageContaining("renamed");
        assertThat(engine.drain(second).stream().map(Event::changes).filter(batch -> !batch.isEmpty()))
                .singleElement()
                .satisfies(batch ->
                        assertThat(((LongColumn) batch.column(0)).get(0)).isEqualTo(-1));
    }

    @Test
    void aWatermarkGoesOnUnderOtherNamesAndANewTableMayTakeTheOld() {
        String table =
                "CREATE TABLE t (x int, at timestamp, WATERMARK FOR at AS at - interval '1 second') WITH (topic = '%s', timestamp_unit = 'at seconds')";
        engine.createTopic("single", 1);
        engine.execute(
                table.formatted("single")
                        + "; CREATE MATERIALIZED VIEW v AS SELECT window_start, count(*) FROM tumble(t, at, interval '1 minute') GROUP BY 1 EMIT FINAL");
        IntConsumer at = seconds -> engine.produce("single", 0, null, ("{\"at\": " + seconds + "}").getBytes(UTF_8));
        IntStream.of(1, 2, 70).forEach(at);

        engine.execute(
                "SELECT * FROM v; ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME at TO seen; ALTER TABLE u DROP x; ALTER TABLE u SET (idle_timeout = '1 hour');"
                        + table.formatted("t"));
        IntStream.of(3, 130).forEach(at);

        assertThat(rows("SELECT count FROM v ORDER BY window_start")).isEqualTo("[[2],[1]]");
        assertThat(textOf("u")).contains("WATERMARK FOR seen AS seen -", "'seen seconds'");
        assertThat(engine.find("t").orElseThrow().table().stateName())
                .isNotEqualTo(engine.find("u").orElseThrow().table().stateName());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "PRIMARY KEY"})
    void anOwnTableKeepsItsRowsThroughChangesOfItsColumns(String key) {
        engine.execute("""
                CREATE TABLE o (id int %s, gone int, a text); CREATE INDEX ON o (a); CREATE POOL p;
                INSERT INTO o SELECT n, n, n::text FROM generate_series(1, 40) n; INSERT INTO o VALUES (0, 0, 'no number'); DELETE FROM o WHERE id = 0;
                CREATE MATERIALIZED VIEW near AS SELECT count(*), sum(a::int) FROM o;
                CREATE MATERIALIZED VIEW far WITH (pool = 'p') AS SELECT count(DISTINCT id), sum(a::int) FROM o""".formatted(key));

        engine.execute("""
                ALTER TABLE o DROP COLUMN gone; DELETE FROM o WHERE id > 30;
                ALTER TABLE o ADD gone int NOT NULL DEFAULT 7; ALTER TABLE o ALTER a TYPE int USING a::int; DELETE FROM o WHERE id > 20;
                ALTER TABLE o ALTER id TYPE text; ALTER TABLE o ALTER gone SET DEFAULT 8; DELETE FROM o WHERE a > 10;
                INSERT INTO o VALUES ('x', 100); UPDATE o SET a = a + 1 WHERE id = '3'""");
        engine.timeline().runFor(70_000);
        TestEngine restarted = TestEngine.on(engine.broker(), TestEngine.SLICED);
        Result result = restarted.execute(
                "SELECT *, (SELECT sum(gone) FROM o), (SELECT id FROM o WHERE a = 100) FROM near, far");

        assertThat(Answers.of(result)).isEqualTo("[[11,156,11,156,78,\"x\"]]");
        assertThat(result.errorCount()).isZero();
        assertThat(Answers.rows(restarted, "SELECT a FROM o WHERE id = '3'")).isEqualTo("[[4]]");
        restarted.execute("DROP TABLE o CASCADE");
        restarted.timeline().runFor(10_000);
        assertThat(engine.broker().topics()).noneMatch(topic -> topic.contains("-table-"));
    }

    @Test
    void whileATableIsBeingAlteredItTakesNoRowThatCouldNotStay() {
        engine.execute("CREATE TABLE o (id int PRIMARY KEY, a bigint)");
        try (Session open = engine.engine().openSession(Caller.OWNER)) {
            open.prepare("BEGIN; INSERT INTO o VALUES (5, 5)", List.of())
                    .forEach(statement -> open.execute(statement, List.of()));
            engine.engine()
                    .definitions()
                    .apply(new DefinitionFiles.Request(
                            "CREATE TABLE o (id int PRIMARY KEY, a smallint)", false, false));

            assertThatThrownBy(() -> engine.engine().execute("INSERT INTO o VALUES (1, 100000)", List.of()))
                    .hasMessageContaining("is being altered");
            engine.execute("INSERT INTO o VALUES (2, 2)");
            assertThatThrownBy(
                            () -> open.execute(open.prepare("COMMIT", List.of()).get(0), List.of()))
                    .hasMessageContaining("altered meanwhile");
        }
        assertThat(rows("SELECT * FROM o")).isEqualTo("[[2,2]]");
    }

    @Test
    void aStoredTableKeepsExpiredRowsAndTheirFaultsWhenColumnsGoOrWiden() {
        engine.execute(
                "CREATE TABLE s (id int PRIMARY KEY, gone int, a int, b int) WITH (topic = 't'); CREATE MATERIALIZED VIEW v AS SELECT sum(a) FROM s");
        send("1", "{'gone': 'bad', 'a': 1, 'b': 2}");
        send("2", "{'a': 10, 'b': 'bad'}");
        engine.execute("SELECT * FROM v");
        engine.broker().truncate(new Partition("t", 0), 2);
        send("3", "{'a': 3000000000}");

        engine.execute(
                "ALTER TABLE s DROP gone; ALTER TABLE s ALTER a TYPE numeric(12, 1); ALTER TABLE s ALTER id TYPE bigint");

        assertThat(rows("SELECT id, a FROM s ORDER BY id")).isEqualTo("[[1,1.0],[2,10.0],[3,3000000000.0]]");
        assertThat(rows("SELECT id, b FROM s ORDER BY id")).isEqualTo("[[1,2],[3,null]]");
        assertThat(engine.execute("SELECT * FROM s").errorCount()).isEqualTo(1);
    }

    @Test
    void aTablesOptionsChangeUnderItsViewsAndWhereItStartedStays() {
        send("1", "{'id': 1, 'a': 1}");
        engine.execute(
                "CREATE TABLE e (id int, a int) WITH (topic = 't', start = 'latest'); CREATE MATERIALIZED VIEW v AS SELECT sum(a) FROM e");
        send("2", "{'id': 2, 'a': 20}");
        send("2", "{'id': 2, 'a': 300}");

        assertThat(rows("ALTER TABLE e ALTER a TYPE smallint; SELECT * FROM v")).isEqualTo("[[320]]");
        assertThat(rows("ALTER TABLE e RESET (start); SELECT * FROM v")).isEqualTo("[[321]]");
        assertThat(rows("CREATE OR REPLACE TABLE e (id int PRIMARY KEY, a int) WITH (topic = 't'); SELECT * FROM v"))
                .isEqualTo("[[301]]");
        engine.createTopic("empty", 1);
        assertThat(rows("ALTER TABLE e SET (topic = 'empty'); SELECT * FROM v")).isEqualTo("[[null]]");
        assertThat(textOf("e"))
                .isEqualTo("CREATE OR REPLACE TABLE e (id int PRIMARY KEY, a int) WITH (topic = 'empty')");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ALTER TABLE o DROP a                                   | cannot alter "o" because view "v" cannot follow: column "a" does not exist
            ALTER TABLE e DROP a                                   | view "w" cannot follow
            ALTER TABLE o DROP id                                  | it is in the key
            ALTER TABLE o DROP nothing                             | column "nothing" does not exist
            ALTER TABLE o ALTER b TYPE int                         | say how with
            ALTER TABLE o ALTER b TYPE int USING b::int            | invalid input syntax
            ALTER TABLE o ALTER id TYPE real                       | could make two keys equal
            ALTER TABLE o ALTER c SET NOT NULL                     | column "c" contains null values
            ALTER TABLE o ADD d int NOT NULL                       | column "d" contains null values
            ALTER TABLE o ADD d uuid DEFAULT gen_random_uuid()     | differs from row to row
            ALTER TABLE o ALTER c TYPE date USING now()            | USING with anything but
            ALTER TABLE o SET (partitions = 7)                     | changing the partitions
            ALTER TABLE o SET (topic = 't')                        | a change between
            ALTER TABLE e SET (colour = 'red')                     | unrecognized option "colour"
            ALTER TABLE e ADD z int FIELD 'a'                      | two columns would be called "a"
            ALTER TABLE o RENAME a TO b                            | already exists
            ALTER TABLE o RENAME TO v                              | already exists
            ALTER VIEW v RENAME a TO z                             | sink "s" writes it
            CREATE OR REPLACE TABLE o (id int PRIMARY KEY)         | would lose its column "a"
            """)
    void whatWouldLoseOrBreakSomethingIsRefusedByName(String sql, String cause) {
        engine.execute("""
                CREATE TABLE o (id int PRIMARY KEY, a int, b text, c int); INSERT INTO o VALUES (1, 1, 'x'); CREATE TABLE e (a int, b int) WITH (topic = 't');
                CREATE MATERIALIZED VIEW v AS SELECT a FROM o; CREATE VIEW w AS SELECT a FROM e; CREATE SINK s FROM v WITH (topic = 'out')""");
        String before = engine.engine().definitions().dump();

        assertThatThrownBy(() -> engine.execute(sql))
                .isInstanceOf(SqlException.class)
                .hasMessageContaining(cause);
        assertThat(engine.engine().definitions().dump()).isEqualTo(before);
    }
}
