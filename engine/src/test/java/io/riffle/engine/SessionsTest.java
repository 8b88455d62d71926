package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.Type;
import io.riffle.engine.conformance.Answer;
import io.riffle.engine.conformance.Postgres;
import io.riffle.sql.Command;
import io.riffle.sql.schema.Access;
import io.riffle.sql.schema.Caller;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What applications send: parameters, the forms of writes, settings, schemas, the catalog, and callers that may see only a part. */
class SessionsTest {
    private final TestEngine engine = new TestEngine(TestEngine.TINY, 1, Optional.empty());
    private final Session session = engine.engine().openSession(Caller.OWNER);

    @BeforeEach
    void createTables() {
        engine.execute("""
                CREATE TABLE a (id int PRIMARY KEY, owner text, n numeric(6,2) DEFAULT 1 + 0.5);
                CREATE INDEX ON a (owner, n DESC);
                INSERT INTO a VALUES (1, 'ann', 10), (2, 'bob', 20), (3, 'ann', 30);
                CREATE MATERIALIZED VIEW v AS SELECT * FROM a;
                CREATE INDEX ON v (n)""");
        engine.execute("SELECT * FROM v");
    }

    private static String run(Session in, String sql, String... parameters) {
        String rows = "";
        for (Prepared statement : in.prepare(sql, List.of())) {
            rows = Answer.of(in.execute(statement, Arrays.asList(parameters)))
                    .rows()
                    .toString();
        }
        return rows;
    }

    private static void assertFails(Session in, String sql, SqlState state, String detail) {
        assertThatThrownBy(() -> run(in, sql)).isInstanceOfSatisfying(SqlException.class, failure -> {
            assertThat(failure.detail()).contains(detail);
            assertThat(failure.state()).isEqualTo(state);
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT id FROM a WHERE id = $1                                | 2         | integer        | [[2]]
            SELECT id FROM a WHERE id = ANY($1) ORDER BY 1                | [3, 1, 9] | integer[]      | [[1], [3]]
            SELECT id FROM a WHERE id IN ($1, $2 + 1) ORDER BY 1          | 1;2       | integer;integer | [[1], [3]]
            SELECT id FROM a WHERE owner = $1 AND n > $2                  | ann;10.001 | text;numeric  | [[3]]
            SELECT id FROM a WHERE owner = $1 AND n <= $2                 | ann;29.999 | text;numeric  | [[1]]
            SELECT id FROM a WHERE $1 IS NULL OR id = $1                  | 1         | integer        | [[1]]
            SELECT id FROM a ORDER BY id LIMIT $1 OFFSET $2               | 1;1       | bigint;bigint  | [[2]]
            SELECT $1, $2::date + 1                                       | x;2024-02-28 | text;date   | [[x, 2024-02-29]]
            SELECT ntile($1) OVER (ORDER BY id) FROM a WHERE id < 3       | 2         | text           | [[1], [2]]
            UPDATE a SET n = n + $1 WHERE id = $2 RETURNING n             | 0.256;1   | numeric;integer | [[10.26]]
            """)
    void parametersTakeTheTypesOfTheirPlaces(String sql, String values, String types, String rows) {
        assertThat(session.describe(session.prepare(sql, List.of()).get(0)).parameters())
                .map(Type::toString)
                .containsExactly(types.split(";"));
        assertThat(run(session, sql, values.split(";"))).isEqualTo(rows);
    }

    @Test
    void aPlanIsKeptUntilTheCatalogChanges() {
        Prepared prepared =
                session.prepare("SELECT * FROM v WHERE id = $1", List.of()).get(0);
        CatalogSchema schema = (CatalogSchema) engine.engine().schema();
        Supplier<Node.View> planned = () -> ((Command.Select)
                        prepared.bind(schema, List.of("1"), 0, Optional.empty()).command())
                .plan()
                .view();

        assertThat(planned.get()).isSameAs(planned.get());
        assertThat(run(session, "SELECT id FROM a WHERE id > $1", (String) null))
                .isEqualTo("[]");
        engine.execute("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT id, 7 AS n FROM a");
        assertThat(Answer.of(session.execute(prepared, List.of("1"))).rows()).hasToString("[[1, 7]]");
    }

    @Test
    void writesAndTimeZonesAreAsInPostgres() throws Exception {
        assumeTrue(Postgres.installed().isPresent());
        try (Postgres postgres = new Postgres(Postgres.installed().orElseThrow());
                InputStream file = getClass().getResourceAsStream("sessions.txt")) {
            for (String sql : new String(file.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("--"))
                    .toList()) {
                boolean answers = sql.startsWith("SELECT") || sql.startsWith("WITH") || sql.contains("RETURNING");
                String expected;
                String actual;
                try {
                    postgres.execute(answers ? "" : sql);
                    expected = answers ? postgres.query(sql).rows().toString() : "[]";
                } catch (SQLException e) {
                    expected = e.getSQLState();
                }
                try {
                    actual = SessionZone.during(session.settings().zone(), () -> run(session, sql));
                } catch (SqlException e) {
                    actual = e.state().code();
                }
                assertThat(actual).as(sql).isEqualTo(expected);
            }
        }
    }

    @Test
    void eachRowHasItsOwnChance() {
        run(
                session,
                "CREATE TABLE u (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), n int); INSERT INTO u (n) SELECT 1 FROM a");
        assertThat(run(session, "INSERT INTO u VALUES (DEFAULT, 1), (DEFAULT, 1); SELECT count(DISTINCT id) FROM u"))
                .isEqualTo("[[5]]");
    }

    @Test
    void aViewAndAMessageMeanTheSameInEveryZone() {
        engine.createTopic("times", 1);
        engine.produce("times", 0, null, "{\"at\": \"2024-01-01 23:00\"}".getBytes(UTF_8));
        run(session, """
                SET TIME ZONE 'Asia/Tokyo';
                CREATE TABLE times (at timestamptz) WITH (topic = 'times');
                CREATE MATERIALIZED VIEW days AS SELECT at::date AS day, at > '2024-01-02' AS is_later FROM times""");
        assertThat(run(session, "SELECT *, (SELECT at::text FROM times) FROM days"))
                .isEqualTo("[[2024-01-01, f, 2024-01-02 08:00:00+09]]");
    }

    @Test
    void theLatestEpochIsReadAtOnceButHasTheSessionsOwnWrites() {
        Session other = engine.engine().openSession(Caller.OWNER);
        run(session, "SET riffle.read = latest");
        for (int round = 0; round < 5; round++) {
            run(session, "UPDATE a SET n = " + round);
            assertThat(run(session, "SELECT max(v.n) = max(a.n), min(v.n) FROM v, a"))
                    .isEqualTo("[[t, " + round + ".00]]");
            run(session, "BEGIN; UPDATE a SET n = n + 10; COMMIT");
            assertThat(run(session, "SELECT n FROM v WHERE id = 1")).isEqualTo("[[1" + round + ".00]]");
        }
        run(other, "ALTER MATERIALIZED VIEW v PAUSE");
        engine.execute("DELETE FROM a");
        assertThat(run(session, "SELECT count(*) FROM v")).isEqualTo("[[3]]");
        assertFails(other, "SELECT count(*) FROM v", SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "paused");
    }

    @Test
    void aSearchPathIsWrittenIntoDefinitions() {
        run(session, """
                CREATE SCHEMA "My s"; SET search_path = "My s", public;
                CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1), (9); CREATE INDEX by_id ON a (id DESC);
                CREATE MATERIALIZED VIEW both_of AS WITH a AS (SELECT id FROM a) SELECT id FROM a WHERE id IN (SELECT id FROM v) ORDER BY id;
                CREATE VIEW plain AS SELECT * FROM both_of; COMMENT ON COLUMN both_of.id IS 'kept';
                CREATE OR REPLACE MATERIALIZED VIEW both_of AS SELECT a.id FROM a JOIN v USING (id)""");
        assertFails(session, "SELECT 1 FROM a WHERE nope", SqlState.UNDEFINED_COLUMN, "(line 1, column 23)");
        assertThat(
                        run(
                                session,
                                "RESET search_path; SELECT id, col_description('\"My s\".both_of'::regclass, 1) FROM \"My s\".plain"))
                .isEqualTo("[[1, kept]]");
        assertThat(run(session, "SELECT schemaname, indexname FROM pg_indexes WHERE tablename = 'a' ORDER BY 1, 2"))
                .isEqualTo("[[My s, a_pkey], [My s, by_id], [public, a_owner_n_idx], [public, a_pkey]]");
        assertFails(session, "DROP SCHEMA \"My s\"", SqlState.DEPENDENT_OBJECTS_STILL_EXIST, "My s.a");
        assertThat(
                        run(
                                session,
                                "DROP SCHEMA \"My s\" CASCADE; SELECT count(*) FROM pg_class WHERE relname IN ('a', 'by_id', 'plain')"))
                .isEqualTo("[[1]]");
    }

    @Test
    void aLimitedCallerFindsNoTraceOfTheRest() {
        Session ann = engine.engine()
                .openSession(Caller.of(new Access(false, Map.of("v", Map.of("owner", "ann"), "a", Map.of()))));

        assertThat(run(ann, "SELECT count(*), (SELECT count(*) FROM v x JOIN v y USING (id)) FROM v"))
                .isEqualTo("[[2, 2]]");
        assertThat(run(
                        ann,
                        "SELECT id FROM v WHERE 1 / (n - 20) > 0 AND CASE WHEN id = 2 THEN owner::int ELSE 1 END = 1"))
                .isEqualTo("[[3]]");
        assertThat(run(ann, "SELECT id FROM v WHERE n >= 20 ORDER BY n LIMIT 1"))
                .isEqualTo("[[3]]");
        assertThat(run(ann, "SELECT x FROM generate_series(1, 3) x WHERE EXISTS (SELECT 1 FROM v WHERE id = x)"))
                .isEqualTo("[[1], [3]]");
        assertThat(
                        run(
                                ann,
                                "SELECT relname, reltuples, pg_get_viewdef(oid), to_regclass('a') FROM pg_class WHERE relnamespace = 2200 ORDER BY 1"))
                .isEqualTo("[[v, -1, null, null], [v_n_idx, -1, null, null]]");
        assertFails(ann, "SELECT * FROM a", SqlState.UNDEFINED_TABLE, "\"a\" does not exist");
        for (String sql : List.of(
                "SHOW VIEWS", "SHOW TOPICS", "EXPLAIN SELECT * FROM v", "DELETE FROM a", "COMMENT ON VIEW v IS ''")) {
            assertFails(ann, sql, SqlState.INSUFFICIENT_PRIVILEGE, "only SELECT");
        }
        engine.execute("ALTER MATERIALIZED VIEW v PAUSE; DELETE FROM a");
        assertFails(ann, "SELECT * FROM v", SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "the view cannot be read now");
    }
}
