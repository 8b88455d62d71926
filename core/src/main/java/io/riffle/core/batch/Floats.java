package io.riffle.core.batch;

/** Doubles as longs whose signed order is -Infinity, negatives, -0, 0, positives, Infinity, NaN. */
public final class Floats {
    private Floats() {}

    public static long encode(double value) {
        long bits = Double.doubleToLongBits(value);
        return bits ^ ((bits >> 63) >>> 1);
    }

    public static double decode(long sortable) {
        return Double.longBitsToDouble(sortable ^ ((sortable >> 63) >>> 1));
    }
}
