package io.riffle.compaction.cli;

import io.riffle.compaction.FileGroup;
import io.riffle.compaction.Outcome;
import io.riffle.compaction.Progress;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** What the command prints: results on the standard output, progress and failures on the standard error. */
final class Report {
    private static final long PROGRESS_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final PrintWriter out;
    private final PrintWriter err;
    private long lastProgressNanos = System.nanoTime();

    Report(PrintWriter out, PrintWriter err) {
        this.out = out;
        this.err = err;
    }

    void planned(List<FileGroup> groups) {
        groups.forEach(group -> say("Would rewrite %s", describe(group)));
        if (groups.isEmpty()) {
            say("Nothing to compact");
        }
    }

    void progress(Progress progress) {
        long now = System.nanoTime();
        if (progress.rowCount() > 0
                && (progress.rowsDone() == 0 || now - lastProgressNanos >= PROGRESS_INTERVAL_NANOS)) {
            lastProgressNanos = now;
            err.printf(
                    Locale.ROOT,
                    "Group %d of %d: %s %,d rows%s%n",
                    progress.group(),
                    progress.groupCount(),
                    progress.step().name().toLowerCase(Locale.ROOT),
                    progress.rowCount(),
                    progress.rowsDone() == 0 ? "" : ", " + 100 * progress.rowsDone() / progress.rowCount() + "%");
            err.flush();
        }
    }

    void done(List<Outcome> outcomes) {
        for (Outcome outcome : outcomes) {
            if (outcome instanceof Outcome.Rewritten done) {
                say(
                        "Rewrote %s into %s, and spilled %s",
                        describe(done.group()),
                        describe(done.fileCount(), done.bytes(), done.rowCount()),
                        Sizes.format(done.spilledBytes()));
            } else if (outcome instanceof Outcome.Failed failed) {
                String reason = failed.reason().name().toLowerCase(Locale.ROOT);
                fail("cannot rewrite " + describe(failed.group()) + ": " + failed.detail() + " [" + reason + "]");
            }
        }
        if (outcomes.isEmpty()) {
            say("Nothing to compact");
        }
    }

    void say(String template, Object... arguments) {
        out.println(String.format(Locale.ROOT, template, arguments));
        out.flush();
    }

    void fail(String message) {
        err.println("error: " + message);
        err.flush();
    }

    static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    private static String describe(FileGroup group) {
        String files = describe(group.locations().size(), group.bytes(), group.rowCount());
        return group.partitionPath().isEmpty() ? files : files + " of " + group.partitionPath();
    }

    private static String describe(int fileCount, long bytes, long rowCount) {
        return count(fileCount, "file") + " (" + Sizes.format(bytes) + ", " + count(rowCount, "row") + ")";
    }
}
