package io.riffle.bench.engine;

import io.riffle.app.harness.RiffleProcess;
import java.util.List;
import java.util.Optional;

/** The time from the start of a new server with its embedded broker until it is ready, for this jar and the others in turn. */
final class Start {
    private static final int ROUNDS = 3;

    private Start() {}

    static void run(Rig rig) throws Exception {
        List<Optional<String>> jars = Rig.allJars();
        for (int round = 0; round < ROUNDS; round++) {
            for (int jar = 0; jar < jars.size(); jar++) {
                long start = System.nanoTime();
                try (RiffleProcess server =
                        new RiffleProcess(rig.directory().resolve(round + "-" + jar), List.of(), "serve")) {
                    server.jar(jars.get(jar)).start();
                    Rig.report("%s: %.1f s", jars.get(jar).orElse("riffle"), (System.nanoTime() - start) / 1e9);
                    Rig.check(server.client().rows("SELECT 1"), "[[1]]");
                }
            }
        }
    }
}
