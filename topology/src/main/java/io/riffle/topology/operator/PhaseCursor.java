package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import org.jspecify.annotations.Nullable;

/** The cursor of a step that goes through phases, and remembers a row or two in each. The order of the phases is part of the format. */
record PhaseCursor<P extends Enum<P>>(
        P phase, @Nullable Batch row, @Nullable Batch inner) {
    PhaseCursor(P phase, @Nullable Batch row) {
        this(phase, row, null);
    }

    static <P extends Enum<P>> PhaseCursor<P> read(byte @Nullable [] bytes, P[] phases) {
        if (bytes == null) {
            return new PhaseCursor<>(phases[0], null);
        }
        ByteReader in = new ByteReader(bytes);
        return new PhaseCursor<>(phases[in.readByte()], in.readOptionalBatch(), in.readOptionalBatch());
    }

    byte[] toBytes() {
        return new ByteWriter(64)
                .writeByte(phase.ordinal())
                .writeOptionalBatch(row)
                .writeOptionalBatch(inner)
                .toBytes();
    }
}
