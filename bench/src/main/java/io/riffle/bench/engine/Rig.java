package io.riffle.bench.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.kafka.Requests;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The processes and files of one benchmark, which it ends and removes when closed. */
public final class Rig implements AutoCloseable {
    private final Path directory = Files.createTempDirectory("riffle-bench");
    private final List<String> javaOptions;
    private final Deque<AutoCloseable> open = new ArrayDeque<>();
    private @Nullable RiffleProcess broker;
    private int servers;
    private Optional<String> jar = Optional.empty();

    public Rig(List<String> javaOptions) throws IOException {
        this.javaOptions = javaOptions;
    }

    /** The jars that {@code -Dother.jars} names, between commas, to be compared with this one in the same run. */
    public static List<String> otherJars() {
        return Stream.of(System.getProperty("other.jars", "").split(","))
                .filter(jar -> !jar.isEmpty())
                .toList();
    }

    /** This jar, for which none stands, and then the others. */
    static List<Optional<String>> allJars() {
        return Stream.concat(
                        Stream.of(Optional.<String>empty()),
                        otherJars().stream().map(Optional::of))
                .toList();
    }

    /** Has further servers run another jar, or with none this one. */
    public void useJar(Optional<String> other) throws IOException, InterruptedException {
        broker();
        jar = other;
    }

    static long threads(RiffleProcess process) {
        return requireNonNull(new File("/proc/" + process.handle().pid() + "/task").list()).length;
    }

    public Path directory() {
        return directory;
    }

    /** What the broker has been sent and still has on disk. */
    public long brokerBytes() throws IOException {
        return brokerBytes(List.of(""));
    }

    /** The same for the topics whose names start so. A deleted topic's files stay for a while, and do not count. */
    public long brokerBytes(List<String> prefixes) throws IOException {
        try (Stream<Path> files = Files.walk(directory.resolve("server-0/kafka"))) {
            return files.filter(file -> file.toString().endsWith(".log")
                            && !String.valueOf(file.getParent()).endsWith("-delete")
                            && prefixes.stream()
                                    .anyMatch(String.valueOf(
                                            requireNonNull(file.getParent()).getFileName())::startsWith))
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }

    public static long peakMegabytes(RiffleProcess process) throws IOException {
        return megabytes(process, "VmHWM");
    }

    /** A line of what Linux says of a process. */
    static long megabytes(RiffleProcess process, String name) throws IOException {
        String size = Files.readAllLines(Path.of("/proc", "" + process.handle().pid(), "status")).stream()
                .filter(line -> line.startsWith(name))
                .findFirst()
                .orElseThrow();
        return Long.parseLong(size.replaceAll("\\D", "")) >> 10;
    }

    /** What the heap holds after a full collection. */
    static long liveMegabytes(RiffleProcess process) throws IOException {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        Process histogram = new ProcessBuilder(jcmd, "" + process.handle().pid(), "GC.class_histogram").start();
        String text = new String(histogram.getInputStream().readAllBytes(), UTF_8).strip();
        return Long.parseLong(text.substring(text.lastIndexOf(' ') + 1)) >> 20;
    }

    public static Duration processorTime(RiffleProcess process) {
        return process.handle().info().totalCpuDuration().orElseThrow();
    }

    /**
     * The address of a broker in a JVM of its own: a Riffle with no views, which is then nothing else. Like a cluster's
     * brokers it does not sync its writes, unless {@code -Dbroker.syncs=true}.
     */
    public String broker() throws IOException, InterruptedException {
        if (broker == null) {
            broker = start(List.of("-Xmx1g"), "serve");
            if (!Boolean.getBoolean("broker.syncs")) {
                ConfigEntry never = new ConfigEntry("log.flush.interval.messages", Long.toString(Long.MAX_VALUE));
                Requests.get(topics(broker.bootstrapServers())
                        .admin()
                        .incrementalAlterConfigs(Map.of(
                                new ConfigResource(ConfigResource.Type.BROKER, ""),
                                List.of(new AlterConfigOp(never, AlterConfigOp.OpType.SET))))
                        .all());
            }
        }
        return broker.bootstrapServers();
    }

    /** The share of a JVM's processor time that its compilers have taken. On two cores it never ends their threads. */
    public static Duration compilerTime(ProcessHandle process) throws IOException {
        long nanos = 0;
        for (File thread : requireNonNull(new File("/proc/" + process.pid() + "/task").listFiles())) {
            try {
                if (Files.readString(thread.toPath().resolve("comm")).contains("Compiler")) {
                    String figures = Files.readString(thread.toPath().resolve("schedstat"));
                    nanos += Long.parseLong(figures.substring(0, figures.indexOf(' ')));
                }
            } catch (NoSuchFileException e) {
                // The thread has just ended.
            }
        }
        return Duration.ofNanos(nanos);
    }

    public ProcessHandle brokerProcess() {
        return requireNonNull(broker).handle();
    }

    /** The processor time that the {@link #broker} has taken. */
    public Duration brokerTime() {
        return processorTime(requireNonNull(broker));
    }

    /** A new server in a cold JVM, with a catalog of its own, on {@link #broker}. */
    public RiffleProcess server(String heap, String... properties) throws IOException, InterruptedException {
        List<String> arguments = new ArrayList<>(List.of(
                "serve",
                "--bootstrap-servers",
                broker(),
                "--riffle.prefix=_bench" + servers,
                "--riffle.read-timeout=10m"));
        arguments.addAll(List.of(properties));
        return start(options(heap), arguments.toArray(String[]::new));
    }

    RiffleProcess serverWithOwnBroker() throws IOException, InterruptedException {
        return start(options("2g"), "serve");
    }

    private List<String> options(String heap) {
        return Stream.concat(Stream.of("-Xmx" + heap), javaOptions.stream()).toList();
    }

    private RiffleProcess start(List<String> options, String... arguments) throws IOException, InterruptedException {
        RiffleProcess process = new RiffleProcess(directory.resolve("server-" + servers++), options, arguments);
        open.push(process);
        return process.jar(jar).start();
    }

    public Topics topics(String bootstrapServers) {
        Topics topics = new Topics(bootstrapServers);
        open.push(topics);
        return topics;
    }

    /** Seconds from CREATE until the view has committed all that its input holds. */
    static double timeView(Client client, String name, String query) {
        long start = System.nanoTime();
        client.sql("CREATE MATERIALIZED VIEW " + name + " AS " + query);
        client.get("/v1/views/" + name + "/rows?_fresh=true&_limit=1");
        return (System.nanoTime() - start) / 1e9;
    }

    /** A view's state once its arrangements have stopped changing. */
    static JsonNode settled(Client client, String view) throws InterruptedException {
        JsonNode before = null;
        JsonNode now = client.get("/v1/views/" + view);
        while (!now.equals(before)) {
            Thread.sleep(8000);
            before = now;
            now = client.get("/v1/views/" + view);
        }
        return now;
    }

    static long sum(JsonNode view, String property, Predicate<JsonNode> arrangements) {
        return view.get("arrangements")
                .valueStream()
                .filter(arrangements)
                .mapToLong(each -> each.get(property).asLong())
                .sum();
    }

    public static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }

    public static void check(Object found, Object expected) {
        if (!found.toString().equals(expected.toString())) {
            throw new IllegalStateException("expected " + expected + " but found " + found);
        }
    }

    public static void report(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable each : open) {
            each.close();
        }
        Utils.delete(directory.toFile());
    }
}
