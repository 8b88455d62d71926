package io.riffle.core.batch;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;

/**
 * Arithmetic on diffs and on the sums that are kept in a long. A join multiplies diffs, so a few of them can exceed 64
 * bits on small tables. That fails the whole query or view: unlike a failing expression it belongs to no one row, whose
 * deletion could retract it.
 */
public final class Counts {
    private Counts() {}

    public static long add(long left, long right) {
        try {
            return Math.addExact(left, right);
        } catch (ArithmeticException e) {
            throw outOfRange();
        }
    }

    public static long multiply(long left, long right) {
        try {
            return Math.multiplyExact(left, right);
        } catch (ArithmeticException e) {
            throw outOfRange();
        }
    }

    private static SqlException outOfRange() {
        return SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error(
                "bigint out of range: a number of rows, or a sum over them, does not fit in 64 bits");
    }
}
