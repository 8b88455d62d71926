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

/**
 * One bucket of a view over a table {@code t}, with its chunks in memory. A broker allows ten epochs a second, so the cost of
 * a small epoch shows only when the operators are driven directly.
 */
final class OneBucket {
    private final Plan plan;
    private final Dataflow dataflow;
    private long epoch;

    OneBucket(Plan plan) {
        this.plan = plan;
        Dataflow.Memory memory =
                new Dataflow.Memory(new MemoryEntries(Long.MAX_VALUE), new ChunkCache(256 << 20), Sizes.DEFAULT);
        this.dataflow = new Dataflow(plan, 0, memory, Imports.NONE, (bucket, exchange, at, batch) -> {
            throw new IllegalStateException("the plan has no exchange");
        });
    }

    static Plan plan(String columns, String query) {
        TestEngine schema = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
        schema.createTopic("t", 1);
        schema.execute(
                "CREATE TABLE t (%s) WITH (topic = 't'); CREATE MATERIALIZED VIEW v AS %s".formatted(columns, query));
        return requireNonNull(schema.find("v").orElseThrow().plan());
    }

    /** Runs an epoch, with all the merging that it causes. */
    void apply(Batch changes) {
        dataflow.input(0, ++epoch, new Decoder.Decoded(changes, Batch.EMPTY));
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

    /** The second column of the view's row that starts with a number. */
    long valueAt(long first) {
        Batch found = dataflow.rows().lookup(Batch.inserts(List.of(LongColumn.of(first)), 1));
        return ((LongColumn) found.column(1)).get(0);
    }
}
