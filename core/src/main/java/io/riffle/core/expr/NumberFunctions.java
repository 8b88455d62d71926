package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BIGINT;
import static io.riffle.core.type.Kind.DOUBLE;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.NUMERIC;
import static io.riffle.core.type.Kind.REAL;
import static io.riffle.core.type.Kind.SMALLINT;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.Type;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;

/** Arithmetic. Nothing wraps or turns infinite silently. */
final class NumberFunctions {
    private NumberFunctions() {}

    static void defineIn(Functions all) {
        for (Kind kind : List.of(SMALLINT, INTEGER, BIGINT)) {
            defineIntegers(all, kind);
        }
        for (Kind kind : List.of(REAL, DOUBLE)) {
            defineFloats(all, kind);
        }
        defineNumerics(all);
        all.define("sign", DOUBLE, DOUBLE).onFloat(x -> x > 0 ? 1 : x < 0 ? -1 : 0);
        all.define("sign", NUMERIC, NUMERIC)
                .typed(arguments -> withScale(0))
                .onValues(values -> Numerics.signum(values.numeric(0)));
        all.define("sqrt", DOUBLE, DOUBLE).onFloat(Numerics::squareRoot);
        all.define("sqrt", NUMERIC, NUMERIC).onValues(values -> Numerics.squareRoot(values.numeric(0)));
        defineRounding(all, "round", RoundingMode.HALF_UP, Math::rint);
        defineRounding(all, "trunc", RoundingMode.DOWN, value -> value < 0 ? Math.ceil(value) : Math.floor(value));
        defineRounding(all, "floor", RoundingMode.FLOOR, Math::floor);
        defineRounding(all, "ceil", RoundingMode.CEILING, Math::ceil);
        defineRounding(all, "ceiling", RoundingMode.CEILING, Math::ceil);
    }

    private static void defineIntegers(Functions all, Kind kind) {
        all.define("+", kind, kind, kind).onLongs(Math::addExact);
        all.define("-", kind, kind, kind).onLongs(Math::subtractExact);
        all.define("*", kind, kind, kind).onLongs(Math::multiplyExact);
        all.define("/", kind, kind, kind).onLongs((x, y) -> y == -1 ? Math.negateExact(x) : x / divisor(y));
        for (String name : List.of("%", "mod")) {
            all.define(name, kind, kind, kind).onLongs((x, y) -> x % divisor(y));
        }
        all.define("+", kind, kind).onLong(x -> x);
        all.define("-", kind, kind).onLong(Math::negateExact);
        all.define("abs", kind, kind).onLong(Math::absExact);
    }

    private static void defineFloats(Functions all, Kind kind) {
        all.define("+", kind, kind, kind).onFloats((x, y) -> checkFloat(x + y, kind, anyInfinite(x, y), true));
        all.define("-", kind, kind, kind).onFloats((x, y) -> checkFloat(x - y, kind, anyInfinite(x, y), true));
        all.define("*", kind, kind, kind)
                .onFloats((x, y) -> checkFloat(x * y, kind, anyInfinite(x, y), x == 0 || y == 0));
        all.define("/", kind, kind, kind).onFloats((x, y) -> {
            if (y == 0 && !Double.isNaN(x)) {
                throw divisionByZero();
            }
            return checkFloat(x / y, kind, Double.isInfinite(x), x == 0 || Double.isInfinite(y));
        });
        all.define("+", kind, kind).onFloat(x -> x);
        all.define("-", kind, kind).onFloat(x -> -x);
        all.define("abs", kind, kind).onFloat(Math::abs);
    }

    private static void defineNumerics(Functions all) {
        all.define("+", NUMERIC, NUMERIC, NUMERIC)
                .typed(scaled(Math::max))
                .runs(call -> DecimalArithmetic.sum(
                        call, Math::addExact, values -> Numerics.add(values.numeric(0), values.numeric(1))));
        all.define("-", NUMERIC, NUMERIC, NUMERIC)
                .typed(scaled(Math::max))
                .runs(call -> DecimalArithmetic.sum(
                        call,
                        Math::subtractExact,
                        values -> Numerics.add(values.numeric(0), Numerics.negate(values.numeric(1)))));
        all.define("*", NUMERIC, NUMERIC, NUMERIC)
                .typed(scaled(Integer::sum))
                .runs(call -> DecimalArithmetic.product(
                        call, values -> Numerics.multiply(values.numeric(0), values.numeric(1))));
        all.define("/", NUMERIC, NUMERIC, NUMERIC)
                .onValues(values -> Numerics.divide(values.numeric(0), values.numeric(1)));
        for (String name : List.of("%", "mod")) {
            all.define(name, NUMERIC, NUMERIC, NUMERIC)
                    .typed(scaled(Math::max))
                    .onValues(values -> Numerics.remainder(values.numeric(0), values.numeric(1)));
        }
        all.define("+", NUMERIC, NUMERIC).typed(scaled(Math::max)).onValues(values -> values.numeric(0));
        all.define("-", NUMERIC, NUMERIC)
                .typed(scaled(Math::max))
                .onValues(values -> Numerics.negate(values.numeric(0)));
        all.define("abs", NUMERIC, NUMERIC)
                .typed(scaled(Math::max))
                .onValues(values -> values.numeric(0) instanceof BigDecimal finite
                        ? finite.abs()
                        : (Object) Math.abs(values.numeric(0).doubleValue()));
    }

    private static void defineRounding(Functions all, String name, RoundingMode mode, DoubleUnaryOperator onFloat) {
        all.define(name, DOUBLE, DOUBLE).onFloat(onFloat);
        all.define(name, NUMERIC, NUMERIC)
                .typed(arguments -> Type.numeric(Type.ANY, 0))
                .onValues(values -> Numerics.round(values.numeric(0), 0, mode));
        if (mode == RoundingMode.HALF_UP || mode == RoundingMode.DOWN) {
            all.define(name, NUMERIC, NUMERIC, INTEGER)
                    .typed(NumberFunctions::roundedType)
                    .onValues(values -> Numerics.round(values.numeric(0), values.integer(1), mode));
        }
    }

    private static Type roundedType(List<Expr> arguments) {
        return arguments.get(1) instanceof Expr.Literal literal && literal.value() instanceof Long digits
                ? withScale((int) Math.max(0, digits))
                : Type.NUMERIC;
    }

    /** A result has a known scale if its operands have. That spares making it canonical where it is a key. */
    private static Function<List<Expr>, Type> scaled(IntBinaryOperator combine) {
        return arguments ->
                arguments.stream().anyMatch(argument -> argument.type().scale() == Type.ANY)
                        ? Type.NUMERIC
                        : withScale(arguments.stream()
                                .mapToInt(argument -> argument.type().scale())
                                .reduce(0, combine));
    }

    private static Type withScale(int scale) {
        return scale > 1000 ? Type.NUMERIC : Type.numeric(Type.ANY, scale);
    }

    /** Rounds a result to its kind, and refuses an infinity or a zero that the operands do not explain. */
    static double checkFloat(double exact, Kind kind, boolean mayBeInfinite, boolean mayBeZero) {
        double result = kind == REAL ? (float) exact : exact;
        if (result == 0 ? !mayBeZero : Double.isInfinite(result) && !mayBeInfinite) {
            throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error(
                    "value out of range: %s", result == 0 ? "underflow" : "overflow");
        }
        return result;
    }

    private static boolean anyInfinite(double x, double y) {
        return Double.isInfinite(x) || Double.isInfinite(y);
    }

    private static long divisor(long value) {
        if (value == 0) {
            throw divisionByZero();
        }
        return value;
    }

    static SqlException divisionByZero() {
        return SqlState.DIVISION_BY_ZERO.error("division by zero");
    }
}
