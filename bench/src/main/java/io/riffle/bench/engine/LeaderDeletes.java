package io.riffle.bench.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Node.TopK.Bounds;
import io.riffle.core.plan.Node.TopK.Form;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.serdes.Decoder;
import io.riffle.state.ChunkCache;
import io.riffle.state.Hold;
import io.riffle.state.MemoryEntries;
import io.riffle.state.Sizes;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.operator.Imports;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Deletes the leader of one group again and again, each time in an epoch of its own, and adds a row at the bottom so
 * that the group keeps its size. A broker allows ten epochs a second, so this drives one bucket's operators directly,
 * with its chunks in memory. The times include all merging.
 */
final class LeaderDeletes {
    private static final int DELETES = 100_000;
    private static final int PARTS = 5;

    private LeaderDeletes() {}

    static void run() {
        measure(Form.KEPT, 50_000);
        for (Form form : List.of(Form.KEPT, Form.DROPPED)) {
            for (int rows : List.of(50_000, 5_000_000)) {
                Rig.report(
                        "%s, %d rows: microseconds a delete, in each fifth of the run: %s",
                        form, rows, Arrays.toString(measure(form, rows)));
            }
        }
    }

    private static long[] measure(Form form, int rows) {
        List<Field> fields = List.of(new Field("v", Type.BIGINT));
        Table table = new Table("t", fields, List.of(), List.of(), Table.Envelope.STORED, "t", 1);
        Plan plan = new Plan(
                Plan.VERSION,
                1,
                List.of(
                        new Node.Source(table, List.of(0)),
                        new Node.TopK(
                                0,
                                0,
                                List.of(Direction.ASC_NULLS_LAST),
                                new Bounds(Node.TopK.Rank.ROW_NUMBER, 0, 10),
                                List.of(),
                                form,
                                Node.TopK.Stage.FINAL,
                                0),
                        new Node.View(1, fields, 1, List.of(), List.of(0), false)));
        Dataflow.Memory memory =
                new Dataflow.Memory(new MemoryEntries(Long.MAX_VALUE), new ChunkCache(256 << 20), Sizes.DEFAULT);
        Dataflow dataflow = new Dataflow(plan, 0, memory, Imports.NONE, (bucket, exchange, epoch, batch) -> {
            throw new IllegalStateException("the plan has no exchange");
        });
        step(
                dataflow,
                1,
                Batch.inserts(List.of(LongColumn.of(LongStream.range(0, rows).toArray())), rows));
        long[] micros = new long[PARTS];
        for (int part = 0; part < PARTS; part++) {
            long start = System.nanoTime();
            for (long leader = (long) part * DELETES / PARTS; leader < (part + 1L) * DELETES / PARTS; leader++) {
                step(
                        dataflow,
                        leader + 2,
                        Batch.of(List.of(LongColumn.of(leader, leader + rows)), LongColumn.of(-1, 1)));
            }
            micros[part] = (System.nanoTime() - start) / 1000 / (DELETES / PARTS);
        }
        Rig.check(((LongColumn) dataflow.rows().scan(null, 1 << 20).rows().column(0)).total(), 10L * DELETES + 45);
        return micros;
    }

    private static void step(Dataflow dataflow, long epoch, Batch changes) {
        dataflow.input(0, epoch, new Decoder.Decoded(changes, Batch.EMPTY));
        byte[] cursor = null;
        do {
            cursor = dataflow.step(1, new Dataflow.Epoch(epoch, 0, epoch == 1), cursor);
        } while (cursor != null);
        for (dataflow.planMerges(epoch, Hold.of(List.of()), false, false);
                dataflow.isMerging();
                dataflow.planMerges(epoch, Hold.of(List.of()), false, false)) {
            dataflow.mergeSlice();
        }
        dataflow.save();
    }
}
