package io.riffle.app.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.BrokerIdNotRegisteredException;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** A real single-node Kafka broker and controller in this process, on loopback. It uses Kafka's internal classes. */
public final class EmbeddedBroker implements AutoCloseable {
    private static final String HOST = "127.0.0.1";
    private static final String METADATA_LOG = "__cluster_metadata-0";

    private final KafkaRaftServer server;
    private final int port;

    /** Starts the broker on the log in a directory, which it formats if it is new. Port 0 takes any free one. */
    public EmbeddedBroker(Path directory, int wantedPort) {
        this(directory, wantedPort, Map.of());
    }

    /** The same with some of the broker's settings changed. */
    public EmbeddedBroker(Path directory, int wantedPort, Map<String, String> settings) {
        port = freePort(HOST, wantedPort, "--kafka-port");
        String logDir = directory.toAbsolutePath().toString();
        try {
            checkMetadata(directory);
            if (!Files.exists(directory.resolve("meta.properties"))) {
                format(logDir);
            } else if (!Files.exists(directory.resolve(".kafka_cleanshutdown"))) {
                forgetCrashedBroker(logDir);
            }
            Properties config = config(logDir, port, freePort(HOST, 0, ""));
            config.putAll(settings);
            server = new KafkaRaftServer(KafkaConfig.fromProps(config, false), Time.SYSTEM);
            server.startup();
        } catch (Exception e) {
            throw new CannotStartException("cannot start Kafka in " + directory + ": " + e.getMessage(), e);
        }
    }

    public String bootstrapServers() {
        return HOST + ":" + port;
    }

    /** Checks a port before anything slow is started, so that a busy one gives one clear line. */
    static int freePort(String host, int port, String option) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getByName(host))) {
            return socket.getLocalPort();
        } catch (IOException | IllegalArgumentException e) {
            throw new CannotStartException(
                    "cannot listen on " + host + ":" + port + " (" + e.getMessage() + "); choose another port with "
                            + option,
                    e);
        }
    }

    /**
     * After a crash the controller still has the broker as the leader of all partitions, until its old session ends. A
     * broker that starts before then takes up the transactions that were being committed; and when its partitions lose
     * their leader, it counts these as done without having written their markers, which stalls their consumers for ever.
     * So the controller first runs alone, and forgets the broker.
     */
    private static void forgetCrashedBroker(String logDir) throws ExecutionException, InterruptedException {
        int controllerPort = freePort(HOST, 0, "");
        Properties config = config(logDir, 0, controllerPort);
        config.put("process.roles", "controller");
        config.put("listeners", "CONTROLLER://" + HOST + ":" + controllerPort);
        config.remove("advertised.listeners");
        KafkaRaftServer controller = new KafkaRaftServer(KafkaConfig.fromProps(config, false), Time.SYSTEM);
        controller.startup();
        try (Admin admin =
                Admin.create(Map.of(AdminClientConfig.BOOTSTRAP_CONTROLLERS_CONFIG, HOST + ":" + controllerPort))) {
            admin.unregisterBroker(1).all().get();
        } catch (ExecutionException e) {
            if (!(e.getCause() instanceof BrokerIdNotRegisteredException)) {
                throw e;
            }
        } finally {
            controller.shutdown();
            controller.awaitShutdown();
        }
    }

    /** Kafka deletes the logs of topics that its metadata does not name, so it must not start on logs without that. */
    private static void checkMetadata(Path directory) throws IOException {
        List<String> names =
                List.of(Objects.requireNonNullElse(directory.toFile().list(), new String[0]));
        boolean hasLogs = names.stream().anyMatch(name -> name.matches(".+-\\d+") && !name.equals(METADATA_LOG));
        for (String needed : List.of("meta.properties", METADATA_LOG)) {
            if (hasLogs && !names.contains(needed)) {
                throw new IOException("it has the logs of topics, but no " + needed + "; restore that from a copy");
            }
        }
    }

    private static void format(String logDir) throws Exception {
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                .setNodeId(1)
                .setClusterId(Uuid.randomUuid().toString())
                .setDirectories(List.of(logDir))
                .setMetadataLogDirectory(logDir)
                .setControllerListenerName("CONTROLLER")
                .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
                .run();
    }

    private static Properties config(String logDir, int port, int controllerPort) {
        Properties config = new Properties();
        config.put("process.roles", "broker,controller");
        config.put("node.id", "1");
        config.put("log.dirs", logDir);
        config.put("listeners", "PLAINTEXT://" + HOST + ":" + port + ",CONTROLLER://" + HOST + ":" + controllerPort);
        config.put("advertised.listeners", "PLAINTEXT://" + HOST + ":" + port);
        config.put("controller.listener.names", "CONTROLLER");
        config.put("controller.quorum.voters", "1@" + HOST + ":" + controllerPort);
        for (String topic : List.of("offsets.topic", "transaction.state.log", "share.coordinator.state.topic")) {
            config.put(topic + ".replication.factor", "1");
            config.put(topic + ".num.partitions", "2");
        }
        // With no replica, only the disk can keep what was acknowledged. All topics are synced, because a
        // transaction spans several: a power cut that took the end of just one would tear it, or leave a view ahead
        // of its input.
        config.put("log.flush.interval.messages", "1");
        config.put("transaction.state.log.min.isr", "1");
        config.put("share.coordinator.state.topic.min.isr", "1");
        // A transaction that closely follows another is put off for this long, until that one's markers are written.
        config.put("add.partitions.to.txn.retry.backoff.ms", "2");
        config.put("group.initial.rebalance.delay.ms", "0");
        // The broker starts in steps of a heartbeat. It dies only with its controller, so no pause should fence it.
        config.put("broker.heartbeat.interval.ms", "500");
        config.put("broker.session.timeout.ms", "60000");
        config.put("log.cleaner.dedupe.buffer.size", Integer.toString(16 << 20));
        config.put("log.segment.delete.delay.ms", "5000");
        config.put("socket.send.buffer.bytes", "-1");
        config.put("socket.receive.buffer.bytes", "-1");
        config.put("num.network.threads", "2");
        config.put("num.io.threads", "4");
        return config;
    }

    @Override
    public void close() {
        server.shutdown();
        server.awaitShutdown();
    }
}
