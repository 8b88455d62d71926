package io.riffle.core.error;

/** Takes the errors of single rows of a batch. */
public interface RowFailures {
    void add(int row, SqlException error);
}
