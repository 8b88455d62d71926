package io.riffle.core.expr;

import io.riffle.core.error.SqlException;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The first failure of each row of a batch. */
public final class RowErrors {
    private final int size;
    private @Nullable SqlException @Nullable [] errors;

    public RowErrors(int size) {
        this.size = size;
    }

    public void add(int row, SqlException error) {
        if (errors == null) {
            errors = new SqlException[size];
        }
        if (errors[row] == null) {
            errors[row] = error;
        }
    }

    public boolean isEmpty() {
        return errors == null;
    }

    public @Nullable SqlException get(int row) {
        return errors == null ? null : errors[row];
    }

    /** Takes over the failures of the rows for which a branch counts. */
    void addWhere(RowErrors branch, IntPredicate counts) {
        for (int row = 0; !branch.isEmpty() && row < size; row++) {
            SqlException error = branch.get(row);
            if (error != null && counts.test(row)) {
                add(row, error);
            }
        }
    }

    public void throwFirst() {
        for (int row = 0; errors != null && row < size; row++) {
            SqlException error = errors[row];
            if (error != null) {
                throw error;
            }
        }
    }
}
