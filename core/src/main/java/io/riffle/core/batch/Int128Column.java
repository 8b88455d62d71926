package io.riffle.core.batch;

import java.math.BigInteger;

/**
 * Sums of bigints: {@code high * 2^64 + low}, with both words signed. A sum that fits a long has a high word of zero,
 * which then takes no space.
 */
public final class Int128Column extends CompositeColumn {
    private final LongColumn low;
    private final LongColumn high;

    Int128Column(LongColumn low, LongColumn high) {
        super(low, high);
        this.low = low;
        this.high = high;
    }

    /** The given values, with zero for null. */
    public static Int128Column of(LongColumn values) {
        return new Int128Column(values.withoutNulls(), LongColumn.constant(0, values.size()));
    }

    public boolean fitsLong(int row) {
        return high.get(row) == 0;
    }

    public long low(int row) {
        return low.get(row);
    }

    public BigInteger get(int row) {
        return join(high.get(row), low.get(row));
    }

    static BigInteger join(long high, long low) {
        return BigInteger.valueOf(high).shiftLeft(Long.SIZE).add(BigInteger.valueOf(low));
    }

    /** What the signed addition {@code left + right} carries into the high word: -1, 0 or 1. */
    static long carry(long left, long right) {
        long sum = left + right;
        return (((left ^ sum) & (right ^ sum)) >> 63) & ((right >> 63) | 1);
    }

    @Override
    public Storage storage() {
        return Storage.INT128;
    }

    @Override
    public Column sum(int[] groupOfRow, int groups) {
        long[] lows = new long[groups];
        long[] highs = new long[groups];
        for (int row = 0; row < low.size(); row++) {
            int group = groupOfRow[row];
            highs[group] += high.get(row) + carry(lows[group], low.get(row));
            lows[group] += low.get(row);
        }
        return new Int128Column(LongColumn.of(lows), LongColumn.of(highs).compact());
    }

    @Override
    public Column times(LongColumn factors) {
        long[] lows = new long[size()];
        long[] highs = new long[size()];
        for (int row = 0; row < lows.length; row++) {
            long factor = factors.get(row);
            lows[row] = low.get(row) * factor;
            highs[row] = high.get(row) * factor + Math.multiplyHigh(low.get(row), factor) + (lows[row] >>> 63);
        }
        return new Int128Column(LongColumn.of(lows), LongColumn.of(highs).compact());
    }

    @Override
    public boolean isZero(int row) {
        return (low.get(row) | high.get(row)) == 0;
    }
}
