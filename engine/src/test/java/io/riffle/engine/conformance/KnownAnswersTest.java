package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.type.Field;
import io.riffle.engine.Result;
import io.riffle.engine.TestEngine;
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
        TestEngine engine = Examples.engine(1);
        String columns = IntStream.range(0, names.split(", ").length)
                .mapToObj(column -> "c" + column)
                .collect(Collectors.joining(", "));
        engine.execute("CREATE MATERIALIZED VIEW answer (" + columns + ") AS " + query);
        engine.execute(Examples.ROWS);

        Result once = engine.execute(query);
        Answer view = Answer.of(engine.execute("SELECT * FROM answer"));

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
            TestEngine engine = new TestEngine(new Sizes(1, 256, 1), seed, Optional.empty());
            engine.execute(Examples.TABLES + Examples.ROWS);
            engine.execute("CREATE MATERIALIZED VIEW answer AS SELECT count(*) FROM a, b WHERE a.k = b.k");

            assertThat(Answer.of(engine.execute("SELECT * FROM answer")).rows()).containsExactly(List.of("3"));
        }
    }
}
