package io.riffle.compaction.parquet;

import io.riffle.compaction.sort.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.parquet.io.api.Binary;

/**
 * The bytes of a row, which live only in memory and in spills.
 *
 * <pre>
 * row    = cell*                            one for each leaf column of the Parquet schema
 * cell   = length triple*                   exactly one triple unless the column is repeated
 * length = byte | 255 int
 * triple = [repetition:byte] definition:byte [value]
 * value  = byte | int | long | [length:int] bytes
 * </pre>
 *
 * The repetition level and the value's length are there in repeated columns only, and the value unless it is null.
 */
final class Cells {
    private static final int LONG_FORM = 255;

    private Cells() {}

    static void writeLength(int length, Bytes row) {
        if (length < LONG_FORM) {
            row.write(length);
        } else {
            row.write(LONG_FORM);
            row.writeInt(length);
        }
    }

    static void writeBinary(Binary value, Bytes row) {
        try {
            value.writeTo(row);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    /** Where the triples of the cell at this offset start. */
    static int start(byte[] rows, int cell) {
        return (rows[cell] & 0xFF) < LONG_FORM ? cell + 1 : cell + 1 + Integer.BYTES;
    }

    static int end(byte[] rows, int cell) {
        int length = rows[cell] & 0xFF;
        return length < LONG_FORM ? cell + 1 + length : cell + 1 + Integer.BYTES + Bytes.intAt(rows, cell + 1);
    }
}
