package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.riffle.core.error.SqlException;
import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Equal rows are one row with a count, so their joins reach numbers of rows that PostgreSQL could never count. */
class LargeCountsTest {
    /** One row, 10^18 times. A bigint holds nine times that. */
    private static final String MANY = "(SELECT a.x FROM same a, same b, same c, generate_series(1, 1000) d)";

    private final TestEngine engine = new TestEngine(Sizes.DEFAULT, 1, Optional.empty());

    @BeforeEach
    void fill() {
        engine.execute("CREATE TABLE same (x int); INSERT INTO same SELECT 10 FROM generate_series(1, 100000)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT count(*) FROM same a, same b, same c, same d",
                "SELECT count(*) FROM " + MANY + " m, generate_series(1, 10) s WHERE s <= x",
                "SELECT sum(x) FROM " + MANY + " m",
                "SELECT avg(x) FROM " + MANY + " m",
                "SELECT sum(x * interval '1 day') FROM " + MANY + " m",
                "SELECT s FROM " + MANY + " m, generate_series(1, 19) s",
                "SELECT DISTINCT rank() OVER (ORDER BY s) FROM " + MANY + " m, generate_series(1, 19) s"
                        + " QUALIFY dense_rank() OVER (ORDER BY s) < 20"
            })
    void whatDoesNotFitFailsByNameAndStaysFailed(String query) {
        engine.execute("CREATE MATERIALIZED VIEW answer AS " + query);

        SqlException error = catchThrowableOfType(SqlException.class, () -> engine.execute(query));
        assertThat(error.state().code()).isEqualTo("22003");
        for (int read = 0; read < 2; read++) {
            assertThatThrownBy(() -> engine.execute("SELECT * FROM answer"))
                    .hasMessage("\"answer\" is failing: " + error.detail());
            engine.timeline().runFor(5000);
        }
    }

    @Test
    void whatFitsIsExact() {
        String query =
                "SELECT count(*), sum(x::bigint) AS l, sum(x * 0.5) AS n FROM " + MANY + " m, generate_series(1, 9) s";
        engine.execute("CREATE MATERIALIZED VIEW answer AS " + query);

        for (String read : List.of(query, "SELECT * FROM answer")) {
            assertThat(Answer.of(engine.execute(read)).rows())
                    .containsExactly(List.of("9000000000000000000", "90000000000000000000", "45000000000000000000.0"));
        }
    }
}
