package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.state.Slice;
import java.util.List;
import java.util.Optional;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** Hands on, in slices, what some imports have gained and lost in an epoch. */
record Importer(List<? extends History> imports, int sliceRows, ObjLongConsumer<Batch> sink) implements Operator {
    @Override
    public void accept(int port, long epoch, Batch batch) {
        throw new IllegalStateException("an import has no input");
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] bytes) {
        RowCursor cursor = RowCursor.read(bytes);
        Batch after = cursor.after();
        for (int term = (int) cursor.done(); term < 2 * imports.size(); term++, after = null) {
            History history = imports.get(term / 2);
            Optional<Part> part = term % 2 == 0 ? history.gained(epoch) : history.lost(epoch);
            if (part.isPresent()) {
                Slice slice = part.get().sweep(after, sliceRows);
                sink.accept(part.get().diffs(slice.rows()), epoch);
                if (slice.resumeAfter() != null) {
                    return new RowCursor(slice.resumeAfter(), term).toBytes();
                }
            }
        }
        return null;
    }
}
