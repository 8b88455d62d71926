package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Tables over users' topics: where they start, and how they change. */
class TopicTablesTest {
    private final TestEngine engine = new TestEngine(Answers.TINY, 1, Optional.empty());

    TopicTablesTest() {
        engine.createTopic("events", 2);
    }

    private void send(int partition, String value) {
        engine.produce("events", partition, null, value.getBytes(UTF_8));
    }

    private String rows(String sql) {
        return Answers.rows(engine, sql);
    }

    @Test
    void aTableFromTheLatestOffsetHasTheSameRowsForAllWhoReadIt() {
        send(0, "{\"a\":1}");
        send(0, "not JSON");
        engine.execute("CREATE TABLE late (a int) WITH (topic = 'events', start = 'latest')");
        engine.execute("CREATE TABLE early (a int) WITH (topic = 'events')");
        send(0, "{\"a\":2}");
        send(1, "{\"a\":3}");
        engine.execute(
                "CREATE MATERIALIZED VIEW v AS SELECT (SELECT sum(a) FROM late) AS late, (SELECT sum(a) FROM early) AS early");

        assertThat(rows("SELECT * FROM v")).isEqualTo("[[5,6]]");
        assertThat(rows("SELECT * FROM late ORDER BY a")).isEqualTo("[[2],[3]]");
        assertThat(engine.execute("SELECT * FROM late").errorCount()).isZero();
    }

    @Test
    void anAddedColumnIsSeenByNewViewsAndNotThroughOldOnes() {
        send(0, "{\"a\":1,\"b\":\"x\"}");
        engine.execute("""
                CREATE TABLE t (a int) WITH (topic = 'events');
                CREATE MATERIALIZED VIEW old AS SELECT * FROM t;
                ALTER TABLE t ADD COLUMN b text;
                ALTER TABLE t ADD IF NOT EXISTS b int;
                CREATE MATERIALIZED VIEW mixed AS SELECT old.*, t.b FROM old JOIN t USING (a);
                CREATE MATERIALIZED VIEW above AS SELECT * FROM mixed
                """);

        assertThat(rows("SELECT * FROM t")).isEqualTo("[[1,\"x\"]]");
        assertThat(rows("SELECT * FROM old")).isEqualTo("[[1]]");
        assertThat(rows("SELECT * FROM above")).isEqualTo("[[1,\"x\"]]");
        assertThatThrownBy(() -> engine.execute("ALTER TABLE t ADD b text"))
                .hasMessageContaining("column \"b\" of relation \"t\" already exists");
    }

    @Test
    void columnsOfJsonAndOfCharAreReadFromMessages() {
        send(0, "{\"doc\":{\"b\":1,\"a\":2},\"code\":\"ab\"}");
        send(0, "{\"code\":\"too long\"}");
        engine.execute("CREATE TABLE t (doc json, code char(4)) WITH (topic = 'events')");

        assertThat(rows("SELECT doc ->> 'a', code, code = 'ab', length(code) FROM t"))
                .isEqualTo("[[\"2\",\"ab  \",true,2]]");
        assertThat(engine.execute("SELECT * FROM t").errorCount()).isEqualTo(1);
    }
}
