package io.riffle.bench.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Plan;
import java.util.List;
import java.util.stream.LongStream;

/** Appends to one partition of a window, each row in an epoch of its own. */
final class WindowAppends {
    private static final int PASSES = 4;
    private static final int ROUNDS = 100;
    private static final int APPENDS_PER_ROUND = 200;

    private final OneBucket bucket;
    private long rows;

    private WindowAppends(Plan plan, int initialRows) {
        this.bucket = new OneBucket(plan);
        append(initialRows);
    }

    static void run() {
        for (String call : List.of("lag(v)", "sum(v)")) {
            Plan plan = OneBucket.plan(
                    "k int, n bigint, v int", "SELECT n, " + call + " OVER (PARTITION BY k ORDER BY n) FROM t");
            // The first pass warms the JVM up.
            for (int pass = 0; pass < PASSES; pass++) {
                Rig.report(
                        "%s, microseconds an append: %.0f to a thousand rows, %.0f to a million",
                        call, measure(plan, 1000, call), measure(plan, 1_000_000, call));
            }
        }
    }

    /** Starts again whenever the partition has grown by a fifth. */
    private static double measure(Plan plan, int rows, String call) {
        WindowAppends window = new WindowAppends(plan, rows);
        long nanos = 0;
        for (int round = 0; round < ROUNDS; round++) {
            window = window.rows < rows * 1.2 ? window : new WindowAppends(plan, rows);
            long start = System.nanoTime();
            for (int append = 0; append < APPENDS_PER_ROUND; append++) {
                window.append(1);
            }
            nanos += System.nanoTime() - start;
        }
        long last = window.rows - 1;
        Rig.check(window.bucket.valueAt(last), call.startsWith("lag") ? last - 1 : last * (last + 1) / 2);
        return nanos / 1e3 / ROUNDS / APPENDS_PER_ROUND;
    }

    private void append(int count) {
        LongColumn numbers = LongColumn.of(LongStream.range(rows, rows + count).toArray());
        rows += count;
        bucket.apply(Batch.inserts(List.of(LongColumn.constant(1, count), numbers, numbers), count));
    }
}
