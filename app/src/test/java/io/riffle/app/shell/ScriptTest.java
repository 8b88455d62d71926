package io.riffle.app.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptTest {
    private static Statement last(String text) {
        Script script = Script.of(text);
        return script.statements().get(script.statements().size() - 1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 'a;''b;'",
                "SELECT \"a;\"\"b;\"",
                "SELECT E'a\\';''\\';'",
                "SELECT date'\\'",
                "SELECT $$;$$, $x$;$$;$x$",
                "SELECT $1, a$b$",
                "SELECT /* ; /* ; */ ; */ 1",
                "SELECT -- it's ;\n 1"
            })
    void onlyASemicolonOutsideQuotesAndCommentsEndsAStatement(String sql) {
        Script script = Script.of("-- first\n" + sql + " ;; SELECT 2; /* last */");

        assertThat(script.statements()).map(Statement::text).containsExactly(sql, "SELECT 2");
        assertThat(script.complete()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT 1", "SELECT ';", "SELECT 1; /* ;", "SELECT $a$;", "SELECT 1 -- ;", "SELECT e'\\';"})
    void openTextIsNotCompleteAndIsNotLost(String text) {
        assertThat(Script.of(text).complete()).isFalse();
        assertThat(Script.of(text).statements()).isNotEmpty();
    }

    @Test
    void theCaretCountsCodePointsAndTerminalCells() {
        assertThat(last("SELECT 1;\nSELECT\r\n\t'😀日', nope\r\nFROM t").pointAt(16))
                .isEqualTo("LINE 3:  '😀日', nope\n" + " ".repeat(17) + "^");
    }

    @Test
    void theCaretCanStandAfterTheEndAndALongLineIsCutAroundIt() {
        assertThat(last("SELECT (").pointAt(99)).isEqualTo("LINE 1: SELECT (\n                ^");
        assertThat(last("a".repeat(500) + "!" + "b".repeat(500)).pointAt(501))
                .isEqualTo("LINE 1: ..." + "a".repeat(50) + "!" + "b".repeat(49) + "...\n" + " ".repeat(61) + "^");
    }

    @Test
    void namesFoldToLowerCaseUnlessQuoted() {
        assertThat(last("subscribe Totals").subscribedView()).contains("totals");
        assertThat(last("SUBSCRIBE TO \"A\"\"b\"").subscribedView()).contains("A\"b");
        assertThat(last("CREATE OR REPLACE\nMATERIALIZED VIEW V AS SELECT 1").createdView())
                .contains("v");
        assertThatThrownBy(() -> last("SUBSCRIBE a, b").subscribedView()).hasMessageContaining("name of one view");
    }
}
