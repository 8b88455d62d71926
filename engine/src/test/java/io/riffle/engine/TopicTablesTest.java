package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Tables over users' topics: where they start, and how they change. */
class TopicTablesTest {
    private final Sandbox sandbox = new Sandbox(Answers.TINY, 1, Optional.empty());

    TopicTablesTest() {
        sandbox.createTopic("events", 2);
    }

    private void send(int partition, String value) {
        sandbox.produce("events", partition, null, value.getBytes(UTF_8));
    }

    private String rows(String sql) {
        return Answers.rows(sandbox, sql);
    }

    @Test
    void aTableFromTheLatestOffsetHasTheSameRowsForAllWhoReadIt() {
        send(0, "{\"a\":1}");
        send(0, "not JSON");
        sandbox.execute("CREATE TABLE late (a int) WITH (topic = 'events', start = 'latest')");
        sandbox.execute("CREATE TABLE early (a int) WITH (topic = 'events')");
        send(0, "{\"a\":2}");
        send(1, "{\"a\":3}");
        sandbox.execute(
                "CREATE MATERIALIZED VIEW v AS SELECT (SELECT sum(a) FROM late) AS late, (SELECT sum(a) FROM early) AS early");

        assertThat(rows("SELECT * FROM v")).isEqualTo("[[5,6]]");
        assertThat(rows("SELECT * FROM late ORDER BY a")).isEqualTo("[[2],[3]]");
        assertThat(sandbox.execute("SELECT * FROM late").errorCount()).isZero();
    }

    @Test
    void anAddedColumnIsSeenByNewViewsAndNotThroughOldOnes() {
        send(0, "{\"a\":1,\"b\":\"x\"}");
        sandbox.execute("""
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
        assertThatThrownBy(() -> sandbox.execute("ALTER TABLE t ADD b text"))
                .hasMessageContaining("column \"b\" of relation \"t\" already exists");
    }
}
