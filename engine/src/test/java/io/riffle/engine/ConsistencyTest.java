package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.state.Sizes;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Instant;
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
        Sandbox sandbox = new Sandbox(Answers.TINY, seed, Optional.empty());
        sandbox.createTopic("transfers", 4);
        sandbox.execute(
                "CREATE TABLE transfers (payer int, payee int, amount int) WITH (topic = 'transfers'); CREATE MATERIALIZED VIEW balances AS "
                        + BALANCES);
        sandbox.execute("SELECT * FROM balances");
        ViewState state = sandbox.state("balances");
        Lease follower = state.follow(Instant.now());
        Lease holder = follower.copy();
        Map<Long, Long> held = Map.of();
        Map<Long, Long> followed = new TreeMap<>();
        Map<Long, Long> expected = new TreeMap<>();
        for (int step = 0; step < 4000 || sandbox.step("balances"); step++) {
            if (step < 4000 && random.nextInt(10) == 0) {
                long payer = random.nextInt(10);
                long payee = random.nextInt(10);
                long amount = 1 + random.nextInt(1000);
                sandbox.produce(
                        "transfers",
                        random.nextInt(4),
                        null,
                        "{\"payer\":%d,\"payee\":%d,\"amount\":%d}"
                                .formatted(payer, payee, amount)
                                .getBytes(UTF_8));
                expected.merge(payer, -amount, Long::sum);
                expected.merge(payee, amount, Long::sum);
            }
            sandbox.step("balances");
            while (follower.epoch() < state.epoch() && (step >= 4000 || random.nextInt(100) == 0)) {
                follow(follower, followed);
            }
            if (step % 500 == 0) {
                assertThat(add(holder, Lease.Part.ROWS, new TreeMap<>())).isEqualTo(held);
                holder.close();
                holder = state.lease(Instant.now());
                held = add(holder, Lease.Part.ROWS, new TreeMap<>());
            }
        }
        while (follower.epoch() < state.epoch()) {
            follow(follower, followed);
        }

        assertThat(follower.epoch()).isGreaterThan(30);
        assertThat(followed).isEqualTo(expected);
    }

    private static void follow(Lease follower, Map<Long, Long> balances) {
        add(follower, Lease.Part.NEXT_CHANGES, balances);
        follower.advance();
    }

    private static Map<Long, Long> add(Lease lease, Lease.Part part, Map<Long, Long> balances) {
        lease.scan(part, Batch.EMPTY, rows -> {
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
    void aJoinKeyWithAMillionMatchesIsEmittedOverManyCalls() {
        Sandbox sandbox = new Sandbox(Sizes.DEFAULT, 1, Optional.empty());
        sandbox.execute(
                "CREATE TABLE hot (k int, x int); CREATE TABLE digits (d int); CREATE TABLE many (k int, y int)");
        sandbox.execute("INSERT INTO digits VALUES "
                + IntStream.range(0, 1000).mapToObj(digit -> "(" + digit + ")").collect(Collectors.joining(",")));
        sandbox.execute("INSERT INTO many SELECT 7, a.d * 1000 + b.d FROM digits a, digits b");
        sandbox.execute(
                "CREATE MATERIALIZED VIEW pairs AS SELECT count(*) AS n, sum(x + y) AS total FROM hot JOIN many USING (k); SELECT * FROM pairs");
        ViewState state = sandbox.state("pairs");
        long epoch = state.epoch();

        sandbox.execute("INSERT INTO hot VALUES (7, 1)");
        int calls = 0;
        for (; state.epoch() == epoch; calls++) {
            sandbox.step("pairs");
        }

        assertThat(calls).isGreaterThan(1_000_000 / (4 * Sizes.DEFAULT.sliceRows()));
        assertThat(Answers.rows(sandbox, "SELECT * FROM pairs")).isEqualTo("[[1000000,500000500000]]");
    }

    @Test
    void anErrorStandsExactlyAsLongAsItsRow() {
        Sandbox sandbox = new Sandbox(Answers.TINY, 1, Optional.empty());
        sandbox.execute("""
                CREATE TABLE t (id int PRIMARY KEY, v int);
                CREATE MATERIALIZED VIEW ratios AS SELECT id, 100 / v AS ratio, CASE WHEN v <> 5 THEN 1 / (v - 5) END AS guarded FROM t;
                INSERT INTO t VALUES (1, 5), (2, 0), (3, 0)""");
        assertThat(Answers.rows(sandbox, "SELECT * FROM ratios")).isEqualTo("[[1,20,null]]");
        assertThat(sandbox.execute("SELECT * FROM ratios").errorCount()).isEqualTo(2);

        sandbox.execute("DELETE FROM t WHERE id = 2; UPDATE t SET v = 4 WHERE id = 3");

        assertThat(Answers.rows(sandbox, "SELECT * FROM ratios ORDER BY id")).isEqualTo("[[1,20,null],[3,25,-1]]");
        assertThat(sandbox.execute("SELECT * FROM ratios").errorCount()).isZero();
        assertThatThrownBy(() -> sandbox.execute("SELECT 1 / (v - 4) FROM t")).hasMessage("division by zero");
    }

    @Test
    void aStatementThatBreaksAConstraintChangesNothing() {
        Sandbox sandbox = new Sandbox(Answers.TINY, 1, Optional.empty());
        sandbox.execute(
                "CREATE TABLE t (v text NOT NULL, id numeric PRIMARY KEY); INSERT INTO t VALUES ('a', 1), ('b', 2)");

        assertThatThrownBy(() -> sandbox.execute("INSERT INTO t VALUES ('c', 3), ('d', 1.00)"))
                .hasMessageEndingWith("(id)=(1) already exists");
        assertThatThrownBy(() -> sandbox.execute("INSERT INTO t VALUES ('c', 3), ('c', 3)"))
                .hasMessageEndingWith("(id)=(3) already exists");
        assertThatThrownBy(() -> sandbox.execute("UPDATE t SET id = 2"))
                .hasMessageEndingWith("(id)=(2) already exists");
        assertThatThrownBy(() -> sandbox.execute("UPDATE t SET v = nullif(v, 'b')"))
                .hasMessageContaining("null value in column \"v\"");
        sandbox.execute("UPDATE t SET id = 3 - id");

        assertThat(Answers.rows(sandbox, "SELECT * FROM t ORDER BY id")).isEqualTo("[[\"b\",1],[\"a\",2]]");
    }
}
