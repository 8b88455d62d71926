package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Values that were taken from PostgreSQL 15, so that these tests need no server. */
class KnownValuesTest {
    static List<String[]> values() throws IOException {
        return Examples.lines("values.txt");
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("values")
    void anExpressionHasTheValueThatPostgresGave(String expression, String value) {
        Outcome outcome = Outcome.of(Examples.engine(1), expression);

        assertThat(outcome.summary()).as(outcome.text()).isEqualTo(value);
    }
}
