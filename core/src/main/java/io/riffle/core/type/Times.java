package io.riffle.core.type;

import io.riffle.core.error.SqlState;
import java.time.LocalDate;

/** Arithmetic on dates, times and timestamps, in UTC and the proleptic Gregorian calendar. */
public final class Times {
    public static final long MICROS_PER_SECOND = 1_000_000;
    public static final long MICROS_PER_MINUTE = 60 * MICROS_PER_SECOND;
    public static final long MICROS_PER_HOUR = 60 * MICROS_PER_MINUTE;
    public static final long MICROS_PER_DAY = 24 * MICROS_PER_HOUR;

    private static final long FIRST_DAY = LocalDate.of(-4713, 11, 24).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(5_874_897, 12, 31).toEpochDay();
    private static final long LAST_TIMESTAMP_DAY = LocalDate.of(294_246, 12, 31).toEpochDay();
    /** PostgreSQL counts from the year 2000, and rounds halves away from there. */
    private static final long ROUNDING_ORIGIN = LocalDate.of(2000, 1, 1).toEpochDay() * MICROS_PER_DAY;

    private Times() {}

    public static boolean isInfinite(long point) {
        return point == Long.MAX_VALUE || point == Long.MIN_VALUE;
    }

    public static long checkDate(long day) {
        if (day < FIRST_DAY || day > LAST_DAY) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error("date out of range");
        }
        return day;
    }

    /** The timestamp that lies the given time after the start of a day. */
    public static long timestamp(long day, long micros) {
        long wholeDay = day + Math.floorDiv(micros, MICROS_PER_DAY);
        if (wholeDay < FIRST_DAY || wholeDay > LAST_TIMESTAMP_DAY) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error("timestamp out of range");
        }
        return wholeDay * MICROS_PER_DAY + timeOfDay(micros);
    }

    public static long startOf(long day) {
        return isInfinite(day) ? day : timestamp(day, 0);
    }

    public static long dayOf(long timestamp) {
        return isInfinite(timestamp) ? timestamp : Math.floorDiv(timestamp, MICROS_PER_DAY);
    }

    public static long timeOfDay(long timestamp) {
        return Math.floorMod(timestamp, MICROS_PER_DAY);
    }

    /** Adds the months first, keeping to the last day of a shorter month, and then the rest. */
    public static long plus(long timestamp, Interval interval) {
        if (isInfinite(timestamp)) {
            return timestamp;
        }
        long sum = timestamp + interval.micros();
        boolean overflows = ((timestamp ^ sum) & (interval.micros() ^ sum)) < 0;
        if ((interval.months() | interval.days()) == 0
                && !overflows
                && sum >= FIRST_DAY * MICROS_PER_DAY
                && sum < LAST_TIMESTAMP_DAY * MICROS_PER_DAY) {
            return sum;
        }
        long day = dayOf(timestamp);
        if (interval.months() != 0) {
            day = LocalDate.ofEpochDay(day).plusMonths(interval.months()).toEpochDay();
        }
        return timestamp(
                day + interval.days() + Math.floorDiv(interval.micros(), MICROS_PER_DAY),
                timeOfDay(timestamp) + timeOfDay(interval.micros()));
    }

    public static Interval between(long later, long earlier) {
        if (isInfinite(later) || isInfinite(earlier)) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error("cannot subtract infinite timestamps");
        }
        return Interval.ofMicros(later).plus(Interval.ofMicros(-earlier)).canonical();
    }

    static long round(long point, Type type) {
        if (isInfinite(point)) {
            return point;
        }
        long unit = unitOf(type);
        boolean halfUp = type.kind() == Kind.TIME || point >= ROUNDING_ORIGIN;
        return Math.floorDiv(point + (halfUp ? unit / 2 : (unit - 1) / 2), unit) * unit;
    }

    /** The microseconds that a value of a type with a precision is a multiple of. */
    public static long unitOf(Type type) {
        return (long) Math.pow(10, 6 - type.precision());
    }
}
