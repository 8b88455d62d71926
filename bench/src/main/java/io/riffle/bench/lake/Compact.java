package io.riffle.bench.lake;

import io.riffle.compaction.cli.CompactCommand;
import picocli.CommandLine;

/** {@code riffle compact} without the rest of the executable, for the scripts. */
public final class Compact {
    private Compact() {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new CompactCommand()).execute(arguments));
    }
}
