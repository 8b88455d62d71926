package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.Values;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Sizes;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Rows that are large, or that become so. */
class BudgetsTest {
    private static final Sizes SMALL = new Sizes(16, 1 << 10, 256);

    private boolean isDiskFull;

    private static String value(TestEngine engine, String query) {
        Result result = engine.execute(query);
        return String.valueOf(Values.get(
                result.rows().get(0).column(0), result.columns().get(0).type().kind(), 0));
    }

    /** Together the pairs are larger than an array can be. */
    @Test
    void aLargeRowIsJoinedToManySmallOnesInSlices() {
        TestEngine engine = TestEngine.steady(Sizes.DEFAULT);
        engine.execute("""
                CREATE TABLE large (k int, body text);
                CREATE TABLE small (k int, n int);
                CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM large JOIN small USING (k) WHERE octet_length(body) > n;
                INSERT INTO large VALUES (1, replace(repeat('x', 10000), 'x', '0123456789'));
                INSERT INTO small SELECT 1, 89001 + n FROM generate_series(1, 22000) n""");
        assertThat(value(engine, "SELECT * FROM v")).isEqualTo("10998");
    }

    @Test
    void aSliceOfAJoinCanEndWithinTheMatchesOfOneRowOnEitherSide() {
        TestEngine engine = new TestEngine(SMALL, 1, Optional.empty());
        String query = "SELECT sum(length(body) + length(note) + n) FROM a JOIN b USING (k) WHERE body <> note";
        engine.execute(
                "CREATE TABLE a (k int, body text); CREATE TABLE b (k int, n int, note text); CREATE MATERIALIZED VIEW v AS "
                        + query);
        for (String change : List.of(
                "INSERT INTO a SELECT n % 2, repeat('x', 9000 + n) FROM generate_series(1, 9) n",
                "INSERT INTO b SELECT n % 3, n, repeat('y', n % 5 * 2000) FROM generate_series(1, 150) n",
                "UPDATE a SET body = body || 'z' WHERE length(body) % 3 = 0",
                "DELETE FROM b WHERE n % 4 = 0")) {
            engine.execute(change);
            assertThat(value(engine, "SELECT * FROM v")).isEqualTo(value(engine, query));
        }
        assertThat(value(engine, "SELECT * FROM v")).isNotEqualTo("null");
    }

    @Test
    void rowsThatAnExpressionMakesLargeAreTakenFewerAtATime() {
        TestEngine engine = TestEngine.steady(SMALL);
        String query = "SELECT sum(octet_length(replace(repeat('x', 3000), 'x', md5(n::text)))) FROM t";
        engine.execute(
                "CREATE TABLE t (n int); INSERT INTO t SELECT generate_series(1, 600); CREATE MATERIALIZED VIEW v AS "
                        + query);
        assertThat(value(engine, "SELECT * FROM v"))
                .isEqualTo(value(engine, query))
                .isEqualTo("" + 600 * 96_000);
        assertThat(engine.state("v").failure()).isEmpty();

        engine.timeline().runFor(61_000);
        engine.execute("DELETE FROM t WHERE n > 100");
        assertThat(value(engine, "SELECT * FROM v")).isEqualTo("" + 100 * 96_000);
    }

    @Test
    void largeRowsAreStoredAboutOnceAndComeBackFromAFile() {
        TestEngine engine = TestEngine.steady(Sizes.DEFAULT);
        engine.execute("""
                CREATE TABLE t (id int PRIMARY KEY);
                INSERT INTO t SELECT generate_series(1, 300);
                CREATE MATERIALIZED VIEW v AS SELECT id, replace(repeat('x', 3125), 'x', md5(id::text)) AS body FROM t ORDER BY id""");
        Result all = engine.execute("SELECT id, body FROM v ORDER BY id");
        engine.commitsOf("v");

        assertThat(engine.state("v").censusSoFar().bytes()).isBetween(30_000_000L, 36_000_000L);
        assertThat(all.rows()).isInstanceOf(SpilledRows.class);
        Batch rows = Batch.concat(all.rows());
        all.release();
        assertThat(IntStream.range(0, rows.size()).mapToLong(((LongColumn) rows.column(0))::get))
                .containsExactlyElementsOf(
                        IntStream.rangeClosed(1, 300).asLongStream().boxed().toList());
        assertThat(rows.lengths()).containsOnly(100_000);
    }

    @Test
    void onAFullDiskAViewThatGrowsWaitsAndSaysHowLargeItIsWhileOthersGoOn() {
        Hazards disk = new Hazards() {
            @Override
            public boolean isDiskFull() {
                return isDiskFull;
            }
        };
        TestEngine engine = new TestEngine(
                new MemoryBroker(),
                new TestEngine.Options(SMALL, TestEngine.SLICED, 0, Optional.empty(), Registry.NONE, random -> disk));
        isDiskFull = true;
        engine.execute("""
                CREATE TABLE t (n int);
                INSERT INTO t SELECT generate_series(1, 200);
                CREATE MATERIALIZED VIEW level AS SELECT count(*) FROM t;
                CREATE MATERIALIZED VIEW runaway AS SELECT md5((1000 * a.n + b.n)::text) FROM t a, t b""");
        engine.timeline().runFor(5000);
        assertThat(engine.state("runaway").failure().orElseThrow()).contains("it grows and the disk is full");
        assertThat(engine.state("runaway").epoch()).isZero();
        assertThat(engine.state("runaway").censusSoFar().bytes()).isBetween(50_000L, 600_000L);
        engine.execute("INSERT INTO t VALUES (201)");
        assertThat(value(engine, "SELECT * FROM level")).isEqualTo("201");

        isDiskFull = false;
        engine.timeline().runFor(61_000);
        assertThat(value(engine, "SELECT count(*) FROM runaway")).isEqualTo("" + 201 * 201);
    }
}
