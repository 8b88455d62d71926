package io.riffle.app.importer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.app.shell.Api;
import io.riffle.app.shell.ClientOptions;
import io.riffle.app.shell.Printable;
import io.riffle.app.shell.ProgressBar;
import io.riffle.app.shell.ShellException;
import io.riffle.app.shell.SqlCommand;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jline.terminal.spi.SystemStream;
import org.springframework.util.FileSystemUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.core.exc.JacksonIOException;

/** {@code riffle import}. */
@Command(
        name = "import",
        description = "Loads CSV or JSON Lines into one of Riffle's own tables: all rows, or none.",
        sortOptions = false,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:All rows were loaded.",
            "1:The file was refused, and nothing was loaded.",
            "2:The options are wrong, or the file cannot be read.",
            "3:The server cannot be reached."
        })
public final class ImportCommand implements Callable<Integer> {
    private static final Pattern SERVERS_LINE = Pattern.compile("ERROR \\w+: line (\\d{1,18}): (.*)", Pattern.DOTALL);
    private static final Pattern BAD_VALUE =
            Pattern.compile("invalid input syntax for type .*: \"(?i:n/?a|#n/a|null|none|nil|\\\\n|-)\"$");

    @Parameters(index = "0", paramLabel = "TABLE", description = "The table.")
    String table = "";

    @Parameters(
            index = "1",
            paramLabel = "FILE",
            description = "The file, which may be gzipped, or - for standard input.")
    String file = "";

    @Mixin
    ClientOptions client = new ClientOptions();

    @Mixin
    Dialect dialect = new Dialect();

    private final PrintWriter err = new PrintWriter(System.err, true, UTF_8);

    @Override
    public Integer call() throws InterruptedException {
        ProgressBar progress = new ProgressBar(SqlCommand.isTerminal(SystemStream.Error) ? err : null);
        try {
            try {
                load(progress);
                return 0;
            } finally {
                progress.clear();
            }
        } catch (Refusal e) {
            return fail(ShellException.FAILED, file + ": " + e.getMessage() + ". Nothing was loaded.");
        } catch (ShellException e) {
            err.println(e.line());
            return e.exitCode();
        } catch (IOException e) {
            return fail(ShellException.BAD_USAGE, "cannot import " + file + ": " + SqlCommand.why(e));
        } catch (JacksonIOException | InvalidPathException e) {
            return fail(ShellException.BAD_USAGE, "cannot import " + file + ": " + e.getMessage());
        }
    }

    private int fail(int exitCode, String why) {
        err.println("riffle: " + Printable.of(why));
        return exitCode;
    }

    private void load(ProgressBar progress) throws IOException, InterruptedException {
        Api api = client.api();
        // Loading no rows shows that the table takes them, before a large file is read.
        List<Target> targets = api.load(table, HttpRequest.BodyPublishers.noBody()).columns().stream()
                .map(column -> Target.of(column.name(), column.type()))
                .toList();
        Path directory = Files.createTempDirectory("riffle-import");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> FileSystemUtils.deleteRecursively(directory.toFile())));
        List<String> notes = new ArrayList<>();
        Conversion.run(rereadable(directory), dialect, targets, directory, progress, notes::add);
        long count = send(api, directory, progress);
        progress.clear();
        notes.forEach(note -> err.println("riffle: " + Printable.of(note)));
        System.out.println(String.format(
                Locale.ROOT, "Loaded %,d %s into %s.", count, count == 1 ? "row" : "rows", Printable.of(table)));
    }

    /** A file is read several times, which a pipe cannot be. */
    private Path rereadable(Path directory) throws IOException {
        if (Files.isRegularFile(Path.of(file)) && !file.equals("-")) {
            return Path.of(file);
        }
        Path copy = directory.resolve("input");
        try (InputStream in = file.equals("-") ? System.in : Files.newInputStream(Path.of(file))) {
            Files.copy(in, copy);
        }
        return copy;
    }

    /** The request states its length, so the server can tell one that broke off from a shorter file. */
    private long send(Api api, Path directory, ProgressBar progress) throws IOException, InterruptedException {
        long size = Files.size(Spool.rows(directory));
        if (size == 0) {
            return 0;
        }
        try (InputStream rows =
                progress.watch(Files.newInputStream(Spool.rows(directory)), size, "sending", "committing")) {
            return api.load(
                            table,
                            HttpRequest.BodyPublishers.fromPublisher(
                                    HttpRequest.BodyPublishers.ofInputStream(() -> rows), size))
                    .rowCount();
        } catch (ShellException e) {
            Matcher refused = SERVERS_LINE.matcher(String.valueOf(e.getMessage()));
            if (!refused.matches()) {
                throw e;
            }
            throw Refusal.at(
                    Spool.sourceLine(directory, Long.parseLong(refused.group(1))),
                    "%s%s",
                    refused.group(2),
                    BAD_VALUE.matcher(refused.group(2)).find() ? "; if that stands for NULL, say so with --null" : "");
        }
    }
}
