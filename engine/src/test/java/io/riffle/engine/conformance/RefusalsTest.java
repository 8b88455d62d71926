package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.error.SqlException;
import io.riffle.engine.TestEngine;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RefusalsTest {
    private static final String MARK = "▸";

    static List<String[]> refusals() throws IOException {
        return Examples.lines("refusals.txt");
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("refusals")
    void badSqlIsRefusedWithItsCauseStateAndPosition(String marked, String code, String cause) {
        TestEngine engine = Examples.engine(1);
        engine.createTopic("events", 4);

        assertThatThrownBy(() -> engine.execute(marked.replace(MARK, "")))
                .isInstanceOfSatisfying(SqlException.class, error -> {
                    assertThat(error.detail()).contains(cause);
                    assertThat(error.state().code()).isEqualTo(code);
                    assertThat(error.position()).isEqualTo(marked.indexOf(MARK) + 1);
                });
    }

    @Test
    void aPositionCountsCharactersAcrossLinesAndStatements() {
        assertThatThrownBy(() -> Examples.engine(1).execute("SELECT '😀';\r\nSELECT '😀',\tnope FROM a"))
                .isInstanceOfSatisfying(
                        SqlException.class,
                        error -> assertThat(error.position()).isEqualTo(26))
                .hasMessage(
                        "statement 2 failed, and those before it took effect: column \"nope\" does not exist (line 2, column 13)");
    }

    @Test
    void aStatementThatIsNestedTooDeeplyIsRefused() {
        assertThatThrownBy(() -> Examples.engine(1).execute("SELECT " + "(".repeat(50_000) + "1" + ")".repeat(50_000)))
                .isInstanceOf(SqlException.class)
                .hasMessageContaining("nested too deeply");
    }
}
