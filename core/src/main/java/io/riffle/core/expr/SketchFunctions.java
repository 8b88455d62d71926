package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BIGINT;
import static io.riffle.core.type.Kind.DOUBLE;
import static io.riffle.core.type.Kind.INTEGER;

import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.Kind;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.stream.IntStream;

/**
 * What the approximate aggregates are made of. Each maps its values onto few, and aggregates those exactly. So its state
 * is a count for each of the few, from which a deleted row is subtracted, and its result depends only on the rows that stand.
 */
public final class SketchFunctions {
    /** A float with only so many bits after its first. These are the buckets of DDSketch (Masson and others, 2019). */
    public static final String ROUNDED = "rounded to bits";

    /** The column and row that a value's hash picks in a matrix of bits, in which each row is half as likely as the one before. */
    public static final String COUPON = "coupon of";

    /** The number of values that is expected to pick so many different coupons: the ICON estimator (Lang, 2017). */
    public static final String VALUES = "values behind coupons";

    /** The standard error is ln 2 over the root of the number of columns. */
    private static final int COLUMN_BITS = 12;

    private static final int COLUMNS = 1 << COLUMN_BITS;
    private static final int ROWS = Long.SIZE - COLUMN_BITS;
    private static final int FRACTION_BITS = 52;

    /** For each row, the logarithm of the chance that a value misses a given coupon of it. */
    private static final double[] MISSES = IntStream.rangeClosed(1, ROWS)
            .mapToDouble(row -> StrictMath.log1p(-Math.scalb(1.0 / COLUMNS, -row)))
            .toArray();

    private SketchFunctions() {}

    static void defineIn(Functions all) {
        all.define(ROUNDED, DOUBLE, DOUBLE, DOUBLE).onFloats((value, bits) -> rounded(value, (int) bits));
        all.define(VALUES, BIGINT, BIGINT).onLong(SketchFunctions::values);
        for (Kind kind : EnumSet.complementOf(EnumSet.of(Kind.UNKNOWN))) {
            all.define(COUPON, INTEGER, kind).runs(call -> (columns, size, errors) -> {
                long[] coupons = Hashing.ofRows(columns, size);
                Arrays.setAll(coupons, row -> columns.get(0).isNull(row) ? 0 : coupon(coupons[row]));
                return LongColumn.of(coupons, Kernels.anyNull(columns, size), size);
            });
        }
    }

    /** The fewest bits with which rounding stays within a relative error. */
    public static int bitsFor(double error) {
        return Math.min(FRACTION_BITS, -Math.getExponent(error) - 1);
    }

    private static double rounded(double value, int bits) {
        int scale = bits - Math.getExponent(value);
        double rounded = Math.scalb(Math.rint(Math.scalb(value, scale)), -scale);
        return Double.isFinite(rounded) && Math.abs(value) >= Double.MIN_NORMAL ? rounded : value + 0.0;
    }

    private static long coupon(long hash) {
        return (long) Math.min(ROWS - 1, Long.numberOfTrailingZeros(hash)) * COLUMNS + (hash >>> ROWS);
    }

    /** The expected number of coupons is concave in that of values, so Newton's method comes up to it from below. */
    private static long values(long coupons) {
        double values = coupons;
        for (double step = 1; step > 0.01 + values * 1e-9 && values < Long.MAX_VALUE; values += step) {
            double expected = 0;
            double slope = 0;
            for (double miss : MISSES) {
                double picked = -StrictMath.expm1(values * miss);
                expected += COLUMNS * picked;
                slope -= COLUMNS * miss * (1 - picked);
            }
            step = (coupons - expected) / slope;
        }
        return Math.round(values);
    }
}
