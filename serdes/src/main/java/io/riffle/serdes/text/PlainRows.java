package io.riffle.serdes.text;

import io.riffle.serdes.row.RowReader;
import org.jspecify.annotations.Nullable;

/** Reads a format whose messages hold only rows. */
interface PlainRows extends RowReader<Void> {
    @Override
    default @Nullable Event<Void> readEvent(int message) {
        throw new IllegalStateException("the format has no envelopes");
    }

    @Override
    default void add(Void row) {
        throw new IllegalStateException("the format has no envelopes");
    }

    @Override
    default @Nullable String document(Void row) {
        return null;
    }

    @Override
    default void close() {
        // It holds nothing but memory.
    }
}
