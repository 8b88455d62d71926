package io.riffle.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@code -Driffle.seed=N} replays one seed. {@code bench/run simulate} runs thousands. */
class SimulationTest {
    private static final int SEEDS = 150;

    @Test
    void thePromisesHoldThroughFaults() {
        Long only = Long.getLong("riffle.seed");
        List<Simulation.Outcome> outcomes = (only == null ? LongStream.range(0, SEEDS) : LongStream.of(only))
                .parallel()
                .mapToObj(Simulation::run)
                .toList();

        assertThat(outcomes.stream()
                        .mapToInt(Simulation.Outcome::epochs)
                        .average()
                        .orElseThrow())
                .isGreaterThan(20);
        assertThat(outcomes.stream().mapToInt(Simulation.Outcome::readsTogether).sum())
                .isGreaterThan(outcomes.size() - 1);
    }

    @Test
    void aSeedReplays() {
        assertThat(Simulation.run(7)).isEqualTo(Simulation.run(7));
    }
}
