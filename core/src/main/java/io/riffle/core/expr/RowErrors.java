package io.riffle.core.expr;

import io.riffle.core.error.RowFailures;
import io.riffle.core.error.SqlException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The first failure of each row of a batch. */
public final class RowErrors implements RowFailures {
    private final int size;
    private @Nullable SqlException @Nullable [] errors;

    /** The call that each failure came from, as far as that is known. */
    private final Map<Integer, Expr.Call> calls = new HashMap<>();

    private final List<Integer> unblamed = new ArrayList<>();

    public RowErrors(int size) {
        this.size = size;
    }

    @Override
    public void add(int row, SqlException error) {
        if (errors == null) {
            errors = new SqlException[size];
        }
        if (errors[row] == null) {
            errors[row] = error;
            unblamed.add(row);
        }
    }

    /** Says that the failures since the last such call are of this one. */
    void blame(Expr.Call call) {
        unblamed.forEach(row -> calls.putIfAbsent(row, call));
        unblamed.clear();
    }

    public Optional<Expr.Call> callOf(int row) {
        return Optional.ofNullable(calls.get(row));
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
            if (error != null && counts.test(row) && get(row) == null) {
                add(row, error);
                calls.put(row, branch.calls.get(row));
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
