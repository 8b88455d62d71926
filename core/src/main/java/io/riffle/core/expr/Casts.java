package io.riffle.core.expr;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Column;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Conversions between types. */
public final class Casts {
    private Casts() {}

    /** Whether CAST can convert the one kind to the other. */
    public static boolean exists(Kind from, Kind to) {
        if (from.isArray() && to.isArray()) {
            return exists(from.element(), to.element());
        }
        return isAssignable(from, to)
                || from.isText()
                || (from == Kind.JSONB && (to.isNumber() || to == Kind.BOOLEAN))
                || EnumSet.of(from, to).equals(EnumSet.of(Kind.BOOLEAN, Kind.INTEGER));
    }

    /** Whether a value of the one kind can be stored in a column of the other. */
    public static boolean isAssignable(Kind from, Kind to) {
        if (from.isArray() && to.isArray()) {
            return isAssignable(from.element(), to.element());
        }
        return from.widensTo(to)
                || to.isText()
                || (from.isDocument() && to.isDocument())
                || (from.isNumber() && to.isNumber())
                || (from.isTimestamp() && (to.isTimestamp() || to == Kind.DATE || to == Kind.TIME))
                || (from == Kind.INTERVAL && to == Kind.TIME);
    }

    static Kernel kernel(Type from, Type to, boolean cutsText) {
        Kind source = from.kind();
        Kind target = to.kind();
        boolean changesZone = !SessionZone.isUtc() && (source == Kind.TIMESTAMPTZ) != (target == Kind.TIMESTAMPTZ);
        if (to.precision() == Type.ANY && !changesZone) {
            boolean storedAlike = source.isInteger()
                    ? target.isInteger()
                    : source.isFloat() ? target.isFloat() : source.isTimestamp();
            if (source == target || (storedAlike && source.widensTo(target))) {
                return (columns, size, errors) -> columns.get(0);
            }
            if (source.isInteger() && target == Kind.NUMERIC) {
                return (columns, size, errors) -> NumericColumn.of((LongColumn) columns.get(0), 0);
            }
            LongUnaryOperator direct = betweenLongs(source, target);
            if (direct != null) {
                return Kernels.longs(target, (value, same) -> direct.applyAsLong(value));
            }
        }
        return Kernels.boxed(List.of(from), to, values -> cast(values.get(0), source, to, cutsText));
    }

    /** A cast that gives null where it would fail. */
    static Kernel attempt(Type from, Type to) {
        Kernel cast = kernel(from, to, true);
        return (columns, size, errors) -> {
            RowErrors failures = new RowErrors(size);
            Column values = cast.apply(columns, size, failures);
            int[] failed = new int[size];
            Arrays.setAll(failed, row -> failures.get(row) == null ? 0 : 1);
            return failures.isEmpty()
                    ? values
                    : Kernels.choose(List.of(values, to.storage().nulls(size)), failed);
        };
    }

    private static @Nullable Object cast(Object value, Kind from, Type to, boolean cutsText) {
        Kind target = to.kind();
        if (value instanceof ArrayValue array && target.isArray()) {
            return array.map(target.element(), element -> cast(element, from.element(), to.element(), cutsText));
        }
        if (from.isTimestamp() && target == Kind.TIME && Times.isInfinite((Long) value)) {
            return null;
        }
        boolean isBetweenPoints = from != target && value instanceof Long && from.isTemporal() && target.isTemporal();
        Object converted = convert(isBetweenPoints ? SessionZone.toLocal((Long) value, from) : value, from, target);
        if (isBetweenPoints && converted instanceof Long local) {
            converted = SessionZone.fromLocal(local, target);
        }
        if (target.isArray()) {
            return cast(converted, target, to, cutsText);
        }
        boolean cut = cutsText && target.isText() && to.precision() != Type.ANY;
        return Values.fit(cut ? Values.truncate((String) converted, to.precision()) : converted, to);
    }

    private static @Nullable LongUnaryOperator betweenLongs(Kind from, Kind to) {
        if (from.isInteger() || from == Kind.BOOLEAN) {
            return switch (to) {
                case BOOLEAN -> value -> value == 0 ? 0 : 1;
                case SMALLINT, INTEGER, BIGINT -> value -> value;
                case REAL -> value -> Floats.encode((float) value);
                case DOUBLE -> value -> Floats.encode((double) value);
                default -> null;
            };
        }
        if (from.isFloat() && to.isInteger()) {
            return value -> round(Floats.decode(value), to);
        }
        return from.isTimestamp() && to == Kind.DATE ? Times::dayOf : null;
    }

    private static Object convert(Object value, Kind from, Kind to) {
        if (from == to || (from.isTimestamp() && to.isTimestamp())) {
            return value;
        }
        if (from == Kind.CHAR && to == Kind.TEXT) {
            return Values.canonical(value, from);
        }
        if (from.isText() || to.isDocument()) {
            return TextForm.parse(value.toString(), Type.of(to));
        }
        if (value instanceof Jsonb json && !to.isText()) {
            return fromJson(json, to);
        }
        return switch (to) {
            case TEXT, CHAR -> TextForm.format(value, from);
            case BOOLEAN -> (Long) value != 0;
            case SMALLINT, INTEGER, BIGINT ->
                from.isFloat()
                        ? Values.checkRange(round(((Double) value).doubleValue(), to), to)
                        : toInteger(value, to);
            case DATE -> Times.dayOf((Long) value);
            case NUMERIC -> toNumeric((Number) value, from);
            case REAL, DOUBLE -> toFloat((Number) value, to);
            case TIMESTAMP, TIMESTAMPTZ -> Times.startOf((Long) value);
            case TIME -> Times.timeOfDay(value instanceof Interval interval ? interval.micros() : (Long) value);
            case INTERVAL -> Interval.ofMicros((Long) value);
            default -> throw new IllegalArgumentException("no cast from " + from + " to " + to);
        };
    }

    private static Object fromJson(Jsonb json, Kind to) {
        Object tree = json.tree();
        if (to == Kind.BOOLEAN ? tree instanceof Boolean : tree instanceof BigDecimal) {
            return convert(requireNonNull(tree), to == Kind.BOOLEAN ? to : Kind.NUMERIC, to);
        }
        throw SqlState.INVALID_PARAMETER_VALUE.error(
                "cannot cast jsonb %s to type %s", json.shape().name().toLowerCase(Locale.ROOT), to.sqlName());
    }

    private static long toInteger(Object value, Kind to) {
        if (value instanceof Boolean flag) {
            return flag ? 1 : 0;
        }
        return Values.checkRange(value instanceof Long whole ? whole : round((Number) value, to), to);
    }

    /** A float rounds halves to even. */
    private static long round(double value, Kind to) {
        double rounded = Math.rint(value);
        if (!(rounded >= -0x1p63 && rounded < 0x1p63)) {
            throw Values.outOfRange(to);
        }
        return (long) rounded;
    }

    /** A numeric rounds halves away from zero. */
    private static long round(Number value, Kind to) {
        if (!(value instanceof BigDecimal finite)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("cannot convert %s to %s", value, to.sqlName());
        }
        BigInteger rounded = finite.setScale(0, RoundingMode.HALF_UP).toBigInteger();
        if (rounded.bitLength() >= Long.SIZE) {
            throw Values.outOfRange(to);
        }
        return Values.checkRange(rounded.longValue(), to);
    }

    /** A float keeps only the digits that its kind is sure to hold. */
    static Number toNumeric(Number value, Kind from) {
        if (from.isInteger()) {
            return BigDecimal.valueOf(value.longValue());
        }
        MathContext digits = new MathContext(from == Kind.REAL ? 6 : 15, RoundingMode.HALF_EVEN);
        return Double.isFinite(value.doubleValue())
                ? Numerics.canonical(new BigDecimal(value.doubleValue(), digits))
                : value;
    }

    private static double toFloat(Number value, Kind to) {
        if (value instanceof BigDecimal finite) {
            return (Double) TextForm.parse(finite.toString(), Type.of(to));
        }
        double source = value.doubleValue();
        return NumberFunctions.checkFloat(source, to, Double.isInfinite(source), source == 0);
    }
}
