package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.type.Field;
import io.riffle.engine.Result;
import io.riffle.engine.Sandbox;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Answers that were taken from PostgreSQL 15, so that these tests need no server. */
class KnownAnswersTest {
    static List<String[]> answers() throws IOException {
        return Examples.lines("answers.txt");
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("answers")
    void aSelectAndAViewAnswerAsPostgresDid(String query, String names, String rows) {
        Sandbox sandbox = Examples.sandbox(1);
        String columns = IntStream.range(0, names.split(", ").length)
                .mapToObj(column -> "c" + column)
                .collect(Collectors.joining(", "));
        sandbox.execute("CREATE MATERIALIZED VIEW answer (" + columns + ") AS " + query);
        sandbox.execute(Examples.ROWS);

        Result once = sandbox.execute(query);
        Answer view = Answer.of(sandbox.execute("SELECT * FROM answer"));

        assertThat(once.columns().stream().map(Field::name).toList()).hasToString(names);
        boolean ordered = query.matches(".*order by[^)]*");
        for (Answer answer : List.of(Answer.of(once), view)) {
            assertThat((ordered ? answer : answer.sorted()).rows()).hasToString(rows);
            assertThat(answer.errors()).isZero();
        }
    }

    @Test
    void anAggregateHasOneRowThoughItsFirstEpochPauses() {
        for (int seed = 0; seed < 20; seed++) {
            Sandbox sandbox = new Sandbox(new Sizes(1, 256, 1), seed, Optional.empty());
            sandbox.execute(Examples.TABLES + Examples.ROWS);
            sandbox.execute("CREATE MATERIALIZED VIEW answer AS SELECT count(*) FROM a, b WHERE a.k = b.k");

            assertThat(Answer.of(sandbox.execute("SELECT * FROM answer")).rows())
                    .containsExactly(List.of("3"));
        }
    }
}
