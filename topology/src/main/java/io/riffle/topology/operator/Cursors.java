package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import org.jspecify.annotations.Nullable;

/** The cursor of a step that only has to remember a row. */
final class Cursors {
    private Cursors() {}

    static byte @Nullable [] after(@Nullable Batch row) {
        return row == null ? null : BatchCodec.encode(row);
    }

    static @Nullable Batch row(byte @Nullable [] cursor) {
        return cursor == null ? null : BatchCodec.decode(cursor);
    }
}
