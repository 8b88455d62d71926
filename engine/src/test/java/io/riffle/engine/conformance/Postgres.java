package io.riffle.engine.conformance;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** A PostgreSQL server of its own, on loopback and in a temporary directory, with the "C.UTF-8" collation and in UTC. */
public final class Postgres extends Jdbc {
    private static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));

    private final Path programs;
    private final Path directory;
    private final int port;

    /** The server would outlive a JVM that is interrupted. */
    private final Thread stopOnExit = new Thread(this::stop);

    /** The directory of the server's programs: on the path, or where Debian puts them. */
    public static Optional<Path> installed() {
        File[] versions = Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
        return Stream.concat(
                        Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                                .map(Path::of),
                        Arrays.stream(versions)
                                .sorted(Comparator.reverseOrder())
                                .map(version -> version.toPath().resolve("bin")))
                .filter(path -> Files.isExecutable(path.resolve("initdb")))
                .findFirst();
    }

    public Postgres(Path programs) throws IOException, SQLException {
        this.programs = programs;
        this.directory = Files.createTempDirectory("riffle-postgres");
        if (IS_ROOT) {
            Files.setOwner(
                    directory,
                    directory.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("postgres"));
        }
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync");
        String settings = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c jit=off";
        run("pg_ctl", "-w", "-l", "log", "-o", "-p " + port + " " + settings, "start");
        Runtime.getRuntime().addShutdownHook(stopOnExit);

        connect("jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=postgres&preferQueryMode=simple");
        // Parallel workers would read the parts of a UNION ALL in any order.
        execute(" SET max_parallel_workers_per_gather = 0");
    }

    public int port() {
        return port;
    }

    /** Drops all tables and views. */
    @Override
    public void clear() throws SQLException {
        execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    }

    /** The server refuses to run as root. */
    private void run(String program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(IS_ROOT ? List.of("runuser", "-u", "postgres", "--") : List.of());
        command.addAll(List.of(programs.resolve(program).toString(), "-D", "data"));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(program + " failed: " + output);
        }
    }

    private void stop() {
        try {
            run("pg_ctl", "-w", "-m", "immediate", "stop");
            try (Stream<Path> files = Files.walk(directory)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws SQLException {
        super.close();
        Runtime.getRuntime().removeShutdownHook(stopOnExit);
        stop();
    }
}
