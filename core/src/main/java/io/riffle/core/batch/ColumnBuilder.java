package io.riffle.core.batch;

/** Makes a column a row at a time. */
public sealed interface ColumnBuilder permits LongColumn.Builder, BytesColumn.Builder, NumericColumn.Builder {
    int size();

    void appendNull();

    /** Takes back the rows from {@code size} on. */
    void truncate(int size);

    Column build();
}
