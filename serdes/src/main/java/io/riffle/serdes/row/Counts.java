package io.riffle.serdes.row;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Conventions;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Times;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.Locale;

/** Times that are written as a count of some unit since 1970, or since midnight. */
public final class Counts {
    /** How PostgreSQL's driver, and so Debezium, writes the infinite timestamps in any unit. */
    private static final long DRIVER_INFINITY = 9_223_372_036_825_200_000L;

    private static final long DRIVER_MINUS_INFINITY = -9_223_372_036_832_400_000L;
    /** How Debezium writes the infinite dates. Both lie far outside the range of the type. */
    private static final long DEBEZIUM_INFINITE_DAY =
            LocalDate.of(5_877_611, 6, 21).toEpochDay();

    private static final long DEBEZIUM_MINUS_INFINITE_DAY =
            LocalDate.of(-5_877_611, 6, 22).toEpochDay();
    private static final int NANOS_PER_MICRO = 1000;

    private Counts() {}

    /** The value of a date, a time or a timestamp, or the microseconds of an interval. */
    public static long toStored(long count, Conventions.Unit unit, Kind kind) {
        if (kind == Kind.DATE && unit == Conventions.Unit.DAYS) {
            return count == Integer.MAX_VALUE || count == DEBEZIUM_INFINITE_DAY
                    ? Long.MAX_VALUE
                    : count == Integer.MIN_VALUE || count == DEBEZIUM_MINUS_INFINITE_DAY
                            ? Long.MIN_VALUE
                            : Times.checkDate(count);
        }
        if (kind == Kind.DATE || kind.isTimestamp()) {
            long point = count == Long.MAX_VALUE || count == DRIVER_INFINITY
                    ? Long.MAX_VALUE
                    : count == Long.MIN_VALUE || count == DRIVER_MINUS_INFINITY
                            ? Long.MIN_VALUE
                            : Times.timestamp(0, micros(count, unit, kind));
            return kind == Kind.DATE ? Times.dayOf(point) : point;
        }
        long micros = micros(count, unit, kind);
        if (kind == Kind.TIME && (micros < 0 || micros > Times.MICROS_PER_DAY)) {
            throw outOfRange(count, unit, kind);
        }
        return micros;
    }

    static Object toValue(long count, Conventions.Unit unit, Kind kind) {
        long stored = toStored(count, unit, kind);
        return kind == Kind.INTERVAL ? Interval.ofMicros(stored) : (Object) stored;
    }

    /** For a count that may have a fraction. */
    public static Object toValue(BigDecimal count, Conventions.Unit unit, Kind kind) {
        try {
            if (count.scale() == 0) {
                return toValue(count.longValueExact(), unit, kind);
            }
            BigDecimal micros = unit == Conventions.Unit.NANOSECONDS
                    ? count.movePointLeft(3)
                    : count.multiply(BigDecimal.valueOf(micros(1, unit, kind)));
            return toValue(
                    micros.setScale(0, RoundingMode.HALF_UP).longValueExact(), Conventions.Unit.MICROSECONDS, kind);
        } catch (ArithmeticException e) {
            throw outOfRange(count, unit, kind);
        }
    }

    private static long micros(long count, Conventions.Unit unit, Kind kind) {
        try {
            return switch (unit) {
                case DAYS -> Math.multiplyExact(count, Times.MICROS_PER_DAY);
                case SECONDS -> Math.multiplyExact(count, Times.MICROS_PER_SECOND);
                case MILLISECONDS -> Math.multiplyExact(count, Times.MICROS_PER_SECOND / 1000);
                case MICROSECONDS -> count;
                case NANOSECONDS -> Math.floorDiv(Math.addExact(count, NANOS_PER_MICRO / 2), NANOS_PER_MICRO);
            };
        } catch (ArithmeticException e) {
            throw outOfRange(count, unit, kind);
        }
    }

    private static SqlException outOfRange(Number count, Conventions.Unit unit, Kind kind) {
        return SqlState.DATETIME_FIELD_OVERFLOW.error(
                "%s %s is out of range for type %s",
                Values.truncate(count.toString(), 40), unit.name().toLowerCase(Locale.ROOT), kind.sqlName());
    }
}
