package io.riffle.core.type;

import io.riffle.core.batch.Decimals;
import io.riffle.core.error.SqlState;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/** Arithmetic on boxed numerics, with PostgreSQL's scales and its rules for NaN and the infinities. */
public final class Numerics {
    private static final int MAX_WHOLE_DIGITS = 131_072;
    private static final int MAX_SCALE = 16_383;
    private static final int MAX_QUOTIENT_SCALE = 1000;
    private static final int QUOTIENT_DIGITS = 16;
    /** PostgreSQL works in base 10,000, which shows in the scale that it gives a quotient. */
    private static final int DIGITS_PER_GROUP = 4;

    private Numerics() {}

    public static Number add(Number left, Number right) {
        if (left instanceof BigDecimal x && right instanceof BigDecimal y) {
            return checkRange(x.add(y));
        }
        return sign(left) + sign(right);
    }

    public static Number negate(Number value) {
        return value instanceof BigDecimal finite ? finite.negate() : (Number) (-value.doubleValue());
    }

    public static Number multiply(Number left, Number right) {
        if (left instanceof BigDecimal x && right instanceof BigDecimal y) {
            BigDecimal product = x.multiply(y);
            return checkRange(
                    product.scale() > MAX_SCALE ? product.setScale(MAX_SCALE, RoundingMode.HALF_UP) : product);
        }
        return sign(left) * sign(right);
    }

    public static Number divide(Number left, Number right) {
        checkDivisor(left, right);
        if (left instanceof BigDecimal x && right instanceof BigDecimal y) {
            return checkRange(x.divide(y, quotientScale(x, y), RoundingMode.HALF_UP));
        }
        double quotient = sign(left) / sign(right);
        return quotient == 0 ? BigDecimal.ZERO : (Number) quotient;
    }

    public static Number remainder(Number left, Number right) {
        checkDivisor(left, right);
        if (left instanceof BigDecimal x && right instanceof BigDecimal y) {
            return x.remainder(y).setScale(Math.max(x.scale(), y.scale()), RoundingMode.UNNECESSARY);
        }
        return left instanceof BigDecimal && !Double.isNaN(sign(right)) ? left : (Number) Double.NaN;
    }

    public static Number signum(Number value) {
        return Double.isNaN(sign(value)) ? value : BigDecimal.valueOf((long) Math.signum(sign(value)));
    }

    public static double squareRoot(double value) {
        if (value < 0) {
            throw SqlState.INVALID_ARGUMENT_FOR_POWER_FUNCTION.error("cannot take square root of a negative number");
        }
        return Math.sqrt(value);
    }

    public static Number squareRoot(Number value) {
        if (!(value instanceof BigDecimal finite) || finite.signum() < 0) {
            return squareRoot(sign(value));
        }
        int wholeDigits = (leadingGroupPlace(finite) + 1) * DIGITS_PER_GROUP / 2 - 1;
        return squareRoot(
                finite, Math.min(Math.max(QUOTIENT_DIGITS - wholeDigits, finite.scale()), MAX_QUOTIENT_SCALE));
    }

    public static BigDecimal squareRoot(BigDecimal finite, int scale) {
        BigInteger oneDigitMore =
                finite.movePointRight(2 * (scale + 1)).toBigInteger().sqrt();
        return new BigDecimal(oneDigitMore, scale + 1).setScale(scale, RoundingMode.HALF_UP);
    }

    public static Number round(Number value, long digits, RoundingMode mode) {
        if (!(value instanceof BigDecimal finite)) {
            return value;
        }
        int scale = (int) Math.max(-MAX_WHOLE_DIGITS, Math.min(digits, MAX_SCALE));
        return checkRange(finite.setScale(scale, mode));
    }

    /** The one form of all numerics of this value: no zeros at the end of the fraction. */
    public static Number canonical(Number value) {
        return value instanceof BigDecimal finite ? checkRange(Decimals.stripZeros(finite)) : value;
    }

    /** The value with a scale of zero or more, if it is within the range of the type. */
    public static BigDecimal checkRange(BigDecimal value) {
        if (value.scale() > MAX_SCALE || (long) value.precision() - value.scale() > MAX_WHOLE_DIGITS) {
            throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error("value overflows numeric format");
        }
        return value.scale() < 0 ? value.setScale(0) : value;
    }

    static Number fit(Number value, Type type) {
        if (value instanceof BigDecimal finite) {
            BigDecimal rounded = finite.setScale(type.scale(), RoundingMode.HALF_UP);
            if (rounded.precision() <= type.precision()) {
                return rounded;
            }
        } else if (Double.isNaN(value.doubleValue())) {
            return value;
        }
        throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error(
                "numeric field overflow: a value of type %s must round to less than 10^%s",
                type, type.precision() - type.scale());
    }

    private static void checkDivisor(Number left, Number right) {
        if (sign(right) == 0 && !Double.isNaN(sign(left))) {
            throw SqlState.DIVISION_BY_ZERO.error("division by zero");
        }
    }

    /** A finite value's sign, or the value itself: all that counts once the other operand is not finite. */
    private static double sign(Number value) {
        return value instanceof BigDecimal finite ? finite.signum() : value.doubleValue();
    }

    /** At least 16 significant digits, and no fewer fractional digits than either operand has. */
    private static int quotientScale(BigDecimal dividend, BigDecimal divisor) {
        int groups = leadingGroupPlace(dividend) - leadingGroupPlace(divisor);
        if (leadingGroup(dividend) <= leadingGroup(divisor)) {
            groups--;
        }
        int scale = Math.max(QUOTIENT_DIGITS - groups * DIGITS_PER_GROUP, Math.max(dividend.scale(), divisor.scale()));
        return Math.min(scale, MAX_QUOTIENT_SCALE);
    }

    private static int leadingGroupPlace(BigDecimal value) {
        return value.signum() == 0 ? 0 : Math.floorDiv(value.precision() - value.scale() - 1, DIGITS_PER_GROUP);
    }

    private static int leadingGroup(BigDecimal value) {
        return value.abs()
                .scaleByPowerOfTen(-leadingGroupPlace(value) * DIGITS_PER_GROUP)
                .intValue();
    }
}
