package io.riffle.core.batch;

/** A column that can be a count of a batch: its values form a group under addition and are never null. */
public interface Summable {
    /** Adds up the rows by group. Every group has at least one row. */
    Column sum(int[] groupOfRow, int groups);

    /** Multiplies each row by its factor. */
    Column times(LongColumn factors);

    boolean isZero(int row);
}
