package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class GeneratedQueriesTest {
    private static final int ROUNDS = 12;
    private static final int GRAPHS = 6;

    @Test
    void viewsAndSelectsAnswerAsPostgresDoes() throws Exception {
        Optional<Path> programs = Postgres.installed();
        assumeTrue(programs.isPresent(), "PostgreSQL's server is not installed, so there is nothing to compare with");
        try (Postgres postgres = new Postgres(programs.orElseThrow())) {
            Comparison comparison = new Comparison(postgres);
            for (int seed = 0; seed < ROUNDS; seed++) {
                comparison.round(seed);
            }
            assertThat(comparison.differences()).isEmpty();
            assertThat(comparison.features()).doesNotContainValue(0);
            assertThat(comparison.queries()).isEqualTo(ROUNDS * Comparison.QUERIES_PER_ROUND);
        }
    }

    @Test
    void soDoGraphsOfViewsThatChange() throws Exception {
        Optional<Path> programs = Postgres.installed();
        assumeTrue(programs.isPresent(), "PostgreSQL's server is not installed, so there is nothing to compare with");
        try (Postgres postgres = new Postgres(programs.orElseThrow())) {
            Comparison comparison = new Comparison(postgres);
            for (int seed = 0; seed < GRAPHS; seed++) {
                comparison.graph(seed);
            }

            assertThat(comparison.differences()).isEmpty();
            assertThat(comparison.queries()).isGreaterThan(GRAPHS * Comparison.QUERIES_PER_ROUND);
        }
    }
}
