package io.riffle.app.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The real jar as a process of its own, on free loopback ports. It can be killed and started again on its data. */
public final class RiffleProcess implements AutoCloseable {
    /** JVM options for a short life, in which the optimizing compiler would only take a core away. */
    public static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m");

    private static final Duration START_TIMEOUT = Duration.ofSeconds(120);

    private final int port = freePort();
    private final int kafkaPort = freePort();
    private final int pgPort = freePort();
    private final Path dataDir;
    private final List<String> javaOptions;
    private final List<String> arguments;
    private final Map<String, String> environment = new HashMap<>();
    private String jar = usualJar();
    private volatile Process process;
    private ContainerBroker container;

    /** Takes the command and its options, but for the ports and the data directory. */
    public RiffleProcess(Path dataDir, List<String> javaOptions, String... arguments) {
        this.dataDir = dataDir;
        this.javaOptions = javaOptions;
        this.arguments = List.of(arguments);
    }

    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String usualJar() {
        return System.getProperty("riffle.jar", "target/riffle.jar");
    }

    /** Has the next start run another jar, or with none the usual one. */
    public RiffleProcess jar(Optional<String> other) {
        jar = other.orElseGet(RiffleProcess::usualJar);
        return this;
    }

    public static List<String> command(List<String> javaOptions, List<String> arguments) {
        return command(usualJar(), javaOptions, arguments);
    }

    private static List<String> command(String jar, List<String> javaOptions, List<String> arguments) {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(javaOptions);
        // In place of a jar there may be the options that app/unpack has written.
        command.addAll(jar.startsWith("@") ? List.of(jar) : List.of("-jar", jar));
        command.addAll(arguments);
        return command;
    }

    /** Variables for the next start. */
    public Map<String, String> environment() {
        return environment;
    }

    public Path dataDir() {
        return dataDir;
    }

    /** Returns once the server is ready. */
    public RiffleProcess start() throws IOException, InterruptedException {
        return launch().awaitReady();
    }

    /** Returns at once, so that several can start side by side. */
    public RiffleProcess launch() throws IOException {
        Files.createDirectories(dataDir);
        List<String> command = command(jar, javaOptions, arguments);
        command.addAll(List.of("--port", "" + port, "--kafka-port", "" + kafkaPort, "--data-dir", dataDir.toString()));
        // As a property, which an earlier release passes over.
        command.add("--riffle.pgwire.port=" + pgPort);
        String image = System.getProperty("riffle.kafka-image");
        if (image != null && arguments.stream().noneMatch(argument -> argument.startsWith("--bootstrap-servers"))) {
            container = container == null ? new ContainerBroker(image) : container;
            command.add("--bootstrap-servers=" + container.bootstrapServers());
        }
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().putAll(environment);
        process = builder.redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(logFile().toFile()))
                .start();
        return this;
    }

    public RiffleProcess awaitReady() throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(START_TIMEOUT);
        Client client = client();
        while (!client.isReady()) {
            if (!process.isAlive() || Instant.now().isAfter(deadline)) {
                kill();
                throw new IllegalStateException("the server did not start:\n" + log());
            }
            Thread.sleep(100);
        }
        return this;
    }

    public Client client() {
        return new Client(url());
    }

    public String url() {
        return "http://127.0.0.1:" + port;
    }

    public int pgPort() {
        return pgPort;
    }

    /** For pgjdbc. More parameters may follow. */
    public String jdbcUrl() {
        return "jdbc:postgresql://127.0.0.1:" + pgPort + "/riffle?user=someone";
    }

    /** Sends a signal, such as STOP or CONT. */
    public void signal(String name) throws IOException, InterruptedException {
        if (new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor()
                != 0) {
            throw new IllegalStateException("cannot send SIG" + name);
        }
    }

    /** The embedded broker's address. */
    public String bootstrapServers() {
        return container == null ? "127.0.0.1:" + kafkaPort : container.bootstrapServers();
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    public String log() throws IOException {
        return Files.readString(logFile());
    }

    private Path logFile() {
        return dataDir.resolve("server.log");
    }

    /** As {@code kill -9}. */
    public void kill() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    /** Asks the server to stop, and returns whether it did so by itself. */
    public boolean stop() throws InterruptedException {
        process.destroy();
        boolean stopped = process.waitFor(60, TimeUnit.SECONDS);
        kill();
        return stopped;
    }

    @Override
    public void close() throws InterruptedException {
        if (process != null) {
            kill();
        }
        if (container != null) {
            container.close();
        }
    }
}
