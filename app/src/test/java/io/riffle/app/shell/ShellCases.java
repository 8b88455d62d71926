package io.riffle.app.shell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.impl.LineDisciplineTerminal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shell against a running demo. */
public abstract class ShellCases {
    private final String url;
    private final Client client;

    @TempDir
    Path directory;

    private record Outcome(int exitCode, String out, String err) {}

    protected ShellCases(String url) {
        this.url = url;
        this.client = new Client(url);
    }

    private static Process start(String url, String... options) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("sql", "--url", url));
        arguments.addAll(List.of(options));
        return new ProcessBuilder(RiffleProcess.command(List.of("-XX:TieredStopAtLevel=1"), arguments)).start();
    }

    private static Outcome finish(Process process) throws Exception {
        process.getOutputStream().close();
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        String err = new String(process.getErrorStream().readAllBytes(), UTF_8);
        return new Outcome(process.waitFor(), out, err);
    }

    @Test
    public void aFileStopsAtItsFirstFailureAndPointsAtIt() throws Exception {
        Path file = Files.writeString(directory.resolve("script.sql"), """
                SELECT 9007199254740993 AS n, /* ; */ 'é;' AS t;
                SELECT '😀',
                  '😀', nope FROM totals;
                SELECT 'not reached';
                """);

        Outcome outcome = finish(start(url, "-f", file.toString()));

        assertThat(outcome.exitCode()).isEqualTo(1);
        assertThat(outcome.out())
                .as(outcome.err())
                .contains(" 9007199254740993 | é;")
                .doesNotContain("not reached");
        assertThat(outcome.err())
                .startsWith("ERROR 42703: ")
                .endsWith("LINE 3:   '😀', nope FROM totals;\n                ^\n");
    }

    @Test
    public void pipedCsvIsExactAndHoldsOnlyRows() throws Exception {
        Process process = start(url, "--format", "csv");
        try (OutputStream in = process.getOutputStream()) {
            in.write("DROP VIEW IF EXISTS absent; SELECT 1.50 AS n, E'a\\nb' AS t".getBytes(UTF_8));
        }

        Outcome outcome = finish(process);

        assertThat(outcome.out()).isEqualTo("n,t\n1.50,\"a\nb\"\n");
        assertThat(outcome.err()).startsWith("DROP");
        assertThat(outcome.exitCode()).isZero();
    }

    @Test
    public void anAbsentServerOrFileGivesOneLineAndItsOwnExitCode() throws Exception {
        Outcome noServer = finish(start("http://127.0.0.1:" + RiffleProcess.freePort(), "-c", "SELECT 1"));
        Outcome noFile = finish(start(url, "-f", directory.resolve("absent.sql").toString()));

        assertThat(noServer.exitCode()).isEqualTo(3);
        assertThat(noServer.err().lines()).singleElement().asString().startsWith("riffle: cannot connect to http://");
        assertThat(noFile.exitCode()).isEqualTo(2);
        assertThat(noFile.err().lines()).singleElement().asString().endsWith("there is no such file");
    }

    @Test
    public void aSubscriptionStreamsChangesUntilItsReaderLeaves() throws Exception {
        Process process = start(url, "--format", "json", "-c", "SUBSCRIBE totals");
        try {
            try (BufferedReader lines = process.inputReader(UTF_8)) {
                assertThat(lines.lines().limit(3).map(Client.JSON::readTree).toList())
                        .allMatch(change -> change.at("/row/orders").isNumber())
                        .map(change -> change.get("diff").asInt())
                        .containsExactly(1, -1, 1);
            }

            assertThat(process.waitFor(20, TimeUnit.SECONDS)).isTrue();
            assertThat(process.exitValue()).isZero();
        } finally {
            process.destroyForcibly();
        }
    }

    @Test
    public void aPersonCompletesNamesFollowsAViewAndGoesOnAfterCtrlC() throws Exception {
        ByteArrayOutputStream screen = new ByteArrayOutputStream();
        Path history = directory.resolve("history");
        client.sql("CREATE TABLE shell_scores (points int) WITH (partitions = 1)");
        try (LineDisciplineTerminal terminal = new LineDisciplineTerminal("test", "xterm", screen, UTF_8)) {
            terminal.setSize(Size.of(120, 40));
            FutureTask<Boolean> shell = new FutureTask<>(() -> {
                new Prompt(new Api(url), terminal, Printer.Format.TABLE, history).run();
                return true;
            });
            new Thread(shell).start();
            awaitText(screen, "riffle> ");

            type(
                    terminal,
                    "CREATE MATERIALIZED VIEW shell_best AS\rSELECT max(points) FROM shell_sc\tWHERE poi\t!= 0;\r");
            awaitText(screen, "shell_best is running", "riffle> ");
            type(terminal, "SELECT nope;\r");
            awaitText(screen, "ERROR 42703", "riffle> ");
            type(terminal, "SUBSCRIBE shell_b\t;\r");
            awaitText(screen, "NULL", "Ctrl-C stops");
            client.sql("INSERT INTO shell_scores VALUES (987654)");
            awaitText(screen, "987654");
            terminal.raise(Terminal.Signal.INT);
            awaitText(screen, "riffle> ");
            type(terminal, "\\format json\r");
            awaitText(screen, "json", "riffle> ");
            type(terminal, "SELECT * FROM shell_best;\r");
            awaitText(screen, "{\"max\":987654}", "riffle> ");
            type(terminal, "\\q\r");

            assertThat(shell.get(20, TimeUnit.SECONDS)).isTrue();
        } finally {
            client.sql("DROP TABLE shell_scores CASCADE");
        }
        assertThat(history).content().contains("AS\\nSELECT max(points) FROM shell_scores WHERE points != 0;");
    }

    private static void type(LineDisciplineTerminal terminal, String keys) throws IOException {
        terminal.processInputBytes(keys.getBytes(UTF_8));
    }

    private static void awaitText(ByteArrayOutputStream screen, String... texts) {
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(screen.toString(UTF_8)).containsSubsequence(texts));
        screen.reset();
    }
}
