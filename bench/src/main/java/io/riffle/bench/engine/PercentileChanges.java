package io.riffle.bench.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Plan;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Replaces a random value of one group by another, each time in an epoch of its own. */
final class PercentileChanges {
    private static final int PASSES = 4;
    private static final int CHANGES = 20_000;

    private PercentileChanges() {}

    static void run() {
        Plan plan = OneBucket.plan("k int, v bigint", """
                SELECT k, percentile_disc(0.5) WITHIN GROUP (ORDER BY v) AS median, percentile_disc(0.99) WITHIN GROUP (ORDER BY v) AS p99
                FROM t GROUP BY k""");
        // The first pass warms the JVM up.
        for (int pass = 0; pass < PASSES; pass++) {
            double small = measure(plan, 1000);
            double large = measure(plan, 1_000_000);
            Rig.report(
                    "microseconds a change: %.0f of a thousand rows, %.0f of a million, %.2f times as many",
                    small, large, large / small);
        }
    }

    /** In processor time. */
    private static double measure(Plan plan, int rows) {
        Random random = new Random(rows);
        long[] values = random.longs(rows, 0, Integer.MAX_VALUE).toArray();
        OneBucket bucket = new OneBucket(plan);
        bucket.apply(rowsOf(values.clone()));
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        for (int change = 0; change < CHANGES; change++) {
            int row = random.nextInt(rows);
            Batch old = rowsOf(values[row]).negate();
            values[row] = random.nextInt(Integer.MAX_VALUE);
            bucket.apply(Batch.concat(List.of(old, rowsOf(values[row]))));
        }
        long nanos = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
        Arrays.sort(values);
        Rig.check(bucket.valueAt(1), values[rows / 2 - 1]);
        return nanos / 1e3 / CHANGES;
    }

    private static Batch rowsOf(long... values) {
        return Batch.inserts(List.of(LongColumn.constant(1, values.length), LongColumn.of(values)), values.length);
    }
}
