package io.riffle.serdes.row;

import io.riffle.core.batch.Batch;
import org.jspecify.annotations.Nullable;

/** Writes some columns of rows in one format, bare or in an envelope. */
public interface MessageWriter {
    int NO_ROW = -1;

    byte[] row(Batch rows, int row);

    byte[] diff(long epoch, long diff, Batch rows, int row);

    byte[] progress(long epoch, int partitions);

    /** A Debezium event, either side of which may be {@link #NO_ROW}. It has a place if the writer was made for transactions. */
    byte[] change(long epoch, char operation, Batch rows, int beforeRow, int afterRow, Marker.@Nullable Place place);
}
