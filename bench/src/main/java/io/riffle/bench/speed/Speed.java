package io.riffle.bench.speed;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.bench.engine.Floor;
import io.riffle.bench.engine.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * Runs workloads on engines, each time in a cold JVM and to a topic of its own, which is checked. Arguments are names of
 * workloads and of engines (all, if none is named), a number of rounds, and options for Riffle's JVM.
 */
public final class Speed {
    static final int PARTITIONS = 4;

    private static final List<String> ENGINES = List.of(
            "floor",
            "riffle",
            "flink-hashmap-1s",
            "flink-hashmap-10s",
            "flink-rocksdb-1s",
            "flink-rocksdb-10s",
            "streams");

    /** A run that takes longer is stopped, and says only that it was slower than this. */
    private static final int LIMIT_SECONDS = Integer.getInteger("limit", 60);

    private static final int START_SECONDS = 12;

    /** All engines get these. */
    private static final List<String> JVM = List.of("-Xms4g", "-Xmx4g", "-XX:+UseParallelGC");

    private final Rig rig;
    private final Topics topics;
    private int runs;

    private Speed(Rig rig) throws Exception {
        this.rig = rig;
        this.topics = rig.topics(rig.broker());
    }

    public static void run(List<String> arguments) throws Exception {
        List<Workload> workloads = chosen(Workloads.ALL, each -> arguments.contains(each.name()));
        List<String> engines = chosen(ENGINES, each -> arguments.stream().anyMatch(each::startsWith));
        int rounds = arguments.stream()
                .filter(each -> each.matches("\\d+"))
                .mapToInt(Integer::parseInt)
                .findFirst()
                .orElse(3);
        try (Rig rig = new Rig(Stream.concat(JVM.stream(), arguments.stream().filter(each -> each.startsWith("-")))
                .toList())) {
            Speed speed = new Speed(rig);
            for (Workload workload : workloads) {
                speed.compare(workload, engines, rounds);
            }
        }
    }

    private static <T> List<T> chosen(List<T> all, Predicate<T> named) {
        return all.stream().anyMatch(named) ? all.stream().filter(named).toList() : all;
    }

    private void compare(Workload workload, List<String> engines, int rounds) throws Exception {
        for (String topic : workload.topics()) {
            topics.create(topic, PARTITIONS);
        }
        Digest expected = new Digest();
        workload.load().accept(topics, expected);
        topics.flush();
        // This warms the broker.
        Floor.time(rig.broker(), workload.topics(), workload.messages());
        Map<String, List<Double>> seconds = new LinkedHashMap<>();
        for (int round = 0; round < rounds; round++) {
            for (String engine : engines) {
                List<Double> times = seconds.computeIfAbsent(engine, unused -> new ArrayList<>());
                if (!times.contains(Double.POSITIVE_INFINITY)) {
                    times.add(
                            engine.equals("floor")
                                    ? Floor.time(rig.broker(), workload.topics(), workload.messages())
                                    : time(workload, engine, expected));
                }
            }
        }
        seconds.forEach((engine, times) -> {
            double median = times.stream().sorted().toList().get(times.size() / 2);
            Rig.report(
                    "%s on %s: %s thousand messages/s; seconds %s",
                    workload.name(),
                    engine,
                    Double.isInfinite(median)
                            ? "under " + workload.messages() / LIMIT_SECONDS / 1000
                            : Math.round(workload.messages() / median / 1000),
                    times.stream()
                            .map(time -> String.format(Locale.ROOT, "%.1f", time))
                            .toList());
        });
    }

    private double time(Workload workload, String engine, Digest expected) throws Exception {
        String output = "output-" + runs++;
        topics.create(output, PARTITIONS);
        Path directory = Files.createDirectory(rig.directory().resolve(output));
        double seconds;
        if (engine.equals("riffle")) {
            seconds = riffle(workload, output);
        } else if (engine.equals("streams")) {
            seconds = java(
                    System.getProperty("java.class.path"),
                    StreamsJob.class.getName(),
                    List.of(rig.broker(), workload.name(), output, directory.toString()));
        } else {
            seconds = flink(new FlinkScript(workload, rig.broker(), output), engine.split("-"), directory);
        }
        if (Double.isFinite(seconds)) {
            Rig.check(Digest.ofTopic(topics, output), expected);
        }
        Utils.delete(directory.toFile());
        topics.admin()
                .deleteTopics(topics.names().stream()
                        .filter(name -> name.equals(output) || name.startsWith(output + "-"))
                        .toList())
                .all()
                .get();
        return seconds;
    }

    private double riffle(Workload workload, String output) throws Exception {
        try (RiffleProcess server = rig.server("4g")) {
            Client client = server.client();
            for (Workload.Input input : workload.inputs()) {
                client.sql("CREATE TABLE %s (%s%s) WITH (topic = '%s')"
                        .formatted(
                                input.name(),
                                input.columns(),
                                input.key().isEmpty() ? "" : ", PRIMARY KEY (" + input.key() + ")",
                                workload.topic(input)));
            }
            // Flink's planning is not timed either.
            client.sql("EXPLAIN " + workload.query());
            long before = rig.brokerBytes();
            long start = System.nanoTime();
            client.sql("CREATE MATERIALIZED VIEW v AS %s; CREATE SINK s FROM v WITH (topic = '%s', key = '%s')"
                    .formatted(workload.query(), output, workload.key()));
            client.awaitSink("s", "v");
            double seconds = (System.nanoTime() - start) / 1e9;
            Rig.report(
                    "  riffle: peak RSS %d MB, and %.2f bytes written to Kafka for each of the input",
                    Rig.peakMegabytes(server),
                    (rig.brokerBytes() - before) / (double) rig.brokerBytes(workload.topics()));
            client.sql("DROP VIEW v CASCADE");
            server.stop();
            return seconds;
        }
    }

    private double flink(FlinkScript script, String[] variant, Path directory) throws Exception {
        List<String> arguments =
                new ArrayList<>(List.of(Files.writeString(directory.resolve("job.sql"), script.statements())
                        .toString()));
        arguments.addAll(script.settings(variant[1], Integer.parseInt(variant[2].replace("s", "")), directory));
        String classPath = "bench/flink/target/classes:"
                + Files.readString(Path.of("bench/flink/target/classpath")).strip();
        return java(classPath, "io.riffle.bench.flink.FlinkJob", arguments);
    }

    /** Runs a program that prints its seconds. */
    private double java(String classPath, String main, List<String> arguments) throws Exception {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(JVM);
        command.addAll(List.of("-cp", classPath, main));
        command.addAll(arguments);
        Path errors = rig.directory().resolve("errors.log");
        Process process =
                new ProcessBuilder(command).redirectError(errors.toFile()).start();
        try {
            if (!process.waitFor(LIMIT_SECONDS + START_SECONDS, TimeUnit.SECONDS)) {
                return Double.POSITIVE_INFINITY;
            }
            if (process.exitValue() != 0) {
                throw new IllegalStateException(main + " failed:\n" + Files.readString(errors));
            }
            return Double.parseDouble(new String(process.getInputStream().readAllBytes(), UTF_8).strip());
        } finally {
            process.destroyForcibly().waitFor();
        }
    }
}
