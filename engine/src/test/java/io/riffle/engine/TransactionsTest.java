package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.kafka.Partition;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Caller;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TransactionsTest {
    private final TestEngine engine = new TestEngine(TestEngine.TINY, 1, Optional.empty());
    private final Session one = engine.engine().openSession(Caller.OWNER);
    private final Session other = engine.engine().openSession(Caller.OWNER);

    @BeforeEach
    void createTables() {
        engine.execute("""
                CREATE TABLE a (id int PRIMARY KEY, n int);
                CREATE TABLE b (n int);
                CREATE INDEX ON a (n);
                INSERT INTO a VALUES (1, 10), (2, 20);
                CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM (SELECT n FROM a UNION ALL SELECT n FROM b) AS all_rows""");
    }

    private static List<Long> run(Session session, String sql) {
        Result last = null;
        for (SqlStatement statement : SqlStatement.parse(sql)) {
            last = session.execute(new Prepared(statement, List.of()), List.of());
        }
        return JavaValues.rows(Value.class, last).stream()
                .map(Value::n)
                .sorted()
                .toList();
    }

    private record Value(long n) {}

    private static void assertFails(Session session, String sql, SqlState state) {
        assertThatThrownBy(() -> run(session, sql))
                .isInstanceOfSatisfying(
                        SqlException.class, e -> assertThat(e.state()).isEqualTo(state));
    }

    @Test
    void itReadsItsOwnWritesWhichNobodyElseSeesBeforeTheCommit() {
        run(
                one,
                "BEGIN; UPDATE a SET n = n - 5 WHERE id = 1; INSERT INTO b VALUES (2), (3); UPDATE b SET n = n + 1 WHERE n = 2");
        assertThat(run(one, "SELECT a.n FROM a JOIN b ON a.n = b.n + 2")).containsExactly(5L, 5L);
        assertThat(run(one, "SELECT n FROM a WHERE n = 5")).containsExactly(5L);
        assertThat(run(other, "SELECT n FROM a UNION ALL SELECT n FROM b")).containsExactly(10L, 20L);
        run(one, "COMMIT");
        assertThat(run(other, "SELECT n FROM total")).containsExactly(31L);
    }

    @Test
    void itReadsOneEpochThroughout() {
        assertThat(run(one, "BEGIN; SELECT n FROM a")).containsExactly(10L, 20L);
        run(other, "INSERT INTO b VALUES (1); DELETE FROM a WHERE id = 1; SELECT n FROM total");
        engine.timeline().runFor(5000);
        assertThat(run(one, "SELECT n FROM b")).isEmpty();
        assertThat(run(one, "SELECT n FROM total")).containsExactly(30L);
        assertThat(run(one, "COMMIT; SELECT n FROM total")).containsExactly(21L);
    }

    @Test
    void noUpdateIsLost() {
        run(one, "BEGIN; INSERT INTO b VALUES (7); UPDATE a SET n = n + 1 WHERE id = 1");
        run(other, "UPDATE a SET n = n + 1 WHERE id = 1");
        assertFails(one, "COMMIT", SqlState.SERIALIZATION_FAILURE);
        assertThat(run(one, "SELECT n FROM a UNION ALL SELECT n FROM b")).containsExactly(11L, 20L);
    }

    @Test
    void aKeyIsTakenOnce() {
        assertFails(one, "BEGIN; INSERT INTO a VALUES (1, 1)", SqlState.UNIQUE_VIOLATION);
        assertFails(one, "SELECT 1 AS n", SqlState.IN_FAILED_SQL_TRANSACTION);
        run(one, "COMMIT; BEGIN; INSERT INTO a VALUES (3, 1)");
        run(other, "INSERT INTO a VALUES (3, 2)");
        assertFails(one, "COMMIT", SqlState.UNIQUE_VIOLATION);
    }

    @Test
    void aViewThatWouldBeStaleIsRefused() {
        assertFails(one, "BEGIN; INSERT INTO b VALUES (1); SELECT n FROM total", SqlState.FEATURE_NOT_SUPPORTED);
    }

    @Test
    void aRollbackUndoesDefinitionsToo() {
        run(
                one,
                "BEGIN; CREATE TABLE c (n int); INSERT INTO c VALUES (1); INSERT INTO b VALUES (1); DROP TABLE a CASCADE; ROLLBACK");
        assertThat(engine.find("c")).isEmpty();
        assertThat(run(one, "SELECT n FROM total")).containsExactly(30L);
        run(
                one,
                "BEGIN; DROP TABLE IF EXISTS c; CREATE TABLE c (n int); INSERT INTO c VALUES (1); DROP VIEW total; COMMIT");
        assertThat(engine.find("total")).isEmpty();
        assertThat(run(one, "SELECT n FROM c")).containsExactly(1L);
    }

    @Test
    void aRequestMustEndItsTransaction() {
        assertThatThrownBy(() -> engine.execute("BEGIN; INSERT INTO b VALUES (1)"))
                .hasMessageContaining("has no COMMIT");
        assertFails(one, "BEGIN READ ONLY; INSERT INTO b VALUES (1)", SqlState.READ_ONLY_SQL_TRANSACTION);
        assertThat(run(other, "SELECT n FROM b")).isEmpty();
    }

    @Test
    void aTopicIsCutDownToTheRowsThatStandOnceAllViewsHaveReadIt() {
        engine.execute("CREATE POOL far; CREATE MATERIALIZED VIEW early WITH (pool = 'far') AS SELECT n FROM a");
        engine.execute("ALTER MATERIALIZED VIEW early PAUSE");
        List<Partition> partitions =
                Partition.of(engine.find("a").orElseThrow().table().topic(), 4);
        IntStream.range(0, 300).forEach(round -> run(one, "UPDATE a SET n = n + 1"));
        engine.timeline().runFor(10_000);
        assertThat(partitions).allMatch(partition -> engine.broker().start(partition) == 0);

        engine.execute("ALTER MATERIALIZED VIEW early RESUME");
        engine.timeline().runFor(20_000);
        assertThat(partitions.stream()
                        .mapToLong(partition ->
                                engine.broker().end(partition) - engine.broker().start(partition))
                        .sum())
                .isLessThan(50);
        engine.execute("CREATE MATERIALIZED VIEW late WITH (pool = 'far') AS SELECT n FROM a");
        assertThat(run(one, "SELECT n FROM late"))
                .isEqualTo(run(one, "SELECT n FROM early"))
                .containsExactly(310L, 320L);
    }

    @Test
    void aRowMayBeLargerThanAMessage() {
        engine.execute("CREATE TABLE c (t text); INSERT INTO c VALUES ('" + "x".repeat(2_500_000) + "'), ('y')");
        assertThat(run(one, "SELECT length(t) AS n FROM c")).containsExactly(1L, 2_500_000L);
    }
}
