package io.riffle.app.harness;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import org.slf4j.LoggerFactory;

/** A cluster of Kafka's own servers on loopback, each a broker and a controller in a process of its own. */
public final class Brokers implements AutoCloseable {
    private static final String CLUSTER_ID = "riffle.cluster.id";

    private final Path directory;
    private final List<Integer> ports;
    private final List<Process> processes = new ArrayList<>();

    /** Returns at once. Clients wait for the brokers by themselves. */
    public Brokers(Path directory, int count) throws IOException {
        this.directory = Files.createDirectories(directory);
        this.ports = IntStream.range(0, 2 * count)
                .mapToObj(any -> RiffleProcess.freePort())
                .toList();
        String voters = IntStream.range(0, count)
                .mapToObj(node -> node + "@" + address(count + node))
                .collect(Collectors.joining(","));
        String id = Uuid.randomUuid().toString();
        for (int node = 0; node < count; node++) {
            Files.writeString(directory.resolve(node + ".properties"), """
                    %s=%s
                    process.roles=broker,controller
                    node.id=%s
                    log.dirs=%s
                    listeners=PLAINTEXT://%s,CONTROLLER://%s
                    advertised.listeners=PLAINTEXT://%5$s
                    controller.listener.names=CONTROLLER
                    controller.quorum.voters=%s
                    default.replication.factor=3
                    min.insync.replicas=2
                    offsets.topic.num.partitions=3
                    transaction.state.log.num.partitions=3
                    transaction.abort.timed.out.transaction.cleanup.interval.ms=2000
                    group.initial.rebalance.delay.ms=0
                    log.cleaner.dedupe.buffer.size=16777216
                    """.formatted(
                            CLUSTER_ID,
                            id,
                            node,
                            directory.resolve("log-" + node),
                            address(node),
                            address(count + node),
                            voters));
            processes.add(launch(node));
        }
    }

    private String address(int port) {
        return "127.0.0.1:" + ports.get(port);
    }

    public String bootstrapServers() {
        return IntStream.range(0, size()).mapToObj(this::address).collect(Collectors.joining(","));
    }

    public int size() {
        return ports.size() / 2;
    }

    private Process launch(int node) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(RiffleProcess.QUICK_START);
        command.addAll(List.of(
                "-Xmx768m",
                "-cp",
                System.getProperty("java.class.path"),
                Brokers.class.getName(),
                directory.resolve(node + ".properties").toString()));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        directory.resolve(node + ".log").toFile()))
                .start();
    }

    public void kill(int node) throws InterruptedException {
        processes.get(node).destroyForcibly().waitFor();
    }

    public void start(int node) throws IOException {
        processes.set(node, launch(node));
    }

    @Override
    public void close() throws InterruptedException {
        for (int node = 0; node < processes.size(); node++) {
            kill(node);
        }
    }

    /** Runs the server that a file describes. */
    public static void main(String[] arguments) throws Exception {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.WARN);
        Properties config = Utils.loadProps(arguments[0]);
        String logs = config.getProperty("log.dirs");
        if (!Files.exists(Path.of(logs))) {
            new Formatter()
                    .setNodeId(Integer.parseInt(config.getProperty("node.id")))
                    .setClusterId(config.getProperty(CLUSTER_ID))
                    .setDirectories(List.of(logs))
                    .setMetadataLogDirectory(logs)
                    .setControllerListenerName("CONTROLLER")
                    .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
                    .run();
        }
        KafkaRaftServer server = new KafkaRaftServer(KafkaConfig.fromProps(config, false), Time.SYSTEM);
        server.startup();
        server.awaitShutdown();
    }
}
