package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Input that cannot be read never passes for no input. */
class UnreadableInputTest {
    private final TestEngine engine = new TestEngine(Answers.TINY, 1, Optional.empty());

    UnreadableInputTest() {
        engine.createTopic("events", 2);
        engine.execute("CREATE TABLE kept (id int, n int)");
    }

    private void send(int id, String n) {
        engine.produce(
                "events",
                id % 2,
                Integer.toString(id).getBytes(UTF_8),
                "{\"id\":%s,\"n\":%s}".formatted(id, n).getBytes(UTF_8));
    }

    private void createTable(String key) {
        engine.execute("CREATE TABLE t (id int %s, n int) WITH (topic = 'events')".formatted(key));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "PRIMARY KEY"})
    void aSelectThatCanReadNothingFailsWithTheCause(String key) {
        createTable(key);
        assertThat(Answers.rows(engine, "SELECT sum(n) FROM t")).isEqualTo("[[null]]");
        send(1, "\"many\"");

        assertThatThrownBy(() -> engine.execute("SELECT sum(n) FROM t"))
                .hasMessageContainingAll("no row of table \"t\" could be read", "many", "partition 1, offset 0");
        assertThatThrownBy(() -> engine.execute("SELECT * FROM (VALUES (1)) v (id) LEFT JOIN t USING (id)"))
                .hasMessageContaining("no row of table \"t\" could be read");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "PRIMARY KEY"})
    void aSelectThatSkipsSomeSaysWhy(String key) {
        createTable(key);
        engine.execute("CREATE MATERIALIZED VIEW v AS SELECT * FROM t");
        send(0, "5");
        for (int id = 1; id <= 25; id++) {
            send(id, "\"many\"");
        }

        for (String from : new String[] {"t", "v"}) {
            Result result = engine.execute("SELECT * FROM " + from + " WHERE n > 5");
            assertThat(result.rowCount()).isZero();
            assertThat(result.errors().sample().size()).isEqualTo(10);
            assertThat(result.errors().describe()).contains("25 errors", "many", "topic \"events\"");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO kept SELECT * FROM t",
                "INSERT INTO kept SELECT * FROM v",
                "UPDATE kept SET n = (SELECT sum(n) FROM t)",
                "DELETE FROM kept WHERE n NOT IN (SELECT n FROM t)"
            })
    void aWriteThatWouldSkipAnyFailsAndChangesNothing(String write) {
        createTable("");
        engine.execute("INSERT INTO kept VALUES (2, 7); CREATE MATERIALIZED VIEW v AS SELECT * FROM t");
        send(1, "5");
        send(2, "\"seven\"");

        assertThatThrownBy(() -> engine.execute(write)).hasMessageContainingAll("nothing was written", "seven");
        assertThat(Answers.rows(engine, "SELECT * FROM kept")).isEqualTo("[[2,7]]");
    }

    @Test
    void aWriteFromAViewWhoseExpressionFailedFails() {
        createTable("");
        engine.execute("CREATE MATERIALIZED VIEW v AS SELECT id, 10 / n AS n FROM t");
        send(1, "5");
        send(2, "0");

        assertThatThrownBy(() -> engine.execute("INSERT INTO kept SELECT * FROM v"))
                .hasMessageContainingAll("nothing was written", "division by zero");
    }
}
