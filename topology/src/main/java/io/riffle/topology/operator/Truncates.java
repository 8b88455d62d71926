package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.RowOrder;
import io.riffle.serdes.KeyedRows;
import io.riffle.state.RunSet;
import io.riffle.state.Slice;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The last truncate in each partition of a table, and how far the rows that it ends have been swept away. Truncates are
 * kept for good, since a partition that is behind may yet bring a row that came before one.
 *
 * <pre>
 * note = truncates:batch isSweeping (0 | 1 sweptTo:batch)
 * </pre>
 */
final class Truncates {
    private final KeyedRows layout;
    private final Wiring wiring;
    private Batch all = Batch.EMPTY;
    private boolean sweeping;
    private @Nullable Batch sweptTo;

    Truncates(KeyedRows layout, Wiring wiring) {
        this.layout = layout;
        this.wiring = wiring;
        byte[] note = wiring.note();
        if (note != null) {
            ByteReader in = new ByteReader(note);
            all = in.readBatch();
            sweeping = in.readBoolean();
            sweptTo = in.readOptionalBatch();
        }
    }

    /** As {@link KeyedRows}. */
    Batch all() {
        return all;
    }

    /** Returns the messages that have a key. The others are later truncates, in which the partition follows that, and begin a sweep. */
    Batch takeFrom(Batch messages) {
        Column first = messages.column(0);
        Batch truncates = first.mayHaveNulls() ? messages.filter(first::isNull) : Batch.EMPTY;
        if (truncates.isEmpty()) {
            return messages;
        }
        all = RowOrder.lastOfEachKey(Batch.concat(List.of(all, truncates)), layout.keyWidth() + 1);
        sweeping = true;
        sweptTo = null;
        save();
        return messages.filter(row -> !first.isNull(row));
    }

    /** Hands on a slice of the stored messages if a truncate has begun a pass over them. Returns whether more is left of that. */
    boolean sweepSlice(RunSet stored, Consumer<Batch> judge) {
        if (sweeping) {
            Slice slice = stored.scan(sweptTo, wiring.sizes().sliceRows());
            judge.accept(slice.rows());
            sweptTo = slice.resumeAfter();
            sweeping = sweptTo != null;
            save();
        }
        return sweeping;
    }

    private void save() {
        wiring.keepNote(new ByteWriter(64)
                .writeBatch(all)
                .writeBoolean(sweeping)
                .writeOptionalBatch(sweptTo)
                .toBytes());
    }
}
