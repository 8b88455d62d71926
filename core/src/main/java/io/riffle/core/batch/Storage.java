package io.riffle.core.batch;

/** How the values of a column are held. The order of these constants is part of the chunk format. */
public enum Storage {
    LONG,
    BYTES,
    NUMERIC,
    INT128,
    FLOAT_SUM;

    public ColumnBuilder builder(int capacity) {
        return switch (this) {
            case LONG -> new LongColumn.Builder(capacity);
            case BYTES -> new BytesColumn.Builder(capacity);
            case NUMERIC -> new NumericColumn.Builder(capacity);
            case INT128, FLOAT_SUM -> throw new IllegalArgumentException(this + " columns are made by summing");
        };
    }

    public Column nulls(int size) {
        ColumnBuilder builder = builder(1);
        builder.appendNull();
        return builder.build().repeat(0, size);
    }
}
