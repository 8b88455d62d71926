package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.state.Sizes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Percentiles and sketches, against what the rows that stand give. */
class StatisticsTest {
    private static final List<Double> FRACTIONS = List.of(0.0, 0.25, 0.5, 1.0);

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void percentilesStayExactWhileRangesOfValuesComeAndGo(int seed) {
        Random random = new Random(seed);
        TestEngine engine = new TestEngine(TestEngine.TINY, seed, Optional.empty());
        engine.execute("CREATE TABLE t (v int) WITH (partitions = 2); CREATE MATERIALIZED VIEW p AS SELECT %s FROM t"
                .formatted(FRACTIONS.stream()
                        .map(fraction ->
                                "percentile_disc(%s) WITHIN GROUP (ORDER BY v) AS \"%s\"".formatted(fraction, fraction))
                        .collect(Collectors.joining(", "))));
        List<Integer> values = new ArrayList<>();
        for (int round = 0; round < 12; round++) {
            int from = random.nextInt(40);
            int to = from + random.nextInt(20);
            if (round % 2 == 0) {
                engine.execute(
                        "INSERT INTO t SELECT generate_series(%s, %s) UNION ALL SELECT NULL".formatted(from, to));
                IntStream.rangeClosed(from, to).forEach(values::add);
            } else {
                engine.execute("DELETE FROM t WHERE v BETWEEN %s AND %s".formatted(from, to));
                values.removeIf(value -> value >= from && value <= to);
            }
            Collections.sort(values);

            assertThat(Answers.rows(engine, "SELECT * FROM p"))
                    .isEqualTo(FRACTIONS.stream()
                            .map(fraction -> values.isEmpty()
                                    ? "null"
                                    : values.get(Math.max(0, (int) Math.ceil(fraction * values.size()) - 1))
                                            .toString())
                            .collect(Collectors.joining(",", "[[", "]]")));
        }
    }

    @Test
    void sketchesKeepToTheirErrorsAndDependOnlyOnTheRowsThatStand() {
        TestEngine engine = TestEngine.steady(Sizes.DEFAULT);
        String sketches = "SELECT g, approx_percentile(v, 0.9) AS p, approx_count_distinct(v) AS n FROM t GROUP BY g";
        engine.execute("""
                CREATE TABLE t (g int, v float8) WITH (partitions = 1);
                CREATE MATERIALIZED VIEW sketched AS %s;
                INSERT INTO t SELECT g, (-1) ^ g * exp(n / 5000.0::float8) FROM generate_series(1, 4) g, generate_series(1, 4 * (10 ^ g)::int) n;
                DELETE FROM t WHERE abs(v) BETWEEN 1.004 AND 2""".formatted(sketches));

        assertThat(Answers.rows(engine, """
                SELECT g, abs(p / exact_p - 1) <= 0.01, abs(n::float8 / exact_n - 1) <= 0.03
                FROM sketched JOIN (SELECT g, percentile_disc(0.9) WITHIN GROUP (ORDER BY v) AS exact_p, count(*) AS exact_n FROM t GROUP BY g) e USING (g)
                ORDER BY g""")).isEqualTo("[[1,true,true],[2,true,true],[3,true,true],[4,true,true]]");
        assertThat(Answers.rows(engine, "SELECT * FROM sketched ORDER BY g"))
                .isEqualTo(Answers.rows(engine, sketches + " ORDER BY g"));
    }
}
