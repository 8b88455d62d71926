package io.riffle.core.batch;

import java.math.BigDecimal;
import java.math.BigInteger;

/** What {@link BigDecimal} does too slowly for values that come from outside. */
public final class Decimals {
    private Decimals() {}

    /** As {@link BigDecimal#stripTrailingZeros}, which divides once for each zero and so takes seconds over {@code 1e100000}. */
    public static BigDecimal stripZeros(BigDecimal value) {
        BigInteger digits = value.unscaledValue();
        if (digits.bitLength() < Long.SIZE) {
            return value.stripTrailingZeros();
        }
        int scale = value.scale();
        for (int zeros = Integer.highestOneBit(digits.getLowestSetBit()); zeros > 0; zeros /= 2) {
            BigInteger[] parts = digits.divideAndRemainder(BigInteger.TEN.pow(zeros));
            if (parts[1].signum() == 0) {
                digits = parts[0];
                scale -= zeros;
            }
        }
        return new BigDecimal(digits, scale);
    }
}
