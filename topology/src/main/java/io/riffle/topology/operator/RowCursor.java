package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import org.jspecify.annotations.Nullable;

/**
 * The cursor of a step in which one row may be more than a slice's work.
 *
 * @param after the last row that is done, if any is
 * @param done how much of the next row's work is done
 */
record RowCursor(@Nullable Batch after, long done) {
    static RowCursor read(byte @Nullable [] bytes) {
        if (bytes == null) {
            return new RowCursor(null, 0);
        }
        ByteReader in = new ByteReader(bytes);
        return new RowCursor(in.readOptionalBatch(), in.readLong());
    }

    /** The place within one of the rows that follow this cursor. */
    RowCursor within(Batch rows, int row, long doneOfRow) {
        return new RowCursor(row == 0 ? after : rows.row(row - 1), doneOfRow);
    }

    byte[] toBytes() {
        return new ByteWriter(64).writeOptionalBatch(after).writeLong(done).toBytes();
    }
}
