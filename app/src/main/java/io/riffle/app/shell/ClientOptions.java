package io.riffle.app.shell;

import picocli.CommandLine.Option;

/** The options of each command that talks to a server. */
public final class ClientOptions {
    @Option(names = "--url", paramLabel = "URL", description = "The server (default: ${DEFAULT-VALUE}).")
    String url = "http://127.0.0.1:8080";

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    public Api api() {
        return new Api(url);
    }
}
