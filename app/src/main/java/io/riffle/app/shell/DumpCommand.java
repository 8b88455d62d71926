package io.riffle.app.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jline.terminal.spi.SystemStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code riffle dump}. */
@Command(
        name = "dump",
        description = "Writes a server's definitions, without any rows, as SQL that riffle apply takes.")
public final class DumpCommand implements Callable<Integer> {

    @Mixin
    ClientOptions client = new ClientOptions();

    @Override
    public Integer call() throws InterruptedException {
        PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), false, UTF_8);
        try {
            String sql = client.api().dump();
            out.print(
                    SqlCommand.isTerminal(SystemStream.Output)
                            ? sql.lines().map(Printable::of).collect(Collectors.joining("\n", "", "\n"))
                            : sql);
            if (out.checkError()) {
                throw new ShellException(ShellException.BAD_USAGE, "cannot write all of the output");
            }
            return 0;
        } catch (ShellException e) {
            new PrintWriter(System.err, true, UTF_8).println(e.line());
            return e.exitCode();
        }
    }
}
