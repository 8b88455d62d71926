package io.riffle.bench.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.engine.conformance.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** PostgreSQL's own client for benchmarks, on one script. */
record Pgbench(Path directory, int port, String options) {

    private static final Pattern RATE = Pattern.compile("tps = ([0-9.]+)");

    /** @param nanos how long a sample of the transactions took */
    record Outcome(double rate, long[] nanos) {
        @Override
        public String toString() {
            return String.format(Locale.ROOT, "%.0f a second, %s", rate, UnderLoad.percentiles(LongStream.of(nanos)));
        }
    }

    /** The path may have links to only some of them. */
    static Path programs() throws IOException {
        Path found =
                Postgres.installed().orElseThrow(() -> new IllegalStateException("this needs PostgreSQL's programs"));
        return found.resolve("initdb").toRealPath().resolveSibling("");
    }

    Outcome run(String script, int clients, int seconds) throws IOException, InterruptedException {
        Path logs = Files.createTempDirectory(directory, "pgbench");
        ProcessBuilder builder = new ProcessBuilder(
                programs().resolve("pgbench").toString(),
                "-n",
                "-M",
                "prepared",
                "-h",
                "127.0.0.1",
                "-p",
                "" + port,
                "-U",
                "postgres",
                "-c",
                "" + clients,
                "-T",
                "" + seconds,
                "-l",
                "--sampling-rate=0.1",
                "-f",
                Files.writeString(logs.resolve("script.sql"), script).toString());
        builder.environment().put("PGOPTIONS", options);
        builder.environment().put("PGDATABASE", "postgres");
        Process process =
                builder.directory(logs.toFile()).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        Matcher rate = RATE.matcher(output);
        if (process.waitFor() != 0 || !rate.find()) {
            throw new IllegalStateException(output);
        }
        try (Stream<String> lines = Files.lines(logs.resolve("pgbench_log." + process.pid()))) {
            return new Outcome(
                    Double.parseDouble(rate.group(1)),
                    lines.mapToLong(line -> 1000 * Long.parseLong(line.split(" ", -1)[2]))
                            .toArray());
        }
    }
}
