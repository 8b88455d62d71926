package io.riffle.bench.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.riffle.app.fuzz.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Has Jazzer search for inputs that break the parsers' {@link Target}s, each in a process of its own. */
public final class Fuzzing {
    private static final Path DIRECTORY = Path.of("bench/target/fuzz");

    private static @Nullable Target target;

    private Fuzzing() {}

    /** Takes the names of some targets, or none for all. What a run has learnt stays for the next. */
    static void run(int seconds, List<String> names) throws IOException, InterruptedException {
        List<String> failed = new ArrayList<>();
        for (String name : names.isEmpty() ? List.copyOf(Target.ALL.keySet()) : names) {
            List<byte[]> seeds = named(name).seeds();
            Path corpus = Files.createDirectories(DIRECTORY.resolve(name));
            for (int seed = 0; seed < seeds.size(); seed++) {
                Files.write(corpus.resolve("seed-" + seed), seeds.get(seed));
            }
            Path log = DIRECTORY.resolve(name + ".log");
            int status = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-Xmx512m",
                            "-XX:+UseSerialGC",
                            "-XX:-OmitStackTraceInFastThrow",
                            "-cp",
                            System.getProperty("java.class.path"),
                            "com.code_intelligence.jazzer.Jazzer",
                            "--target_class=" + Fuzzing.class.getName(),
                            "--target_args=" + name,
                            "--instrumentation_includes=io.riffle.**",
                            "--custom_hook_includes=io.riffle.**",
                            "--reproducer_path=" + DIRECTORY,
                            "-artifact_prefix=" + DIRECTORY.resolve(name + "-"),
                            "-max_total_time=" + seconds,
                            "-max_len=600",
                            "-timeout=20",
                            corpus.toString())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start()
                    .waitFor();
            List<String> lines = Files.readAllLines(log, ISO_8859_1);
            System.out.println(name + ": " + (status == 0 ? lines.get(lines.size() - 1) : "FAILED; see " + log));
            if (status != 0) {
                failed.add(name);
            }
        }
        System.exit(failed.size());
    }

    private static Target named(String name) {
        Supplier<Target> found = Target.ALL.get(name);
        if (found == null) {
            throw new IllegalArgumentException("there is no target " + name + "; there are " + Target.ALL.keySet());
        }
        return found.get();
    }

    public static void fuzzerInitialize(String[] arguments) {
        target = named(arguments[0]);
    }

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length > 0) {
            requireNonNull(target).check(input);
        }
    }
}
