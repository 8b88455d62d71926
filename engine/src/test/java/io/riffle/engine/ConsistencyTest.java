package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.state.Sizes;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConsistencyTest {
    private static final String BALANCES = """
            SELECT account, sum(amount) AS balance FROM (
              SELECT payee AS account, sum(amount) AS amount FROM transfers GROUP BY payee
              UNION ALL
              SELECT payer, -sum(amount) FROM transfers GROUP BY payer) halves
            GROUP BY account""";

    /** A follower replays every epoch while a second reader holds an old one, all between steps of the buckets. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void everyEpochIsTheAnswerOnOnePrefixOfEachPartition(long seed) {
        Random random = new Random(seed);
        TestEngine engine = new TestEngine(Answers.TINY, seed, Optional.empty());
        engine.createTopic("transfers", 4);
        engine.execute(
                "CREATE TABLE transfers (payer int, payee int, amount int) WITH (topic = 'transfers'); CREATE MATERIALIZED VIEW balances AS "
                        + BALANCES);
        engine.execute("SELECT * FROM balances");
        ViewState state = engine.state("balances");
        Lease follower = state.follow(engine.engine().deadline());
        Lease holder = follower.copy();
        Map<Long, Long> held = Map.of();
        Map<Long, Long> followed = new TreeMap<>();
        Map<Long, Long> expected = new TreeMap<>();
        for (int step = 0; step < 12_000 || engine.step(); step++) {
            if (step < 12_000 && random.nextInt(30) == 0) {
                long payer = random.nextInt(10);
                long payee = random.nextInt(10);
                long amount = 1 + random.nextInt(1000);
                engine.produce(
                        "transfers",
                        random.nextInt(4),
                        null,
                        "{\"payer\":%d,\"payee\":%d,\"amount\":%d}"
                                .formatted(payer, payee, amount)
                                .getBytes(UTF_8));
                expected.merge(payer, -amount, Long::sum);
                expected.merge(payee, amount, Long::sum);
            }
            engine.step();
            while (follower.epoch() < state.epoch() && (step >= 12_000 || random.nextInt(100) == 0)) {
                follower = follow(follower, followed);
            }
            if (step % 1500 == 0) {
                assertThat(add(new Changes(null, holder), new TreeMap<>())).isEqualTo(held);
                holder.close();
                holder = state.lease(engine.engine().deadline());
                held = add(new Changes(null, holder), new TreeMap<>());
            }
        }
        while (follower.epoch() < state.epoch()) {
            follower = follow(follower, followed);
        }

        assertThat(follower.epoch()).isGreaterThan(30);
        assertThat(followed).isEqualTo(expected);
    }

    private static Lease follow(Lease follower, Map<Long, Long> balances) {
        try (follower) {
            Lease next = follower.next();
            add(new Changes(follower, next), balances);
            return next;
        }
    }

    private static Map<Long, Long> add(Changes changes, Map<Long, Long> balances) {
        changes.scan(rows -> {
            for (int row = 0; row < rows.size(); row++) {
                long balance = ((NumericColumn) rows.column(1)).decimal(row).longValueExact();
                balances.merge(
                        ((LongColumn) rows.column(0)).get(row),
                        balance * rows.diffs().get(row),
                        Long::sum);
            }
        });
        assertThat(balances.values().stream().mapToLong(Long::longValue).sum()).isZero();
        return balances;
    }

    @Test
    void aSubscriberThatFallsFarBehindGetsTheOldestEpochsAsOneAndHoldsFewRuns() {
        TestEngine engine = new TestEngine(Sizes.DEFAULT, 1, Optional.empty());
        engine.createTopic("transfers", 1);
        engine.execute("CREATE TABLE transfers (payer int, payee int, amount int) WITH (topic = 'transfers');"
                + " CREATE MATERIALIZED VIEW balances AS " + BALANCES + "; SELECT * FROM balances");
        ViewState state = engine.state("balances");
        Lease follower = state.follow(engine.engine().deadline());
        for (int epoch = 0; epoch < 1500; epoch++) {
            engine.produce("transfers", 0, null, "{\"payer\":1,\"payee\":2,\"amount\":1}".getBytes(UTF_8));
            engine.engine().view("balances").awaitFresh(engine.engine().deadline());
        }

        Map<Long, Long> followed = new TreeMap<>();
        int steps = 0;
        for (; follower.epoch() < state.epoch(); steps++) {
            follower = follow(follower, followed);
        }
        assertThat(steps).isBetween(1200, 1220);
        assertThat(followed).isEqualTo(Map.of(1L, -1500L, 2L, 1500L));
    }

    @Test
    void aJoinKeyWithAMillionMatchesIsEmittedOverManyCalls() {
        TestEngine engine = new TestEngine(Sizes.DEFAULT, 1, Optional.empty());
        engine.execute(
                "CREATE TABLE hot (k int, x int); CREATE TABLE digits (d int); CREATE TABLE many (k int, y int)");
        engine.execute("INSERT INTO digits VALUES "
                + IntStream.range(0, 1000).mapToObj(digit -> "(" + digit + ")").collect(Collectors.joining(",")));
        engine.execute("INSERT INTO many SELECT 7, a.d * 1000 + b.d FROM digits a, digits b");
        engine.execute(
                "CREATE MATERIALIZED VIEW pairs AS SELECT count(*) AS n, sum(x + y) AS total FROM hot JOIN many USING (k); SELECT * FROM pairs");
        ViewState state = engine.state("pairs");
        long epoch = state.epoch();

        engine.execute("INSERT INTO hot VALUES (7, 1)");
        int calls = 0;
        for (; state.epoch() == epoch; calls++) {
            engine.step();
        }

        assertThat(calls).isGreaterThan(1_000_000 / (4 * Sizes.DEFAULT.sliceRows()));
        assertThat(Answers.rows(engine, "SELECT * FROM pairs")).isEqualTo("[[1000000,500000500000]]");
    }

    @Test
    void anErrorStandsExactlyAsLongAsItsRow() {
        TestEngine engine = new TestEngine(Answers.TINY, 1, Optional.empty());
        engine.execute("""
                CREATE TABLE t (id int PRIMARY KEY, v int);
                CREATE MATERIALIZED VIEW ratios AS SELECT id, 100 / v AS ratio, CASE WHEN v <> 5 THEN 1 / (v - 5) END AS guarded FROM t;
                INSERT INTO t VALUES (1, 5), (2, 0), (3, 0)""");
        assertThat(Answers.rows(engine, "SELECT * FROM ratios")).isEqualTo("[[1,20,null]]");
        assertThat(engine.execute("SELECT * FROM ratios").errorCount()).isEqualTo(2);

        engine.execute("DELETE FROM t WHERE id = 2; UPDATE t SET v = 4 WHERE id = 3");

        assertThat(Answers.rows(engine, "SELECT * FROM ratios ORDER BY id")).isEqualTo("[[1,20,null],[3,25,-1]]");
        assertThat(engine.execute("SELECT * FROM ratios").errorCount()).isZero();
        assertThatThrownBy(() -> engine.execute("SELECT 1 / (v - 4) FROM t"))
                .hasMessageStartingWith("division by zero, in (1 / (v - 4)) for the row with ");
        assertThatThrownBy(() -> engine.execute("SELECT id, generate_series(1, 9, v - 4) FROM t"))
                .hasMessageContaining(", in generate_series(1, 9, (v - 4)) for the row with id = 3, v = 4");
    }

    @Test
    void aStatementThatBreaksAConstraintChangesNothing() {
        TestEngine engine = new TestEngine(Answers.TINY, 1, Optional.empty());
        engine.execute(
                "CREATE TABLE t (v text NOT NULL, id numeric PRIMARY KEY); INSERT INTO t VALUES ('a', 1), ('b', 2)");

        assertThatThrownBy(() -> engine.execute("INSERT INTO t VALUES ('c', 3), ('d', 1.00)"))
                .hasMessageEndingWith("(id)=(1) already exists");
        assertThatThrownBy(() -> engine.execute("INSERT INTO t VALUES ('c', 3), ('c', 3)"))
                .hasMessageEndingWith("(id)=(3) already exists");
        assertThatThrownBy(() -> engine.execute("UPDATE t SET id = 2")).hasMessageEndingWith("(id)=(2) already exists");
        assertThatThrownBy(() -> engine.execute("UPDATE t SET v = nullif(v, 'b')"))
                .hasMessageContaining("null value in column \"v\"");
        engine.execute("UPDATE t SET id = 3 - id");

        assertThat(Answers.rows(engine, "SELECT * FROM t ORDER BY id")).isEqualTo("[[\"b\",1],[\"a\",2]]");
    }
}
