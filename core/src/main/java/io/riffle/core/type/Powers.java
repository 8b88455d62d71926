package io.riffle.core.type;

import ch.obermuhlner.math.big.BigDecimalMath;
import io.riffle.core.batch.Decimals;
import io.riffle.core.error.SqlState;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** Powers and logarithms of numerics. PostgreSQL chooses each result's scale from an estimate, which is repeated here. */
public final class Powers {
    private static final int DIGITS = 16;
    private static final int MAX_SCALE = 1000;
    private static final int GUARD_DIGITS = 12;
    private static final double LOG10_E = 0.434294481903252;
    /** The natural logarithm beyond which a result counts as too large, or as zero. */
    private static final double MAX_LOGARITHM = 6000;

    private Powers() {}

    public static Number exp(Number value) {
        if (!(value instanceof BigDecimal x)) {
            return special(StrictMath.exp(value.doubleValue()));
        }
        double estimate = x.doubleValue();
        return exp(estimate, scale(-(int) Math.max(-2000, Math.min(2000, estimate * LOG10_E)), x), digits -> x);
    }

    public static Number ln(Number value) {
        checkLogarithm(value instanceof BigDecimal finite ? finite.signum() : value.doubleValue());
        if (!(value instanceof BigDecimal x)) {
            return value;
        }
        int scale = scale(-placeOfLogarithm(x), x);
        return ln(x, scale + placeOfLogarithm(x) + GUARD_DIGITS).setScale(scale, RoundingMode.HALF_UP);
    }

    public static Number log(Number base, Number value) {
        if (!(base instanceof BigDecimal b) || !(value instanceof BigDecimal x)) {
            boolean isNaN = Double.isNaN(base.doubleValue()) || Double.isNaN(value.doubleValue());
            return isNaN
                    ? Double.NaN
                    : special(Math.abs(ln(value).doubleValue()) / Math.max(1, ln(base).doubleValue()));
        }
        checkLogarithm(Math.min(b.signum(), x.signum()));
        if (b.compareTo(BigDecimal.ONE) == 0) {
            throw SqlState.DIVISION_BY_ZERO.error("division by zero");
        }
        int place = placeOfLogarithm(x) - placeOfLogarithm(b);
        int scale = scale(-place, b, x);
        int digits = scale + place + GUARD_DIGITS;
        return ln(x, digits).divide(ln(b, digits), scale, RoundingMode.HALF_UP);
    }

    public static Number power(Number base, Number exponent) {
        if (!(base instanceof BigDecimal b) || !(exponent instanceof BigDecimal e)) {
            if (exponent instanceof BigDecimal finite
                    && Decimals.stripZeros(finite).scale() > 0) {
                checkPower(base.doubleValue(), finite.signum(), false);
            }
            return special(power(base.doubleValue(), exponent.doubleValue()));
        }
        boolean isWhole = Decimals.stripZeros(e).scale() <= 0;
        checkPower(b.signum(), e.signum(), isWhole);
        boolean isSmallWhole = isWhole && e.toBigInteger().bitLength() < Integer.SIZE;
        if (b.signum() == 0) {
            return BigDecimal.valueOf(e.signum() == 0 ? 1 : 0).setScale(isSmallWhole ? scale(0, b) : DIGITS);
        }
        double estimate = ln(b.abs(), GUARD_DIGITS).multiply(e).doubleValue();
        int scale = isSmallWhole ? scale(0, b) : scale(-(int) (Math.max(estimate, -MAX_LOGARITHM) * LOG10_E), b, e);
        if (isSmallWhole && Math.abs(e.longValue()) * b.precision() <= MAX_SCALE) {
            BigDecimal exact = b.pow(Math.abs(e.intValue()));
            return Numerics.checkRange(
                    e.signum() < 0
                            ? BigDecimal.ONE.divide(exact, scale, RoundingMode.HALF_UP)
                            : exact.setScale(scale, RoundingMode.HALF_UP));
        }
        BigDecimal size = exp(estimate, scale, digits -> ln(b.abs(), digits).multiply(e));
        return b.signum() < 0 && e.toBigInteger().testBit(0) ? size.negate() : size;
    }

    /** Follows POSIX where an operand is not finite. */
    public static double power(double base, double exponent) {
        if (Double.isNaN(base) || Double.isNaN(exponent)) {
            return base == 1 || exponent == 0 ? 1 : Double.NaN;
        }
        checkPower(base, exponent, Math.floor(exponent) == exponent);
        return Math.abs(base) == 1 && Double.isInfinite(exponent) ? 1 : StrictMath.pow(base, exponent);
    }

    public static double checkLogarithm(double value) {
        if (value <= 0) {
            throw SqlState.INVALID_ARGUMENT_FOR_LOGARITHM.error(
                    "cannot take logarithm of %s", value == 0 ? "zero" : "a negative number");
        }
        return value;
    }

    private static void checkPower(double base, double exponent, boolean isWhole) {
        if (base == 0 && exponent < 0) {
            throw SqlState.INVALID_ARGUMENT_FOR_POWER_FUNCTION.error("zero raised to a negative power is undefined");
        }
        if (base < 0 && !isWhole) {
            throw SqlState.INVALID_ARGUMENT_FOR_POWER_FUNCTION.error(
                    "a negative number raised to a non-integer power yields a complex result");
        }
    }

    /** Takes a way to compute the exponent to a number of digits. */
    private static BigDecimal exp(double estimate, int scale, IntFunction<BigDecimal> exponent) {
        if (estimate >= MAX_LOGARITHM) {
            throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error("value overflows numeric format");
        }
        int digits = scale + (int) (Math.max(estimate, -MAX_LOGARITHM) * LOG10_E) + GUARD_DIGITS;
        return digits <= 0
                ? BigDecimal.ZERO.setScale(scale)
                : BigDecimalMath.exp(exponent.apply(digits + GUARD_DIGITS), new MathContext(digits))
                        .setScale(scale, RoundingMode.HALF_UP);
    }

    /** Near 1 the digits of the argument cancel, so that many more are needed. */
    private static BigDecimal ln(BigDecimal value, int digits) {
        int cancelled = Math.min(MAX_SCALE, Math.max(0, -placeOfLogarithm(value)));
        MathContext context = new MathContext(Math.max(digits, GUARD_DIGITS) + cancelled);
        return BigDecimalMath.log(value.round(new MathContext(context.getPrecision() + GUARD_DIGITS)), context);
    }

    private static int scale(int extraDigits, BigDecimal... operands) {
        return (int) Math.min(
                MAX_SCALE,
                Stream.of(operands).mapToLong(BigDecimal::scale).reduce((long) DIGITS + extraDigits, Math::max));
    }

    /** About where the first digit of a value's natural logarithm lies. */
    private static int placeOfLogarithm(BigDecimal value) {
        BigDecimal offset = value.subtract(BigDecimal.ONE);
        if (offset.abs().compareTo(new BigDecimal("0.1")) <= 0) {
            return offset.signum() == 0 ? 0 : offset.precision() - offset.scale() - 1;
        }
        int place = value.precision() - value.scale();
        double logarithm = StrictMath.log(value.scaleByPowerOfTen(-place).doubleValue()) + place / LOG10_E;
        return (int) StrictMath.log10(Math.abs(logarithm));
    }

    private static Number special(double result) {
        return Double.isFinite(result) ? BigDecimal.valueOf((long) result) : (Number) result;
    }
}
