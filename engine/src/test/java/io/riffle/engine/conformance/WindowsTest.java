package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WindowsTest {
    private static final Sizes TINY = new Sizes(4, 1 << 16, 8);

    @Test
    void longPartitionsAnswerAsPostgresDoes() throws Exception {
        Optional<Path> programs = Postgres.installed();
        assumeTrue(programs.isPresent(), "PostgreSQL's server is not installed, so there is nothing to compare with");
        try (Postgres postgres = new Postgres(programs.orElseThrow())) {
            for (int seed = 0; seed < 2; seed++) {
                assertThat(LongPartitions.differences(postgres, seed)).isEmpty();
            }
        }
    }

    /** A slice is eight rows here, so the number of steps tells how many rows a change has looked at. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            lag(v) OVER (ORDER BY n)                                        | INSERT INTO t VALUES (1001, 0)
            lead(v, 2) OVER (ORDER BY n)                                    | DELETE FROM t WHERE n = 500
            sum(v) OVER (ORDER BY n)                                        | INSERT INTO t VALUES (9000, 5)
            row_number() OVER (ORDER BY n)                                  | UPDATE t SET n = 505 WHERE n = 500
            rank() OVER (ORDER BY v)                                        | UPDATE t SET v = 497 WHERE n = 500
            max(v) OVER (ORDER BY n)                                        | INSERT INTO t VALUES (501, 0)
            avg(v) OVER (ORDER BY n RANGE BETWEEN 5 PRECEDING AND 5 FOLLOWING) | UPDATE t SET v = 0 WHERE n = 500
            first_value(v) OVER (ORDER BY n)                                | DELETE FROM t WHERE n = 500
            min(v) OVER ()                                                  | INSERT INTO t VALUES (501, 7)
            """)
    void aChangeTakesFewStepsInALongPartitionAndALoadTakesMany(String call, String change) {
        TestEngine engine = TestEngine.steady(TINY);
        engine.execute(
                "CREATE TABLE t (n int, v int) WITH (partitions = 1); CREATE MATERIALIZED VIEW w AS SELECT n, v, "
                        + call + " AS x FROM t");
        engine.execute("INSERT INTO t SELECT n, n FROM generate_series(2, 2000, 2) n");
        assertThat(engine.commitsOf("w")).isGreaterThan(100);

        engine.execute(change);

        assertThat(engine.commitsOf("w")).isLessThan(30);
    }
}
