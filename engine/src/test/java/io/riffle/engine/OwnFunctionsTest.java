package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;

/** CREATE FUNCTION, and what depends on it. */
class OwnFunctionsTest {
    private static final String GROSS = "FUNCTION gross(net int) RETURNS int LANGUAGE sql RETURN net * ";

    private final TestEngine engine = new TestEngine(Answers.TINY, 1, Optional.empty());

    OwnFunctionsTest() {
        engine.execute(
                "CREATE TABLE t (k int, n int) WITH (partitions = 2); INSERT INTO t VALUES (1, 10), (1, 20), (2, 5)");
        engine.execute("CREATE " + GROSS + 2);
    }

    private String rows(String sql) {
        return Answers.rows(engine, sql);
    }

    @Test
    void replacingOneBuildsAllThatCallsItAgain() {
        engine.execute("""
                CREATE FUNCTION twice_gross(net int) RETURNS int RETURN gross(gross(net));
                CREATE VIEW plain AS SELECT k, twice_gross(n) AS n FROM t;
                CREATE MATERIALIZED VIEW sums AS SELECT k, sum(n) AS n FROM plain GROUP BY k;
                CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM sums""");
        assertThat(rows("SELECT * FROM total")).isEqualTo("[[140]]");

        engine.execute("CREATE OR REPLACE " + GROSS + 3);
        engine.timeline().runFor(10_000);
        engine.execute("DELETE FROM t WHERE n = 20");

        assertThat(rows("SELECT * FROM sums ORDER BY k")).isEqualTo("[[1,90],[2,45]]");
        assertThat(rows("SELECT * FROM total")).isEqualTo("[[135]]");
    }

    @Test
    void aReplacementThatBreaksACallerChangesNothing() {
        engine.execute(
                "CREATE MATERIALIZED VIEW v AS SELECT sum(gross(net => n)) FROM t; CREATE FUNCTION above(n int) RETURNS int RETURN gross(n)");

        assertThatThrownBy(() -> engine.execute("CREATE OR REPLACE FUNCTION gross(other int) RETURNS int RETURN 0"))
                .hasMessageContaining("gross");
        assertThatThrownBy(() -> engine.execute("CREATE OR REPLACE FUNCTION gross(net int) RETURNS text RETURN 'a'"))
                .hasMessageContaining("cannot change the return type");
        assertThatThrownBy(
                        () -> engine.execute("CREATE OR REPLACE FUNCTION gross(net int) RETURNS int RETURN above(net)"))
                .hasMessageContaining("calls itself");
        assertThat(rows("SELECT *, above(1) FROM v")).isEqualTo("[[70,2]]");
    }

    @Test
    void whatIsCalledOrReadIsDroppedOnlyWithItsCallers() {
        engine.execute("""
                CREATE TABLE rates (r int);
                CREATE FUNCTION rate() RETURNS int AS 'SELECT max(r) FROM rates' LANGUAGE sql;
                CREATE MATERIALIZED VIEW v AS SELECT gross(n) FROM t""");

        assertThatThrownBy(() -> engine.execute("DROP FUNCTION gross")).hasMessageContaining("depend on it: v;");
        assertThatThrownBy(() -> engine.execute("DROP TABLE rates")).hasMessageContaining("rate()");
        assertThat(engine.execute("SHOW FUNCTIONS").rowCount()).isEqualTo(2);

        engine.execute("DROP FUNCTION gross(int) CASCADE; DROP TABLE rates CASCADE; DROP FUNCTION IF EXISTS gross");

        assertThat(engine.find("v")).isEmpty();
        assertThat(rows("SHOW FUNCTIONS")).isEqualTo("[]");
    }

    @Test
    void aBodyFollowsTheTablesThatItReads() {
        engine.execute("""
                CREATE TABLE names (k int PRIMARY KEY, name text);
                CREATE FUNCTION name_of(wanted int) RETURNS text LANGUAGE sql AS $$ SELECT name FROM names WHERE k = wanted $$;
                CREATE MATERIALIZED VIEW v AS SELECT name_of(k) AS name, sum(n) FROM t GROUP BY 1;
                INSERT INTO names VALUES (1, 'one')""");
        assertThat(rows("SELECT * FROM v ORDER BY 1")).isEqualTo("[[\"one\",30],[null,5]]");

        engine.execute("INSERT INTO names VALUES (2, 'one')");

        assertThat(rows("SELECT * FROM v")).isEqualTo("[[\"one\",35]]");
    }

    @Test
    void aLaterOverloadDoesNotChangeAViewThatStands() {
        engine.execute("""
                CREATE FUNCTION kind(x numeric) RETURNS text RETURN 'numeric';
                CREATE MATERIALIZED VIEW v AS SELECT kind(n), count(*) FROM t GROUP BY 1;
                CREATE FUNCTION kind(x int) RETURNS text RETURN 'int';
                DELETE FROM t WHERE k = 2""");

        assertThat(rows("SELECT *, kind(1), kind(1.5) FROM v")).isEqualTo("[[\"numeric\",2,\"int\",\"numeric\"]]");
        assertThatThrownBy(() -> engine.execute("DROP FUNCTION kind")).hasMessageContaining("not unique");
    }

    @Test
    void aScriptOfDefinitionsCanRunAtEveryStart() {
        engine.engine().initialize("create " + GROSS + "2; CREATE FUNCTION one() RETURNS int RETURN 1");
        engine.engine().initialize("CREATE OR REPLACE FUNCTION one() RETURNS int RETURN 1");

        assertThatThrownBy(() -> engine.engine().initialize("CREATE " + GROSS + 3))
                .hasMessageContaining("does not say OR REPLACE");
        assertThat(rows("SELECT gross(one())")).isEqualTo("[[2]]");
    }
}
