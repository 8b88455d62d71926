package io.riffle.bench.engine;

import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.regex.Pattern;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/**
 * What it costs to keep the figures of operators. Two runs differ by more than that, so it is measured within one: as the
 * share of a profiler's samples of the pool's threads that lie in the code which keeps them.
 */
final class FigureCost {
    private static final int ROWS = 5_000_000;
    private static final int KEYS = 200_000;
    private static final Pattern KEEPERS =
            Pattern.compile("io\\.riffle\\.topology\\.operator\\.(Meter|HotKeys|Figures).*");

    private static final List<String> QUERIES = List.of(
            "SELECT p, count(*) FROM t GROUP BY p",
            "SELECT k, count(*), sum(v), max(v) FROM t GROUP BY k",
            "SELECT big, sum(v) FROM t JOIN (SELECT k, count(*) > 25 AS big FROM t GROUP BY k) sizes USING (k) WHERE v < 100 GROUP BY big");

    private FigureCost() {}

    static void run(Rig rig) throws Exception {
        Topics topics = rig.topics(rig.broker());
        topics.create(Ingest.TOPIC, Ingest.PARTITIONS);
        SplittableRandom random = new SplittableRandom(1);
        for (int row = 0; row < ROWS; row++) {
            topics.send(
                    Ingest.TOPIC,
                    null,
                    Ingest.row(row % Ingest.PARTITIONS, random.nextInt(KEYS), random.nextInt(1000)));
        }
        topics.flush();
        RiffleProcess server = rig.server("2g");
        server.client().sql(Ingest.TABLE);
        for (int view = 0; view < QUERIES.size(); view++) {
            jcmd(server, "JFR.start", "name=run", "jdk.ExecutionSample#period=2ms");
            Rig.timeView(server.client(), "v" + view, QUERIES.get(view));
            report(rig, server, "the backfill of " + QUERIES.get(view));
        }
        jcmd(server, "JFR.start", "name=run", "jdk.ExecutionSample#period=2ms");
        new Ingest(topics, 1000, 60, KEYS).await();
        report(rig, server, "all three at 1,000 messages a second");
        Rig.check(server.client().rows("SELECT sum(count) FROM v0"), "[[" + (ROWS + 60_000) + "]]");
    }

    private static void report(Rig rig, RiffleProcess server, String what) throws IOException, InterruptedException {
        Path file = rig.directory().resolve("run.jfr");
        jcmd(server, "JFR.stop", "name=run", "filename=" + file);
        List<RecordedEvent> samples = RecordingFile.readAllEvents(file).stream()
                .filter(event -> event.getEventType().getName().equals("jdk.ExecutionSample")
                        && event.getThread("sampledThread").getJavaName().matches("riffle-worker.*|.*StreamThread.*"))
                .toList();
        long keeping = samples.stream()
                .filter(sample -> sample.getStackTrace().getFrames().stream()
                        .anyMatch(frame -> KEEPERS.matcher(
                                        frame.getMethod().getType().getName())
                                .matches()))
                .count();
        Rig.report("%.2f%%, %d of %d samples: %s", 100.0 * keeping / samples.size(), keeping, samples.size(), what);
    }

    private static void jcmd(RiffleProcess server, String... command) throws IOException, InterruptedException {
        List<String> all = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                "" + server.handle().pid()));
        all.addAll(List.of(command));
        Rig.check(
                new ProcessBuilder(all)
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                        .start()
                        .waitFor(),
                0);
    }
}
