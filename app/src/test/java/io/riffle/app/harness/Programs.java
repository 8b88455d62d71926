package io.riffle.app.harness;

import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.util.Arrays;

/** Programs that some tests need beside the JDK. */
public final class Programs {
    private Programs() {}

    /** Skips the test if it is not there. */
    public static File onPath(String program) {
        return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseGet(() -> abort("the test needs " + program + " on the PATH"));
    }
}
