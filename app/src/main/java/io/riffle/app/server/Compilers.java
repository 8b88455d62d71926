package io.riffle.app.server;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.LoggerFactory;

/**
 * Tells HotSpot's optimizing compiler what to leave alone, since a small machine has only one thread for it. It would spend the first
 * quarter of a minute on code that only the start needs, and on inlining loops over rows into their callers, which gains nothing.
 * Meanwhile views would run on slow code.
 */
final class Compilers {
    private Compilers() {}

    static void direct() {
        try (InputStream directives = requireNonNull(Compilers.class.getResourceAsStream("compiler-directives.json"))) {
            Path file = Files.createTempFile("riffle", ".json");
            try {
                Files.copy(directives, file, StandardCopyOption.REPLACE_EXISTING);
                ManagementFactory.getPlatformMBeanServer()
                        .invoke(
                                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                                "compilerDirectivesAdd",
                                new Object[] {new String[] {'"' + file.toString() + '"'}},
                                new String[] {String[].class.getName()});
            } finally {
                Files.delete(file);
            }
        } catch (IOException | JMException e) {
            LoggerFactory.getLogger(Compilers.class).debug("This JVM takes no compiler directives", e);
        }
    }
}
