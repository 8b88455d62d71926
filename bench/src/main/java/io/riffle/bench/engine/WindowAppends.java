package io.riffle.bench.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Plan;
import io.riffle.engine.TestEngine;
import io.riffle.serdes.Decoder;
import io.riffle.state.ChunkCache;
import io.riffle.state.Hold;
import io.riffle.state.MemoryEntries;
import io.riffle.state.Sizes;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.operator.Imports;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Appends to one partition of a window, each row in an epoch of its own. A broker allows ten epochs a second, so this
 * drives one bucket's operators directly, with its chunks in memory. The times include all merging.
 */
final class WindowAppends {
    private static final int PASSES = 4;
    private static final int ROUNDS = 100;
    private static final int APPENDS_PER_ROUND = 200;

    private final Plan plan;
    private final Dataflow dataflow;
    private long epoch;
    private long rows;

    private WindowAppends(Plan plan, int initialRows) {
        this.plan = plan;
        Dataflow.Memory memory =
                new Dataflow.Memory(new MemoryEntries(Long.MAX_VALUE), new ChunkCache(256 << 20), Sizes.DEFAULT);
        this.dataflow = new Dataflow(plan, 0, memory, Imports.NONE, (bucket, exchange, at, batch) -> {
            throw new IllegalStateException("the plan has no exchange");
        });
        append(initialRows);
    }

    static void run() {
        for (String call : List.of("lag(v)", "sum(v)")) {
            TestEngine schema = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
            schema.createTopic("t", 1);
            schema.execute(
                    "CREATE TABLE t (k int, n bigint, v int) WITH (topic = 't'); CREATE MATERIALIZED VIEW w AS SELECT n, "
                            + call + " OVER (PARTITION BY k ORDER BY n) FROM t");
            Plan plan = requireNonNull(schema.find("w").orElseThrow().plan());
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
        Batch found = window.dataflow.rows().lookup(Batch.inserts(List.of(LongColumn.of(last)), 1));
        Rig.check(((LongColumn) found.column(1)).get(0), call.startsWith("lag") ? last - 1 : last * (last + 1) / 2);
        return nanos / 1e3 / ROUNDS / APPENDS_PER_ROUND;
    }

    private void append(int count) {
        LongColumn numbers = LongColumn.of(LongStream.range(rows, rows + count).toArray());
        rows += count;
        dataflow.input(
                0,
                ++epoch,
                new Decoder.Decoded(
                        Batch.inserts(List.of(LongColumn.constant(1, count), numbers, numbers), count), Batch.EMPTY));
        for (int node = 0; node < plan.nodes().size(); node++) {
            byte[] cursor = null;
            do {
                cursor = dataflow.step(node, new Dataflow.Epoch(epoch, 0, epoch == 1), cursor);
            } while (cursor != null);
        }
        for (dataflow.planMerges(epoch, Hold.of(List.of()), false, false);
                dataflow.isMerging();
                dataflow.planMerges(epoch, Hold.of(List.of()), false, false)) {
            dataflow.mergeSlice();
        }
        dataflow.save();
    }
}
