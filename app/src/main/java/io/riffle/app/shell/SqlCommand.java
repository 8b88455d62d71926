package io.riffle.app.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.terminal.spi.SystemStream;
import org.jline.terminal.spi.TerminalProvider;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code riffle sql}. */
@Command(
        name = "sql",
        description = "Runs SQL on a server: at a prompt, or from -c, -f or standard input.",
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:All statements ran.",
            "1:A statement failed. Those after it were not run.",
            "2:The options are wrong, or the file cannot be read.",
            "3:The server cannot be reached."
        })
public final class SqlCommand implements Callable<Integer> {
    private static final Path STANDARD_INPUT = Path.of("-");

    @Option(
            names = {"-c", "--command"},
            paramLabel = "TEXT",
            description = "Runs these statements and exits.")
    @Nullable
    String command;

    @Option(
            names = {"-f", "--file"},
            paramLabel = "FILE",
            description = "Runs the statements of a UTF-8 file, or of standard input for -, and exits.")
    @Nullable
    Path file;

    @Mixin
    ClientOptions client = new ClientOptions();

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "table (default), csv, or json for an object per line.")
    String format = "table";

    @Override
    public Integer call() throws IOException, InterruptedException {
        PrintWriter err = new PrintWriter(System.err, true, UTF_8);
        try {
            Printer.Format chosen = chosenFormat();
            Api api = client.api();
            if (command == null && file == null && isTerminal(SystemStream.Input) && isTerminal(SystemStream.Output)) {
                try (Terminal terminal =
                        TerminalBuilder.builder().encoding(UTF_8).dumb(true).build()) {
                    new Prompt(api, terminal, chosen, Path.of(System.getProperty("user.home"), ".riffle_history"))
                            .run();
                }
                return 0;
            }
            // System.out would hide that a pipe has closed.
            PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), false, UTF_8);
            UnaryOperator<String> csvField = chosen == Printer.Format.CSV && isTerminal(SystemStream.Output)
                    ? Printable::of
                    : UnaryOperator.identity();
            return new ScriptRunner(api, new Printer(chosen, out, err, csvField)).run(script());
        } catch (ShellException e) {
            err.println(e.line());
            return e.exitCode();
        }
    }

    private Printer.Format chosenFormat() {
        try {
            return Printer.Format.valueOf(format.toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException e) {
            throw badUsage("--format must be table, csv or json, but is \"" + format + "\"");
        }
    }

    private String script() {
        if (command == null) {
            return read(file == null ? STANDARD_INPUT : file);
        }
        if (file != null) {
            throw badUsage("give -c or -f, not both");
        }
        // The JVM has put this character for each byte that it could not decode, which would change the data.
        if (command.contains("\uFFFD")) {
            throw badUsage("-c has characters that the locale cannot decode; use a UTF-8 locale, or -f");
        }
        return command;
    }

    /** A file in UTF-8, or in UTF-16 with its byte order mark, as PowerShell writes one. */
    static String read(Path path) {
        boolean piped = path.equals(STANDARD_INPUT);
        try {
            byte[] bytes = piped ? System.in.readAllBytes() : Files.readAllBytes(path);
            boolean isWide = bytes.length > 1 && (bytes[0] & bytes[1] & 0xfe) == 0xfe && bytes[0] != bytes[1];
            return (isWide ? StandardCharsets.UTF_16 : UTF_8)
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString()
                    .replaceFirst("^\uFEFF", "");
        } catch (IOException e) {
            throw badUsage("cannot read " + (piped ? "standard input" : path) + ": " + why(e));
        }
    }

    public static String why(IOException error) {
        if (error instanceof NoSuchFileException) {
            return "there is no such file";
        }
        if (error instanceof AccessDeniedException) {
            return "permission is denied";
        }
        return error instanceof CharacterCodingException ? "it is not UTF-8" : String.valueOf(error.getMessage());
    }

    /** {@link System#console} cannot tell the streams apart, so it serves only where JLine's library does not load. */
    public static boolean isTerminal(SystemStream stream) {
        try {
            return TerminalProvider.load("jni").isSystemStream(stream);
        } catch (IOException | LinkageError e) {
            return System.console() != null;
        }
    }

    private static ShellException badUsage(String message) {
        return new ShellException(ShellException.BAD_USAGE, message);
    }
}
