package io.riffle.core.batch;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Exact sums of finite doubles, as {@code mantissa * 2^exponent}. Nothing is rounded until a sum is read, so it does
 * not depend on the order of inserts and deletes.
 *
 * <p>A mantissa is two signed words as in {@link Int128Column}, which is enough while the terms lie within some 60
 * binary orders of magnitude of each other. A longer one is held as bytes.
 */
public final class FloatSumColumn extends CompositeColumn {
    /** Mantissas below this many bits can be added without overflow. */
    private static final int NARROW_BITS = 124;

    private static final int SIGNIFICAND_BITS = 52;
    private static final int LEAST_EXPONENT = -1074;

    private final LongColumn low;
    private final LongColumn high;
    private final LongColumn exponents;
    private final BytesColumn wide;

    FloatSumColumn(LongColumn low, LongColumn high, LongColumn exponents, BytesColumn wide) {
        super(low, high, exponents, wide);
        this.low = low;
        this.high = high;
        this.exponents = exponents;
        this.wide = wide;
    }

    /** The given floats, with zero for those that are null or not finite. */
    public static FloatSumColumn of(LongColumn floats) {
        long[] mantissas = new long[floats.size()];
        long[] exponents = new long[floats.size()];
        for (int row = 0; row < mantissas.length; row++) {
            double value = Floats.decode(floats.get(row));
            if (value != 0 && Double.isFinite(value)) {
                long bits = Double.doubleToRawLongBits(Math.abs(value));
                long biased = bits >>> SIGNIFICAND_BITS;
                long significand = (bits & ((1L << SIGNIFICAND_BITS) - 1)) | (biased == 0 ? 0 : 1L << SIGNIFICAND_BITS);
                int zeros = Long.numberOfTrailingZeros(significand);
                mantissas[row] = value < 0 ? -(significand >> zeros) : significand >> zeros;
                exponents[row] = Math.max(biased, 1) - 1 + LEAST_EXPONENT + zeros;
            }
        }
        return of(LongColumn.of(mantissas), LongColumn.of(exponents).compact());
    }

    /** The exact products of the given floats, with zero where either is null or not finite. */
    public static Column ofProducts(LongColumn some, LongColumn others) {
        FloatSumColumn left = of(some);
        FloatSumColumn right = others == some ? left : of(others);
        long[] exponents = new long[some.size()];
        Arrays.setAll(exponents, row -> left.exponents.get(row) + right.exponents.get(row));
        return of(left.low, LongColumn.of(exponents).compact()).times(right.low);
    }

    /** The values {@code mantissa * 2^exponent}. */
    public static FloatSumColumn of(LongColumn mantissas, LongColumn exponents) {
        int size = mantissas.size();
        return new FloatSumColumn(mantissas, LongColumn.constant(0, size), exponents, BytesColumn.empty(size));
    }

    /** The nearest double, or an infinity if the sum is beyond them all. */
    public double toDouble(int row) {
        int exponent = (int) exponents.get(row);
        if (isNarrow(row)) {
            return round(high.get(row) + (low.get(row) >> 63), low.get(row), exponent);
        }
        BigInteger magnitude = mantissa(row).abs();
        int excess = Math.max(0, magnitude.bitLength() - 62);
        long sticky = magnitude.getLowestSetBit() < excess ? 1 : 0;
        long top = magnitude.shiftRight(excess).longValue() | sticky;
        return mantissa(row).signum() * Math.scalb((double) top, exponent + excess);
    }

    public BigDecimal exact(int row) {
        int exponent = (int) exponents.get(row);
        return exponent >= 0
                ? new BigDecimal(mantissa(row).shiftLeft(exponent))
                : new BigDecimal(mantissa(row).multiply(BigInteger.valueOf(5).pow(-exponent)), -exponent);
    }

    /** The exponent of the greatest power of two that is at most the magnitude of a sum that is not zero. */
    public int floorLog2(int row) {
        return (int) exponents.get(row) + mantissa(row).abs().bitLength() - 1;
    }

    /** Rounds a two's complement mantissa once: the bits that are cut off survive as one sticky bit. */
    private static double round(long top, long bottom, int exponent) {
        if (top == bottom >> 63) {
            return Math.scalb((double) bottom, exponent);
        }
        int excess = 65 - Long.numberOfLeadingZeros(top ^ (top >> 63));
        long kept = (top << (64 - excess)) | (bottom >>> excess);
        long sticky = bottom << (64 - excess) == 0 ? 0 : 1;
        return Math.scalb((double) (kept | sticky), exponent + excess);
    }

    private boolean isNarrow(int row) {
        return wide.length(row) == 0;
    }

    private BigInteger mantissa(int row) {
        return isNarrow(row)
                ? Int128Column.join(high.get(row), low.get(row))
                : new BigInteger(wide.data(), wide.start(row), wide.length(row));
    }

    @Override
    public Storage storage() {
        return Storage.FLOAT_SUM;
    }

    @Override
    public Column sum(int[] groupOfRow, int groups) {
        Sums sums = new Sums(groups);
        for (int row = 0; row < low.size(); row++) {
            if (isNarrow(row)) {
                sums.add(groupOfRow[row], high.get(row) + (low.get(row) >> 63), low.get(row), exponents.get(row));
            } else {
                sums.addWide(groupOfRow[row], mantissa(row), exponents.get(row));
            }
        }
        return sums.build();
    }

    @Override
    public Column times(LongColumn factors) {
        Sums products = new Sums(size());
        for (int row = 0; row < low.size(); row++) {
            long factor = factors.get(row);
            long top = Math.multiplyHigh(low.get(row), factor);
            long bottom = low.get(row) * factor;
            if (isNarrow(row) && high.get(row) == 0 && bitLength(top, bottom) < NARROW_BITS) {
                products.add(row, top, bottom, exponents.get(row));
            } else {
                products.addWide(row, mantissa(row).multiply(BigInteger.valueOf(factor)), exponents.get(row));
            }
        }
        return products.build();
    }

    @Override
    public boolean isZero(int row) {
        return (low.get(row) | high.get(row)) == 0 && isNarrow(row);
    }

    private static int bitLength(long top, long bottom) {
        long sign = top >> 63;
        return top == sign
                ? 64 - Long.numberOfLeadingZeros(bottom ^ sign)
                : 128 - Long.numberOfLeadingZeros(top ^ sign);
    }

    /** Running sums in two's complement. What does not fit there is set aside and added at the end. */
    private static final class Sums {
        private final long[] tops;
        private final long[] bottoms;
        private final long[] exponents;
        private final Map<Integer, Wide> setAside = new HashMap<>();

        Sums(int size) {
            tops = new long[size];
            bottoms = new long[size];
            exponents = new long[size];
        }

        void add(int at, long top, long bottom, long exponent) {
            if ((top | bottom) == 0) {
                return;
            }
            if ((tops[at] | bottoms[at]) == 0) {
                set(at, top, bottom, exponent);
                return;
            }
            boolean added = exponent >= exponents[at]
                    ? setToSum(at, top, bottom, exponent - exponents[at], tops[at], bottoms[at], exponents[at])
                    : setToSum(at, tops[at], bottoms[at], exponents[at] - exponent, top, bottom, exponent);
            if (!added) {
                addWide(at, Int128Column.join(top + (bottom >>> 63), bottom), exponent);
            }
        }

        /** Stores {@code (top:bottom << shift) + otherTop:otherBottom}, if that fits. */
        private boolean setToSum(
                int at, long top, long bottom, long shift, long otherTop, long otherBottom, long exponent) {
            if (bitLength(top, bottom) + shift >= NARROW_BITS || bitLength(otherTop, otherBottom) >= NARROW_BITS) {
                return false;
            }
            long shiftedTop = shift >= 64 ? bottom << shift : (top << shift) | (bottom >>> 1 >>> (63 - shift));
            long shiftedBottom = shift >= 64 ? 0 : bottom << shift;
            long sum = shiftedBottom + otherBottom;
            long carry = ((shiftedBottom & otherBottom) | ((shiftedBottom | otherBottom) & ~sum)) >>> 63;
            set(at, shiftedTop + otherTop + carry, sum, exponent);
            return true;
        }

        private void set(int at, long top, long bottom, long exponent) {
            tops[at] = top;
            bottoms[at] = bottom;
            exponents[at] = exponent;
        }

        void addWide(int at, BigInteger mantissa, long exponent) {
            setAside.merge(at, new Wide(mantissa, exponent), Wide::plus);
        }

        FloatSumColumn build() {
            for (int at = 0; at < tops.length; at++) {
                tops[at] += bottoms[at] >>> 63;
            }
            BytesColumn wide = setAside.isEmpty() ? BytesColumn.empty(tops.length) : addWhatWasSetAside();
            return new FloatSumColumn(
                    LongColumn.of(bottoms),
                    LongColumn.of(tops).compact(),
                    LongColumn.of(exponents).compact(),
                    wide);
        }

        private BytesColumn addWhatWasSetAside() {
            BytesColumn.Builder wide = new BytesColumn.Builder(tops.length);
            byte[] none = new byte[0];
            for (int at = 0; at < tops.length; at++) {
                Wide more = setAside.get(at);
                byte[] bytes = none;
                if (more != null) {
                    Wide sum = more.plus(new Wide(Int128Column.join(tops[at], bottoms[at]), exponents[at]));
                    if (sum.mantissa.bitLength() < NARROW_BITS) {
                        long bottom = sum.mantissa.longValue();
                        set(at, sum.mantissa.shiftRight(64).longValue() + (bottom >>> 63), bottom, sum.exponent);
                    } else {
                        set(at, 0, 0, sum.exponent);
                        bytes = sum.mantissa.toByteArray();
                    }
                }
                wide.append(bytes);
            }
            return wide.build();
        }
    }

    private record Wide(BigInteger mantissa, long exponent) {
        /** The sum without trailing zero bits, so that it narrows again once a far-off term is deleted. */
        Wide plus(Wide other) {
            long least = Math.min(exponent, other.exponent);
            BigInteger sum = mantissa.shiftLeft((int) (exponent - least))
                    .add(other.mantissa.shiftLeft((int) (other.exponent - least)));
            int zeros = sum.getLowestSetBit();
            return zeros < 0 ? new Wide(sum, 0) : new Wide(sum.shiftRight(zeros), least + zeros);
        }
    }
}
