package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.kafka.Partition;
import io.riffle.state.Sizes;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each test brings about a failure, and then does what its message says and no more. */
class AdviceTest {
    private static final String APPEND = "CREATE TABLE t (k int, n int) WITH (topic = 'in')";
    private static final String KEYED = "CREATE TABLE t (k int PRIMARY KEY, n int) WITH (topic = 'in')";
    private static final String TOTAL = " AS SELECT sum(n) AS n FROM t";
    private static final String ACCEPT = "allow_truncated = true";

    private final TestEngine engine = TestEngine.steady(Sizes.DEFAULT);

    /** What can happen to a topic. Afterwards it holds only the message with 4. */
    enum Mishap {
        MADE_AGAIN,
        EXPIRED_UNREAD
    }

    private void send(int n) {
        engine.produce(
                "in",
                0,
                ("{\"k\":" + n + "}").getBytes(UTF_8),
                ("{\"k\": %s, \"n\": %<s}".formatted(n)).getBytes(UTF_8));
    }

    private void begin(String statements) {
        engine.createTopic("in", 1);
        send(1);
        engine.execute(statements);
        engine.execute("SELECT 1");
    }

    private void suffer(Mishap mishap) {
        if (mishap == Mishap.MADE_AGAIN) {
            engine.broker().deleteTopic("in");
            engine.createTopic("in", 1);
        } else {
            send(2);
            engine.broker().truncate(new Partition("in", 0), 2);
        }
        send(4);
    }

    private String adviceOf(Supplier<String> failure) {
        engine.timeline().runFor(30_000);
        return failure.get();
    }

    private String viewAdvice() {
        return adviceOf(() -> engine.state("v").failure().orElse(""));
    }

    private String sinkAdvice() {
        return adviceOf(() -> engine.engine().sinks().status("s").failure());
    }

    private void assertTotal(long expected) {
        engine.timeline().runFor(30_000);
        assertThat(JavaValues.rows(Row.class, engine.execute("SELECT n FROM v")))
                .containsExactly(new Row(expected));
    }

    private void assertSinkWrites(String topic, String text) {
        assertThat(sinkAdvice()).isNull();
        assertThat(engine.broker().read(new Partition(topic, 0), 0, 100))
                .anyMatch(message -> new String(message.value(), UTF_8).contains(text));
    }

    record Row(long n) {}

    @ParameterizedTest
    @EnumSource
    void aViewThatHasLostItsPlaceIsReplacedInTheSameWords(Mishap mishap) {
        begin(APPEND + "; CREATE MATERIALIZED VIEW v" + TOTAL);
        suffer(mishap);

        assertThat(viewAdvice()).contains("CREATE OR REPLACE", ACCEPT);
        engine.execute("CREATE OR REPLACE MATERIALIZED VIEW v WITH (" + ACCEPT + ")" + TOTAL);
        assertTotal(4);
    }

    @ParameterizedTest
    @EnumSource
    void aStoredTableThatHasLostItsPlaceIsAltered(Mishap mishap) {
        begin(KEYED + "; CREATE MATERIALIZED VIEW v" + TOTAL);
        suffer(mishap);

        assertThat(viewAdvice()).contains("ALTER TABLE t SET (" + ACCEPT + ")");
        engine.execute("ALTER TABLE t SET (" + ACCEPT + ")");
        assertTotal(4);
    }

    @ParameterizedTest
    @EnumSource
    void aSinkThatReadsATopicItselfIsMadeAgain(Mishap mishap) {
        begin(APPEND + "; CREATE VIEW v AS SELECT n FROM t; CREATE SINK s FROM v WITH (topic = 'out')");
        suffer(mishap);

        assertThat(sinkAdvice())
                .contains("drop the sink and create it again, with a new or empty")
                .doesNotContain("CREATE OR REPLACE");
        engine.execute("DROP SINK s; CREATE SINK s FROM v WITH (topic = 'new')");
        assertSinkWrites("new", "4");
    }

    @Test
    void aViewThatReliesOnThePartitionerIsMadeWithoutItWhenItsTopicGrows() {
        begin(
                "CREATE TABLE t (k int PRIMARY KEY, n int) WITH (topic = 'in', partitioner = 'murmur2', key_layout = 'object');"
                        + " CREATE MATERIALIZED VIEW v" + TOTAL);
        engine.broker().addPartitions("in", 6);

        assertThat(viewAdvice()).contains("drop the table, and create it again without the option partitioner");
        engine.execute("DROP TABLE t CASCADE; " + KEYED + "; CREATE MATERIALIZED VIEW v" + TOTAL);
        assertTotal(1);
    }

    @Test
    void aSinkWhoseTopicWasDeletedIsMadeAgain() {
        begin(APPEND + "; CREATE MATERIALIZED VIEW v" + TOTAL + "; CREATE SINK s FROM v WITH (topic = 'out')");
        engine.broker().deleteTopic("out");
        engine.timeline().runFor(11_000);
        send(2);

        assertThat(List.of(sinkAdvice().split("; "))).endsWith("drop the sink and create it again");
        engine.execute("DROP SINK s; CREATE SINK s FROM v WITH (topic = 'out')");
        assertSinkWrites("out", "3");
    }
}
