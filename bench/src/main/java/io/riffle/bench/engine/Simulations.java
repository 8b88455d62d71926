package io.riffle.bench.engine;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.riffle.engine.simulation.Simulation;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.LongStream;
import org.slf4j.LoggerFactory;

/** Runs many seeds of the simulation, on all cores. */
final class Simulations {
    private Simulations() {}

    static void run(long first, int count) {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.OFF);
        Queue<String> failures = new ConcurrentLinkedQueue<>();
        List<Simulation.Outcome> outcomes = LongStream.range(first, first + count)
                .parallel()
                .boxed()
                .flatMap(seed -> attempt(seed, failures).stream())
                .toList();
        SortedMap<String, Long> faults = new TreeMap<>();
        outcomes.forEach(outcome -> outcome.faults().forEach((kind, times) -> faults.merge(kind, times, Long::sum)));
        Rig.report(
                "%d seeds: %d epochs compared with recomputation, %d views read beside others, %d faults: %s",
                count,
                outcomes.stream().mapToLong(Simulation.Outcome::epochs).sum(),
                outcomes.stream().mapToLong(Simulation.Outcome::readsTogether).sum(),
                faults.values().stream().mapToLong(Long::longValue).sum(),
                faults);
        Rig.check(failures.size() + " failed", "0 failed");
    }

    private static Optional<Simulation.Outcome> attempt(long seed, Queue<String> failures) {
        try {
            return Optional.of(Simulation.run(seed));
        } catch (AssertionError e) {
            failures.add(String.valueOf(e.getMessage()));
            Rig.report("%s", String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }
}
