package io.riffle.app.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jline.terminal.spi.SystemStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code riffle apply}. */
@Command(
        name = "apply",
        description =
                "Makes a server's definitions match a file. It builds beside what stands, and switches all at once or not at all.",
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:The server matches the file, or with --dry-run could.",
            "1:The file was refused or could not be built. What stood before still does.",
            "2:The options are wrong, or the file cannot be read.",
            "3:The server cannot be reached. Run the command again to go on."
        })
public final class ApplyCommand implements Callable<Integer> {
    private static final long POLL_MILLIS = 200;

    @Parameters(
            paramLabel = "FILE",
            description = "CREATE statements, as riffle dump writes them, or - for standard input.")
    Path file = Path.of("-");

    @Option(names = "--dry-run", description = "Prints the plan and changes nothing.")
    boolean dryRun;

    @Option(
            names = "--prune",
            description = "Drops what the file does not have: definitions, with their rows, columns and comments.")
    boolean prune;

    @Mixin
    ClientOptions client = new ClientOptions();

    private final PrintWriter out = new PrintWriter(System.out, true, UTF_8);
    private final PrintWriter err = new PrintWriter(System.err, true, UTF_8);

    @Override
    public Integer call() throws InterruptedException {
        try {
            apply(client.api(), withPlainLines(SqlCommand.read(file)));
            return 0;
        } catch (ShellException e) {
            err.println(e.line());
            return e.exitCode();
        }
    }

    /** A checkout on Windows changes all ends of lines, also those within strings, and must not change what the file defines. */
    private static String withPlainLines(String text) {
        return text.replace("\r\n", "").contains("\n") ? text : text.replace("\r\n", "\n");
    }

    private void apply(Api api, String sql) throws InterruptedException {
        List<Api.Step> steps = api.apply(sql, prune, dryRun);
        print(steps);
        long changes = steps.stream().filter(Api.Step::changes).count();
        if (changes == 0) {
            out.println("Nothing to change.");
        } else if (dryRun) {
            out.println("Would make " + AlignedTable.count(changes, "change") + ".");
        } else {
            await(api);
            if (api.apply(sql, prune, true).stream().anyMatch(Api.Step::changes)) {
                throw failed(
                        "the server does not match the file: the build was cancelled, or somebody else has changed the definitions");
            }
            out.println("Made " + AlignedTable.count(changes, "change") + ".");
        }
    }

    private void print(List<Api.Step> steps) {
        for (Api.Step step : steps) {
            out.println(Printable.of("%-8s %s %s%s"
                    .formatted(
                            step.action(), step.kind(), step.name(), step.why().isEmpty() ? "" : ": " + step.why())));
        }
    }

    private void await(Api api) throws InterruptedException {
        ProgressBar bar = new ProgressBar(SqlCommand.isTerminal(SystemStream.Error) ? err : null);
        long most = 0;
        try {
            for (List<Api.Building> all = api.pending(); !all.isEmpty(); all = api.pending()) {
                for (Api.Building building : all) {
                    if (building.failure() != null) {
                        api.cancelPending();
                        throw failed("nothing was changed, since \"%s\" could not be built: %s"
                                .formatted(building.name(), building.failure()));
                    }
                }
                long lag = all.stream()
                        .map(Api.Building::lagMessages)
                        .filter(Objects::nonNull)
                        .mapToLong(Long::longValue)
                        .sum();
                most = Math.max(most, lag);
                bar.show(most - lag, most, String.format(Locale.ROOT, " %,d messages to go", lag));
                Thread.sleep(POLL_MILLIS);
            }
        } finally {
            bar.clear();
        }
    }

    private static ShellException failed(String why) {
        return new ShellException(ShellException.FAILED, "riffle: " + why);
    }
}
