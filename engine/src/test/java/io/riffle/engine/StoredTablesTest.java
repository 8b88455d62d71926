package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.topology.operator.Dataflow;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StoredTablesTest extends EngineCases {
    private static final String ALL = "SELECT * FROM t ORDER BY id";

    @BeforeEach
    void createTable() {
        engine.createTopic("t", 2);
        engine.execute("CREATE TABLE t (id int PRIMARY KEY, a int, b int) WITH (topic = 't')");
    }

    @Test
    void aTableIsStoredOnceAndOutlivesItsTopic() {
        IntStream.range(0, 40).forEach(id -> send("t", id % 2, "" + id, "{'a':%s,'b':1}".formatted(id % 2)));
        expire("t", 0);
        engine.execute("CREATE MATERIALIZED VIEW v AS SELECT a, sum(b) FROM t GROUP BY a");

        assertThat(rows("SELECT * FROM v ORDER BY a")).isEqualTo("[[0,20],[1,20]]");
        assertThat(rows("SELECT count(*) FROM t")).isEqualTo("[[40]]");
        assertThat(census("t").arrangements().stream()
                        .mapToLong(Dataflow.Usage::records)
                        .sum())
                .isEqualTo(40);
        assertThat(census("v").arrangements()).allMatch(part -> part.records() <= 2);
    }

    @Test
    void deletedKeysAreForgottenWithTheMessagesThatTheyOvertook() {
        IntStream.range(0, 40).forEach(id -> send("t", 0, "" + id, "{'a':1}"));
        IntStream.range(0, 40).forEach(id -> send("t", id % 2, "" + id, null));

        assertThat(census("t").bytes()).isZero();
        send("t", 1, "3", "{'a':2}");
        assertThat(rows(ALL)).isEqualTo("[[3,2,null]]");
    }

    @Test
    void aBadValueIsAnErrorOnlyOfThoseThatUseItsColumn() {
        engine.execute("""
                CREATE INDEX ON t (b);
                CREATE MATERIALIZED VIEW of_a AS SELECT id, a FROM t;
                CREATE MATERIALIZED VIEW of_both AS SELECT a + b FROM t;
                CREATE MATERIALIZED VIEW joined AS SELECT x.id FROM t x JOIN t y ON x.b = y.id""");
        send("t", 0, "1", "{'a':'bad','b':1}");
        send("t", 0, "2", "{'a':2,'b':'bad'}");
        send("t", 1, "3", "{'a':'bad','b':'bad'}");
        send("t", 1, "4", "{broken");
        send("t", 1, "5", "{'a':5,'b':5}");

        assertAnswer("SELECT * FROM of_a ORDER BY 1", "[[2,2],[5,5]]", 3);
        assertAnswer("SELECT * FROM of_both", "[[10]]", 4);
        assertAnswer("SELECT * FROM joined ORDER BY 1", "[[1],[5]]", 3);
        assertAnswer("SELECT count(*) FROM t", "[[4]]", 1);
        assertAnswer("SELECT id FROM t WHERE b = 1", "[[1]]", 3);
        assertAnswer("SELECT id FROM t WHERE b IS NULL", "[]", 3);

        send("t", 1, "3", "{'a':3,'b':'bad'}");
        send("t", 1, "4", null);
        assertAnswer("SELECT * FROM of_a ORDER BY 1", "[[2,2],[3,3],[5,5]]", 1);
    }

    private void assertAnswer(String query, String rows, long errors) {
        Result result = engine.execute(query);
        assertThat(Answers.of(result)).as(query).isEqualTo(rows);
        assertThat(result.errorCount()).as(query).isEqualTo(errors);
    }

    @Test
    void aNewColumnIsFilledFromTheTopicWhileViewsAndIndexesGoOn() {
        send("t", 0, "1", "{'a':1,'c':'x'}");
        engine.execute("CREATE INDEX ON t (a); CREATE MATERIALIZED VIEW v AS SELECT * FROM t");
        String view = id("v");

        engine.execute("ALTER TABLE t ADD COLUMN c text");
        send("t", 1, "2", "{'a':1,'c':'y'}");

        assertThat(rows("SELECT c FROM t WHERE a = 1 ORDER BY c")).isEqualTo("[[\"x\"],[\"y\"]]");
        assertThat(rows("SELECT * FROM v ORDER BY id")).isEqualTo("[[1,1,null],[2,1,null]]");
        assertThat(id("v")).isEqualTo(view);
    }

    @Test
    void rowsWhoseMessagesHaveExpiredAreNamedAndKeptWithNulls() {
        send("t", 0, "1", "{'a':1,'c':1}");
        send("t", 0, "2", "{'a':2,'c':2}");
        send("t", 1, "3", "{'a':3,'c':3}");
        expire("t", 0);
        send("t", 0, "2", "{'a':4,'c':4}");

        assertRefused(
                "ALTER TABLE t ADD c int",
                "column \"c\" would be NULL in 1 row of table \"t\", such as (id)=(1)",
                "allow_truncated");
        engine.execute("ALTER TABLE t SET (allow_truncated = true); ALTER TABLE t ADD c int");

        assertThat(rows(ALL)).isEqualTo("[[1,1,null,null],[2,4,null,4],[3,3,null,3]]");
    }

    @Test
    void aKeyWhoseDeleteHasExpiredDoesNotComeBackWithANewColumn() {
        send("t", 0, "1", "{'a':1}");
        send("t", 1, "1", null);
        expire("t", 1);

        assertThat(rows("ALTER TABLE t ADD c int;" + ALL)).isEqualTo("[]");
    }

    @Test
    void aValueThatDebeziumLeftOutOutlivesTheMessageThatHadIt() {
        engine.createTopic("d", 1);
        engine.execute(
                "CREATE TABLE d (id int PRIMARY KEY, body text, n int) WITH (topic = 'd', envelope = 'debezium')");
        send("d", 0, "1", "{'op':'c','after':{'id':1,'body':'long','n':1,'more':'text'}}");
        expire("d", 0);
        send(
                "d",
                0,
                "1",
                "{'op':'u','after':{'id':1,'body':'__debezium_unavailable_value','n':2,'more':'__debezium_unavailable_value'}}");

        assertThat(rows("ALTER TABLE d ADD more text; SELECT body, n FROM d")).isEqualTo("[[\"long\",2]]");
        assertRefused("SELECT more FROM d", "Debezium left out a value");
    }

    @Test
    void otherOptionsReachTheViewsThatStand() {
        send("t", 0, "tenant", "{'id':1,'a':1}");
        engine.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t");
        assertAnswer("SELECT * FROM v", "[[0]]", 1);

        assertAnswer("ALTER TABLE t SET (key_format = 'none'); SELECT * FROM v", "[[1]]", 0);
    }

    @Test
    void aTableWhoseTopicWasMadeAgainKeepsItsRowsUntilTheLossIsAccepted() {
        send("t", 0, "1", "{'a':1}");
        String view = " AS SELECT sum(a) FROM t";
        engine.execute("CREATE MATERIALIZED VIEW v" + view + "; CREATE MATERIALIZED VIEW other" + view
                + "; SELECT * FROM v, other");
        engine.broker().deleteTopic("t");
        engine.createTopic("t", 2);
        send("t", 1, "2", "{'a':2}");
        engine.timeline().runFor(15_000);

        assertRefused("SELECT * FROM v", "it reads \"t\", which is failing", "deleted and made again");
        assertRefused("CREATE OR REPLACE MATERIALIZED VIEW v" + view, "only table \"t\" still accounts for");
        assertThat(rows("CREATE OR REPLACE MATERIALIZED VIEW v WITH (allow_truncated = true)" + view
                        + "; SELECT * FROM v, other"))
                .isEqualTo("[[2,2]]");
    }
}
