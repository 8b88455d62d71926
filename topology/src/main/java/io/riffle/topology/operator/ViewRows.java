package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.state.Arrangement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The end of a plan. All other operators have finished an epoch, and so added their errors, when this one steps it. */
record ViewRows(Arrangement rows, ViewErrors errors, Importer importedErrors) implements Operator {
    /** Starts the cursors with which errors are summed up. None of an importer starts so. */
    private static final byte SUMMING = 0x7e;

    @Override
    public void accept(int port, long epoch, Batch batch) {
        rows.append(epoch, batch);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        if (cursor != null && cursor[0] != SUMMING) {
            return importedErrors.step(epoch, cursor);
        }
        Batch after = errors.sumUpSlice(epoch, cursor == null ? null : new ByteReader(cursor, 1).readBatch());
        return after == null
                ? importedErrors.step(epoch, null)
                : new ByteWriter(256).writeByte(SUMMING).writeBatch(after).toBytes();
    }

    @Override
    public List<Arrangement> inputs() {
        return List.of(rows, errors.all());
    }
}
