package io.riffle.app.server;

import picocli.CommandLine.Command;

/** {@code riffle serve}. */
@Command(
        name = "serve",
        description = "Runs the server.",
        footer = "%nAny Spring property can be given too, as --some.name=value.")
public final class ServeCommand extends ServerCommand {
    @Override
    public void run() {
        System.out.println(describe(start(context -> {})));
    }
}
