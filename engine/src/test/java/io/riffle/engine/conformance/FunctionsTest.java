package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.riffle.core.error.SqlException;
import io.riffle.core.expr.Functions;
import io.riffle.engine.TestEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FunctionsTest {
    @Test
    void everyCallAnswersAsPostgresDoes() throws Exception {
        Optional<Path> programs = Postgres.installed();
        assumeTrue(programs.isPresent(), "PostgreSQL's server is not installed, so there is nothing to compare with");
        try (Postgres postgres = new Postgres(programs.orElseThrow())) {
            assertThat(new Calls().differences(postgres, 30)).isEmpty();
        }
    }

    /** A longer search takes {@code -Driffle.draws} and {@code -Driffle.seed}. */
    @Test
    void generatedTextsAreReadAsPostgresReadsThem() throws Exception {
        Optional<Path> programs = Postgres.installed();
        assumeTrue(programs.isPresent(), "PostgreSQL's server is not installed, so there is nothing to compare with");
        try (Postgres postgres = new Postgres(programs.orElseThrow())) {
            int draws = Integer.getInteger("riffle.draws", 200);
            assertThat(new GeneratedTexts().differences(postgres, draws, Long.getLong("riffle.seed", 1)))
                    .isEmpty();
        }
    }

    @Test
    void everyFunctionIsAmongTheCalls() throws IOException {
        // A name with a space is the binder's own, and the others here are reached through syntax.
        Set<String> unwritten = Set.of("[]", "[:]", "like", "ilike", "similar_to_escape", "overlaps");
        String calls = String.join("\n", new Calls().calls());

        assertThat(Functions.names())
                .filteredOn(name -> !name.contains(" ") && !unwritten.contains(name))
                .allMatch(name -> Pattern.compile("(?<!\\w)" + Pattern.quote(name) + "[( ]")
                        .matcher(calls)
                        .find());
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '"', textBlock = """
            repeat('a', 10000) ~ '^(a+)+b' => f
            repeat('ab', 5000) ~ '(.*){50}c' => f
            (regexp_match(repeat('a,', 5000), '^(.*?,)*$'))[1] = 'a,' => t
            regexp_count(repeat('a', 10000), 'a*b|a') => too many steps
            'a' ~ '((a{255}){255}){255}' => too complex
            'a' ~ repeat('(', 5000) => too complex
            """)
    @Timeout(20)
    void noRegularExpressionHangs(String call, String outcome) {
        TestEngine engine = Examples.engine(1);
        if (outcome.length() == 1) {
            assertThat(Answer.of(engine.execute("SELECT " + call)).rows()).containsExactly(List.of(outcome));
        } else {
            assertThatThrownBy(() -> engine.execute("SELECT " + call))
                    .isInstanceOf(SqlException.class)
                    .hasMessageContaining(outcome);
        }
    }
}
