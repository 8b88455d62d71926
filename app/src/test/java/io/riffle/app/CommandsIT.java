package io.riffle.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;

@Timeout(180)
class CommandsIT {
    @TempDir
    Path directory;

    @Test
    void theDemoSurvivesAKillAndARestoreAndInitIsSafeToRepeat() throws Exception {
        Path init = Files.writeString(directory.resolve("init.sql"), """
                CREATE TABLE notes (body text);
                INSERT INTO notes VALUES ('seed');
                CREATE MATERIALIZED VIEW note_count AS SELECT count(*) FROM notes;
                """);
        try (RiffleProcess demo = new RiffleProcess(
                directory.resolve("data"), RiffleProcess.QUICK_START, "demo", "--init", init.toString())) {
            Client client = demo.start().client();
            await().atMost(Duration.ofSeconds(60))
                    .until(() -> client.rows("SELECT count(*) FROM revenue_by_region")
                            .equals("[[4]]"));
            client.sql("INSERT INTO notes VALUES ('mine')");
            long orders =
                    client.sql("SELECT orders FROM totals").at("/rows/0/0").asLong();
            demo.kill();
            Path backup = directory.resolve("backup");
            // The broker's indexes are sparse files, which Java would copy in full.
            assertThat(new ProcessBuilder("cp", "-a", demo.dataDir().toString(), backup.toString())
                            .start()
                            .waitFor())
                    .isZero();
            FileSystemUtils.deleteRecursively(demo.dataDir());
            Files.move(backup, demo.dataDir());
            Files.writeString(
                    init,
                    Files.readString(init)
                            .replace("CREATE MATERIALIZED VIEW", "-- laid out anew\ncreate   materialized view"));

            demo.start();

            assertThat(client.rows("SELECT * FROM note_count")).isEqualTo("[[2]]");
            assertThat(client.sql("SELECT orders FROM totals").at("/rows/0/0").asLong())
                    .isGreaterThanOrEqualTo(orders);
            assertThat(client.get("/v1/views/top_products/rows?category=books")
                            .get("rows")
                            .get(0)
                            .get("place")
                            .asInt())
                    .isEqualTo(1);
            restoreFromFiles(demo);
            assertThat(client.rows("SELECT * FROM note_count")).isEqualTo("[[2]]");
            assertThat(demo.stop()).isTrue();
            Files.writeString(init, "CREATE MATERIALIZED VIEW note_count AS SELECT count(body) FROM notes");
            assertThatThrownBy(demo::start).hasMessageContaining("the definition differs from the one that stands");
        }
    }

    /** Runs a command of the jar, and returns what it printed. */
    private static String riffle(int exitCode, String... arguments) throws Exception {
        Process process = new ProcessBuilder(RiffleProcess.command(RiffleProcess.QUICK_START, List.of(arguments)))
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isEqualTo(exitCode);
        return output;
    }

    /** As the manual says: the definitions and the rows of an own table go to files, and come back from those. */
    private void restoreFromFiles(RiffleProcess server) throws Exception {
        String url = "--url=" + server.url();
        String dump = riffle(0, "dump", url);
        Path definitions =
                Files.writeString(directory.resolve("backup.sql"), dump.replace("\n", "\r\n"), StandardCharsets.UTF_16);
        Path rows = Files.writeString(
                directory.resolve("notes.jsonl"),
                riffle(0, "sql", url, "--format", "json", "-c", "SELECT * FROM notes"));
        server.client().sql("DROP TABLE notes CASCADE");

        assertThat(riffle(0, "apply", definitions.toString(), url))
                .contains("create   table notes", "keep     materialized view totals", "Made 2 changes.");
        riffle(0, "import", "notes", rows.toString(), url);

        assertThat(server.client().get("/v1/definitions").get("sql").asString()).isEqualTo(dump);
    }

    @Test
    void theVersionIsThatOfTheBuild() throws Exception {
        assertThat(riffle(0, "--version")).matches("riffle \\d+\\.\\d+\\.\\d+\\S*\\R");
    }

    @Test
    void aBusyPortGivesOneClearLine() throws Exception {
        try (ServerSocket busy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            List<String> arguments =
                    List.of("serve", "--port", "" + busy.getLocalPort(), "--data-dir", directory.toString());
            Process process = new ProcessBuilder(RiffleProcess.command(List.of(), arguments))
                    .redirectErrorStream(true)
                    .start();

            String output = new String(process.getInputStream().readAllBytes(), UTF_8);

            assertThat(process.waitFor()).isEqualTo(1);
            assertThat(output.lines())
                    .singleElement()
                    .asString()
                    .startsWith("riffle: cannot listen on 127.0.0.1:")
                    .endsWith("choose another port with --port");
        }
    }
}
