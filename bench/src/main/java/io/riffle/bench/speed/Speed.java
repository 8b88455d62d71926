package io.riffle.bench.speed;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.bench.engine.Floor;
import io.riffle.bench.engine.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * Runs workloads on engines, each time in a cold JVM and to a topic of its own, which is checked. Arguments are names of
 * workloads, {@code nexmark} or {@code steady} (the other workloads, if none is named), of engines (all, if none is), a number of rounds, and options for Riffle's JVM.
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

    /** A peer whose first round takes this many times as long as another's is not the fastest, and gets no further round. */
    private static final double HOPELESS = 1.3;

    /** All engines get these, and so start with all of their heap. */
    private static final List<String> JVM = List.of("-XX:InitialRAMPercentage=100", "-XX:+UseParallelGC");

    private final Rig rig;
    private final Topics topics;
    private int runs;

    private Speed(Rig rig) throws Exception {
        this.rig = rig;
        this.topics = rig.topics(rig.broker());
    }

    public static void run(List<String> arguments) throws Exception {
        List<Workload> named = Stream.concat(Workloads.ALL.stream(), Nexmark.ALL.stream())
                .filter(each -> arguments.contains(each.name())
                        || (arguments.contains("nexmark") && Nexmark.ALL.contains(each)))
                .toList();
        List<Workload> workloads = named.isEmpty() && !arguments.contains("steady") ? Workloads.ALL : named;
        List<String> engines = Stream.concat(
                        chosen(ENGINES, each -> arguments.stream().anyMatch(each::startsWith)).stream(),
                        Rig.otherJars().stream())
                .toList();
        int rounds = arguments.stream()
                .filter(each -> each.matches("\\d+"))
                .mapToInt(Integer::parseInt)
                .findFirst()
                .orElse(3);
        try (Rig rig = new Rig(Stream.concat(JVM.stream(), arguments.stream().filter(each -> each.startsWith("-")))
                .toList())) {
            Speed speed = new Speed(rig);
            double logarithms = 0;
            for (Workload workload : workloads) {
                logarithms += Math.log(speed.compare(workload, engines, rounds));
            }
            if (arguments.contains("steady")) {
                new Steady(rig, speed.topics).run(engines, rounds);
            }
            if (Double.isFinite(logarithms) && workloads.size() > 1) {
                Rig.report("geometric mean: %.2f times the fastest peer", Math.exp(logarithms / workloads.size()));
            }
        }
    }

    private static <T> List<T> chosen(List<T> all, Predicate<T> named) {
        return all.stream().anyMatch(named) ? all.stream().filter(named).toList() : all;
    }

    static void create(Topics topics, String topic) {
        try {
            topics.create(topic, PARTITIONS);
        } catch (ExecutionException | InterruptedException e) {
            throw new IllegalStateException("cannot create topic " + topic, e);
        }
    }

    /** Returns how many times as fast as the fastest peer Riffle was. */
    private double compare(Workload workload, List<String> engines, int rounds) throws Exception {
        Digest expected = new Digest();
        workload.load().accept(topics, expected);
        topics.flush();
        // This warms the broker.
        if (runs == 0) {
            Floor.time(rig.broker(), workload.topics(), workload.messages());
        }
        Map<String, List<Double>> seconds = new LinkedHashMap<>();
        engines.stream()
                .filter(engine -> !engine.equals("streams") || workload.byHand() != null)
                .forEach(engine -> seconds.put(engine, new ArrayList<>()));
        for (int round = 0; round < rounds; round++) {
            double hopeless = round == 0
                    ? 0
                    : Math.min(LIMIT_SECONDS + START_SECONDS, HOPELESS * fastestPeer(seconds, times -> times.get(0)));
            for (Map.Entry<String, List<Double>> engine : seconds.entrySet()) {
                if (round == 0 || !isPeer(engine.getKey()) || engine.getValue().get(0) <= hopeless) {
                    engine.getValue()
                            .add(
                                    engine.getKey().equals("floor")
                                            ? Floor.time(rig.broker(), workload.topics(), workload.messages())
                                            : time(workload, engine.getKey(), expected));
                }
            }
        }
        seconds.forEach((engine, times) -> Rig.report(
                "%s on %s: %s thousand messages/s; seconds %s",
                workload.name(),
                engine,
                Double.isInfinite(Rig.median(times))
                        ? "under " + workload.messages() / LIMIT_SECONDS / 1000
                        : Math.round(workload.messages() / Rig.median(times) / 1000),
                times.stream()
                        .map(time -> String.format(Locale.ROOT, "%.1f", time))
                        .toList()));
        return seconds.containsKey("riffle")
                ? fastestPeer(seconds, Rig::median) / Rig.median(seconds.get("riffle"))
                : Double.NaN;
    }

    private static boolean isPeer(String engine) {
        return !engine.equals("floor") && !isRiffle(engine);
    }

    static boolean isRiffle(String engine) {
        return engine.equals("riffle") || Rig.otherJars().contains(engine);
    }

    private static double fastestPeer(Map<String, List<Double>> seconds, ToDoubleFunction<List<Double>> time) {
        return seconds.entrySet().stream()
                .filter(engine -> isPeer(engine.getKey()))
                .mapToDouble(engine -> time.applyAsDouble(engine.getValue()))
                .min()
                .orElse(Double.NaN);
    }

    private double time(Workload workload, String engine, Digest expected) throws Exception {
        String output = "output-" + runs++;
        topics.create(output, PARTITIONS);
        Path directory = Files.createDirectory(rig.directory().resolve(output));
        double seconds;
        if (isRiffle(engine)) {
            rig.useJar(Optional.of(engine).filter(Rig.otherJars()::contains));
            seconds = riffle(workload, output, expected.rows(), engine.equals("riffle"));
        } else if (engine.equals("streams")) {
            seconds = java(List.of(
                    "-cp",
                    System.getProperty("java.class.path"),
                    StreamsJob.class.getName(),
                    rig.broker(),
                    workload.name(),
                    output,
                    directory.toString()));
        } else {
            seconds = java(new FlinkScript(workload, rig.broker(), output, true).arguments(engine, directory));
        }
        if (Double.isFinite(seconds)) {
            Rig.check(engine + ": " + Digest.ofTopic(topics, output), engine + ": " + expected);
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

    /** Other jars get no watermarks, which they may not know. */
    private double riffle(Workload workload, String output, long rows, boolean withWatermarks) throws Exception {
        try (RiffleProcess server = rig.server("4g")) {
            Client client = server.client();
            // Flink's planning is not timed either. A table with a key is read as soon as it is made, so these have
            // none.
            createTables(client, workload, false, withWatermarks);
            client.sql("EXPLAIN " + workload.query());
            client.sql(workload.inputs().stream()
                    .map(Workload.Input::name)
                    .collect(Collectors.joining(", ", "DROP TABLE ", "")));
            long before = rig.brokerBytes();
            Duration busy = Rig.processorTime(server);
            Duration brokerBusy = rig.brokerTime();
            long start = System.nanoTime();
            createTables(client, workload, true, withWatermarks);
            long end;
            if (workload.key().isEmpty()) {
                client.sql("CREATE VIEW v AS %s; CREATE SINK s FROM v WITH (topic = '%s', envelope = 'append')"
                        .formatted(workload.query(), output));
                end = Output.lastGrowthNanos(
                        topics.admin(),
                        output,
                        Duration.ofSeconds(1),
                        written -> written >= rows || System.nanoTime() - start > LIMIT_SECONDS * 1e9);
            } else {
                client.sql("CREATE MATERIALIZED VIEW v AS %s; CREATE SINK s FROM v WITH (topic = '%s', key = '%s')"
                        .formatted(workload.query(), output, workload.key()));
                client.awaitSink("s", "v");
                end = System.nanoTime();
            }
            double seconds = (end - start) / 1e9;
            Rig.report(
                    "  riffle: %.1f s of processor time and %.1f of the broker's, peak RSS %d MB, and %.2f bytes written to Kafka for each of the input",
                    Rig.processorTime(server).minus(busy).toMillis() / 1e3,
                    rig.brokerTime().minus(brokerBusy).toMillis() / 1e3,
                    Rig.peakMegabytes(server),
                    (rig.brokerBytes() - before) / (double) rig.brokerBytes(workload.topics()));
            client.sql("DROP VIEW v CASCADE");
            server.stop();
            return seconds;
        }
    }

    static void createTables(Client client, Workload workload, boolean withKeys, boolean withWatermarks) {
        client.sql(workload.inputs().stream()
                .map(input -> "CREATE TABLE %s (%s%s) WITH (topic = '%s'%s)"
                        .formatted(
                                input.name(),
                                input.columns() + (withWatermarks ? workload.watermarkOf(input) : ""),
                                !withKeys || input.key().isEmpty() ? "" : ", PRIMARY KEY (" + input.key() + ")",
                                input.topic(),
                                withKeys && input.isDebezium() ? ", envelope = 'debezium'" : ""))
                .collect(Collectors.joining(";")));
    }

    static Process start(List<String> arguments, Path errors) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.add("-Xmx4g");
        command.addAll(JVM);
        command.addAll(arguments);
        return new ProcessBuilder(command).redirectError(errors.toFile()).start();
    }

    /** Runs a program that prints its seconds. */
    private double java(List<String> arguments) throws Exception {
        Path errors = rig.directory().resolve("errors.log");
        Process process = start(arguments, errors);
        try {
            if (!process.waitFor(LIMIT_SECONDS + START_SECONDS, TimeUnit.SECONDS)) {
                return Double.POSITIVE_INFINITY;
            }
            if (process.exitValue() != 0) {
                throw new IllegalStateException(arguments.get(2) + " failed:\n" + Files.readString(errors));
            }
            return Double.parseDouble(new String(process.getInputStream().readAllBytes(), UTF_8).strip());
        } finally {
            process.destroyForcibly().waitFor();
        }
    }
}
