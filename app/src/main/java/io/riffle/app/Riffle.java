package io.riffle.app;

import io.riffle.app.demo.DemoCommand;
import io.riffle.app.demo.RehearseCommand;
import io.riffle.app.importer.ImportCommand;
import io.riffle.app.server.CannotStartException;
import io.riffle.app.server.ServeCommand;
import io.riffle.app.shell.ApplyCommand;
import io.riffle.app.shell.DumpCommand;
import io.riffle.app.shell.SqlCommand;
import io.riffle.compaction.cli.CompactCommand;
import io.riffle.core.error.SqlException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The {@code riffle} command. */
@Command(
        name = "riffle",
        description = "SQL materialized views over Kafka topics, kept up to date incrementally.",
        versionProvider = Riffle.Version.class,
        subcommands = {
            DemoCommand.class,
            RehearseCommand.class,
            ServeCommand.class,
            SqlCommand.class,
            DumpCommand.class,
            ApplyCommand.class,
            ImportCommand.class,
            CompactCommand.class
        })
public final class Riffle {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Shows the version.")
    boolean version;

    /** The version in the jar's manifest. */
    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"riffle " + Riffle.class.getPackage().getImplementationVersion()};
        }
    }

    private Riffle() {}

    /** A server's threads keep the process alive after its command has returned. */
    public static void main(String[] arguments) {
        int status = new CommandLine(new Riffle())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler(Riffle::report)
                .execute(arguments);
        if (status != 0) {
            System.exit(status);
        }
    }

    /** One line for what a user can mend, and the stack trace for anything else. */
    private static int report(Exception error, CommandLine command, CommandLine.ParseResult parsed) throws Exception {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SqlException || cause instanceof CannotStartException) {
                command.getErr().println("riffle: " + cause.getMessage());
                return 1;
            }
        }
        throw error;
    }
}
