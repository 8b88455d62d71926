package io.riffle.core.expr;

import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.EnumSet;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Conversions between types. */
public final class Casts {
    private Casts() {}

    /** Whether CAST can convert the one kind to the other. */
    public static boolean exists(Kind from, Kind to) {
        return isAssignable(from, to)
                || from == Kind.TEXT
                || EnumSet.of(from, to).equals(EnumSet.of(Kind.BOOLEAN, Kind.INTEGER));
    }

    /** Whether a value of the one kind can be stored in a column of the other. */
    public static boolean isAssignable(Kind from, Kind to) {
        return from.widensTo(to)
                || to == Kind.TEXT
                || (from.isNumber() && to.isNumber())
                || (from.isTimestamp() && (to.isTimestamp() || to == Kind.DATE || to == Kind.TIME))
                || (from == Kind.INTERVAL && to == Kind.TIME);
    }

    static Kernel kernel(Type from, Type to, boolean cutsText) {
        Kind source = from.kind();
        Kind target = to.kind();
        if (to.precision() == Type.ANY) {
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
        return Kernels.boxed(List.of(from), to, values -> {
            if (source.isTimestamp() && target == Kind.TIME && Times.isInfinite(values.integer(0))) {
                return null;
            }
            Object value = convert(values.get(0), source, target);
            boolean cut = cutsText && target == Kind.TEXT && to.precision() != Type.ANY;
            return cut ? Values.truncate((String) value, to.precision()) : Values.fit(value, to);
        });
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
        if (from == Kind.TEXT) {
            return TextForm.parse((String) value, Type.of(to));
        }
        return switch (to) {
            case TEXT -> TextForm.format(value, from);
            case SMALLINT, INTEGER, BIGINT -> round((Number) value, to);
            case NUMERIC -> toNumeric((Number) value, from);
            case REAL, DOUBLE -> toFloat((Number) value, to);
            case TIMESTAMP, TIMESTAMPTZ -> Times.startOf((Long) value);
            case TIME -> Times.timeOfDay(value instanceof Interval interval ? interval.micros() : (Long) value);
            case INTERVAL -> Interval.ofMicros((Long) value);
            default -> throw new IllegalArgumentException("no cast from " + from + " to " + to);
        };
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
    private static Number toNumeric(Number value, Kind from) {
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
