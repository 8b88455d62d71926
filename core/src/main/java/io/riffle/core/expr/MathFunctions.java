package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BIGINT;
import static io.riffle.core.type.Kind.DOUBLE;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.NUMERIC;
import static io.riffle.core.type.Kind.REAL;
import static io.riffle.core.type.Kind.SMALLINT;
import static io.riffle.core.type.Kind.TEXT;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.Powers;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;

/**
 * Mathematics beyond arithmetic. Floats go through {@link StrictMath}: a row's deletion must give the very value that
 * its insertion gave, on whichever machine it arrives.
 */
final class MathFunctions {
    private static final double RADIANS_PER_DEGREE = 0.017453292519943295;

    private MathFunctions() {}

    static void defineIn(Functions all) {
        definePowers(all);
        defineAngles(all);
        for (Kind kind : List.of(SMALLINT, INTEGER, BIGINT)) {
            all.define("&", kind, kind, kind).onLongs((x, y) -> x & y);
            all.define("|", kind, kind, kind).onLongs((x, y) -> x | y);
            all.define("#", kind, kind, kind).onLongs((x, y) -> x ^ y);
            all.define("~", kind, kind).onLong(x -> ~x);
        }
        all.define("<<", INTEGER, INTEGER, INTEGER).onLongs((x, y) -> (int) x << (int) y);
        all.define(">>", INTEGER, INTEGER, INTEGER).onLongs((x, y) -> (int) x >> (int) y);
        all.define("<<", BIGINT, BIGINT, INTEGER).onLongs((x, y) -> x << (int) y);
        all.define(">>", BIGINT, BIGINT, INTEGER).onLongs((x, y) -> x >> (int) y);
        for (Kind kind : List.of(INTEGER, BIGINT)) {
            all.define("gcd", kind, kind, kind).onLongs((x, y) -> Math.absExact(gcd(x, y)));
            all.define("lcm", kind, kind, kind)
                    .onLongs((x, y) -> x == 0 ? 0 : Math.absExact(Math.multiplyExact(x / gcd(x, y), y)));
        }
        all.define("div", NUMERIC, NUMERIC, NUMERIC)
                .partial()
                .onValues(values -> quotient(values.numeric(0), values.numeric(1)));
        all.define("trim_scale", NUMERIC, NUMERIC).onValues(values -> Numerics.canonical(values.numeric(0)));
        for (Kind kind : List.of(NUMERIC, DOUBLE)) {
            all.define("width_bucket", INTEGER, kind, kind, kind, INTEGER)
                    .partial()
                    .onValues(values -> bucket(values, kind));
        }
        all.define("to_number", NUMERIC, TEXT, TEXT)
                .partial()
                .reading(1, NumberReader.Format::parse)
                .runs(call -> {
                    Latest<String, NumberReader.Format> formats = new Latest<>(NumberReader.Format::parse);
                    return Definition.boxed(
                            call, values -> NumberReader.read(formats.get(values.text(1)), values.text(0)));
                });
        for (Kind kind : List.of(INTEGER, BIGINT, NUMERIC, REAL, DOUBLE)) {
            all.define("to_char", TEXT, kind, TEXT).reading(1, DigitFormat::new).runs(call -> {
                Latest<String, DigitFormat> formats = new Latest<>(DigitFormat::new);
                return Definition.boxed(
                        call, values -> formats.get(values.text(1)).write(values.numeric(0), kind));
            });
        }
    }

    private static void definePowers(Functions all) {
        for (String name : List.of("^", "power", "pow")) {
            all.define(name, DOUBLE, DOUBLE, DOUBLE).partial().onFloats((x, y) -> {
                boolean anyInfinite = Double.isInfinite(x) || Double.isInfinite(y);
                return NumberFunctions.checkFloat(Powers.power(x, y), DOUBLE, anyInfinite, x == 0 || anyInfinite);
            });
            all.define(name, NUMERIC, NUMERIC, NUMERIC)
                    .partial()
                    .onValues(values -> Powers.power(values.numeric(0), values.numeric(1)));
        }
        all.define("exp", DOUBLE, DOUBLE)
                .onFloat(x -> NumberFunctions.checkFloat(
                        StrictMath.exp(x), DOUBLE, Double.isInfinite(x), Double.isInfinite(x)));
        all.define("exp", NUMERIC, NUMERIC).onValues(values -> Powers.exp(values.numeric(0)));
        all.define("ln", DOUBLE, DOUBLE).partial().onFloat(x -> StrictMath.log(Powers.checkLogarithm(x)));
        all.define("ln", NUMERIC, NUMERIC).partial().onValues(values -> Powers.ln(values.numeric(0)));
        for (String name : List.of("log", "log10")) {
            all.define(name, DOUBLE, DOUBLE).partial().onFloat(x -> StrictMath.log10(Powers.checkLogarithm(x)));
            all.define(name, NUMERIC, NUMERIC)
                    .partial()
                    .onValues(values -> Powers.log(BigDecimal.TEN, values.numeric(0)));
        }
        all.define("log", NUMERIC, NUMERIC, NUMERIC)
                .partial()
                .onValues(values -> Powers.log(values.numeric(0), values.numeric(1)));
        all.define("cbrt", DOUBLE, DOUBLE).onFloat(StrictMath::cbrt);
    }

    private static void defineAngles(Functions all) {
        all.define("pi", DOUBLE).onValues(values -> Math.PI);
        all.define("radians", DOUBLE, DOUBLE).onFloat(x -> x * RADIANS_PER_DEGREE);
        all.define("degrees", DOUBLE, DOUBLE)
                .onFloat(x -> NumberFunctions.checkFloat(x / RADIANS_PER_DEGREE, DOUBLE, Double.isInfinite(x), true));
        all.define("atan2", DOUBLE, DOUBLE, DOUBLE).onFloats(StrictMath::atan2);
        Map<String, DoubleUnaryOperator> functions = Map.of(
                "sin",
                StrictMath::sin,
                "cos",
                StrictMath::cos,
                "tan",
                StrictMath::tan,
                "asin",
                StrictMath::asin,
                "acos",
                StrictMath::acos,
                "atan",
                StrictMath::atan);
        functions.forEach((name, function) -> all.define(name, DOUBLE, DOUBLE)
                .partial()
                .onFloat(x -> {
                    double result = function.applyAsDouble(x);
                    if (Double.isNaN(result) && !Double.isNaN(x)) {
                        throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error("input is out of range");
                    }
                    return result;
                }));
    }

    private static long gcd(long x, long y) {
        return y == 0 ? x : gcd(y, x % y);
    }

    private static Number quotient(Number dividend, Number divisor) {
        return dividend instanceof BigDecimal x && divisor instanceof BigDecimal y && y.signum() != 0
                ? Numerics.checkRange(x.divide(y, 0, RoundingMode.DOWN))
                : Numerics.divide(dividend, divisor);
    }

    private static boolean isFinite(Number value) {
        return value instanceof BigDecimal || Double.isFinite(value.doubleValue());
    }

    /** Which of some equal parts between two bounds a value is in: 0 before the first, and one more than all after the last. */
    private static long bucket(Kernels.Arguments values, Kind kind) {
        Number value = values.numeric(0);
        Number first = values.numeric(1);
        Number last = values.numeric(2);
        long count = values.integer(3);
        int direction = Integer.signum(Values.compare(last, first, kind));
        if (count <= 0 || direction == 0 || Double.isNaN(value.doubleValue()) || !isFinite(first) || !isFinite(last)) {
            throw SqlState.INVALID_ARGUMENT_FOR_WIDTH_BUCKET.error(
                    "width_bucket needs a number, two finite bounds that differ, and a count above zero");
        }
        if (Values.compare(value, first, kind) * direction < 0) {
            return 0;
        }
        if (Values.compare(value, last, kind) * direction >= 0) {
            return Values.checkRange(count + 1, INTEGER);
        }
        return 1
                + (value instanceof BigDecimal exact
                                && first instanceof BigDecimal from
                                && last instanceof BigDecimal to
                        ? exact.subtract(from)
                                .multiply(BigDecimal.valueOf(count))
                                .divide(to.subtract(from), 0, RoundingMode.DOWN)
                                .longValue()
                        : (long) (count
                                * (value.doubleValue() - first.doubleValue())
                                / (last.doubleValue() - first.doubleValue())));
    }
}
