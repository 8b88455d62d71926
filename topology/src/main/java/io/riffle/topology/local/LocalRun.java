package io.riffle.topology.local;

import io.riffle.core.batch.Batch;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.serdes.Decoder;
import io.riffle.state.ChunkCache;
import io.riffle.state.Entries;
import io.riffle.state.Hold;
import io.riffle.state.RunSet;
import io.riffle.state.Sizes;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.operator.Imports;
import java.util.Map;

/** A plan of one bucket, run on the calling thread, with no clock and no Kafka. */
public final class LocalRun {
    /** Each piece of input makes a run, and a pass over runs holds a chunk of each. */
    private static final int PIECES_BETWEEN_MERGES = 32;

    private final Plan plan;
    private final int sliceRows;
    private final Dataflow dataflow;
    private long epoch = 1;
    private long pieces;

    public LocalRun(Plan plan, Imports imports, Sizes sizes, Entries.Writable entries, HostFunctions functions) {
        this.plan = plan;
        this.sliceRows = sizes.sliceRows();
        Dataflow.Memory memory = new Dataflow.Memory(entries, new ChunkCache(sizes.sliceBytes()), sizes, functions);
        this.dataflow = new Dataflow(plan, 0, memory, imports, this::arrive);
    }

    private void arrive(int bucket, int exchange, long at, Batch rows) {
        dataflow.emit(exchange, at, rows);
    }

    /** Feeds a source or a look-up. */
    public void input(Node source, Decoder.Decoded rows) {
        Batch errors = rows.errors();
        for (Batch piece : rows.rows().split(2 * sliceRows, Long.MAX_VALUE)) {
            dataflow.input(plan.nodes().indexOf(source), epoch, new Decoder.Decoded(piece, errors));
            errors = Batch.EMPTY;
            if (++pieces % PIECES_BETWEEN_MERGES == 0) {
                merge();
            }
        }
    }

    /** Steps the input so far as one epoch. Takes what {@code now()} is, and what runs between slices and may throw. */
    public void step(long timeMillis, Runnable between) {
        step(timeMillis, Map.of(), between);
    }

    /** The same with the watermarks of some tables. */
    public void step(long timeMillis, Map<String, Long> watermarks, Runnable between) {
        for (int node = 0; node < plan.nodes().size(); node++) {
            byte[] cursor = null;
            do {
                between.run();
                cursor = dataflow.step(node, new Dataflow.Epoch(epoch, timeMillis, epoch == 1, watermarks), cursor);
                merge();
            } while (cursor != null);
        }
        epoch++;
    }

    private void merge() {
        dataflow.planMerges(epoch - 1, Hold.ALL, false, false);
        while (dataflow.isMerging()) {
            dataflow.mergeSlice();
        }
    }

    public RunSet rows() {
        return dataflow.rows();
    }

    public RunSet errors() {
        return dataflow.errors();
    }
}
