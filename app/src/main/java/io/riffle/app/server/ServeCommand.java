package io.riffle.app.server;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code riffle serve}. */
@Command(
        name = "serve",
        description = "Runs the server.",
        footer = "%nAny Spring property can be given too, as --some.name=value.")
public final class ServeCommand implements Runnable {
    @Mixin
    ServerOptions options = new ServerOptions();

    @Override
    public void run() {
        System.out.println(ServerOptions.describe(options.start(context -> {})));
    }
}
