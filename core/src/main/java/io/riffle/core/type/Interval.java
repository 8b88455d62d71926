package io.riffle.core.type;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.nio.ByteBuffer;
import java.util.function.DoubleUnaryOperator;

/** A span of time in the three units that do not convert into each other exactly. */
public record Interval(int months, int days, long micros) {
    /** So many of a stored interval's first bytes say how long it is, and sort by that. */
    public static final int LENGTH_BYTES = 16;

    static final int BYTES = 24;

    private static final int DAYS_PER_MONTH = 30;

    public static Interval ofMicros(long micros) {
        return new Interval(0, 0, micros);
    }

    /** Checks that the months and days are in range. */
    public static Interval of(long months, long days, long micros) {
        if (months != (int) months || days != (int) days) {
            throw outOfRange();
        }
        return new Interval((int) months, (int) days, micros);
    }

    public static SqlException outOfRange() {
        return SqlState.DATETIME_FIELD_OVERFLOW.error("interval out of range");
    }

    public Interval plus(Interval other) {
        long sum = micros + other.micros;
        if (((micros ^ sum) & (other.micros ^ sum)) < 0) {
            throw outOfRange();
        }
        return of((long) months + other.months, (long) days + other.days, sum);
    }

    /** The length of the days and the time, which unlike that of months is the same from any start. */
    public long fixedMicros() {
        try {
            return Math.addExact(Math.multiplyExact(days, Times.MICROS_PER_DAY), micros);
        } catch (ArithmeticException e) {
            throw outOfRange();
        }
    }

    public Interval negate() {
        if (micros == Long.MIN_VALUE) {
            throw outOfRange();
        }
        return of(-(long) months, -(long) days, -micros);
    }

    /** Scales each unit. A fraction of a month spills into days, and a fraction of a day into the time. */
    public Interval scale(DoubleUnaryOperator scaling) {
        double scaledMonths = scaling.applyAsDouble(months);
        double scaledDays = scaling.applyAsDouble(days);
        if (!(Math.min(scaledMonths, scaledDays) >= Integer.MIN_VALUE
                && Math.max(scaledMonths, scaledDays) <= Integer.MAX_VALUE)) {
            throw outOfRange();
        }
        double spiltDays = roundToMillionths((scaledMonths - (int) scaledMonths) * DAYS_PER_MONTH);
        double spiltSeconds = roundToMillionths((scaledDays - (int) scaledDays + spiltDays - (int) spiltDays) * 86_400);
        int daysInSeconds = (int) (spiltSeconds / 86_400);
        double time =
                Math.rint(scaling.applyAsDouble((double) micros) + (spiltSeconds - daysInSeconds * 86_400.0) * 1e6);
        if (!(Math.abs(time) < 0x1p63)) {
            throw outOfRange();
        }
        return of((int) scaledMonths, (long) scaledDays + (int) spiltDays + daysInSeconds, (long) time);
    }

    private static double roundToMillionths(double value) {
        return Math.rint(value * 1e6) / 1e6;
    }

    /** The length in whole days, with a month as 30 of them. With {@link #restMicros} it decides the order. */
    private long wholeDays() {
        return (long) months * DAYS_PER_MONTH + days + Math.floorDiv(micros, Times.MICROS_PER_DAY);
    }

    private long restMicros() {
        return Math.floorMod(micros, Times.MICROS_PER_DAY);
    }

    /** The one form of all intervals of this length: days and less than a day, of one sign. */
    public Interval canonical() {
        boolean borrow = wholeDays() < 0 && restMicros() > 0;
        long allDays = wholeDays() + (borrow ? 1 : 0);
        long rest = restMicros() - (borrow ? Times.MICROS_PER_DAY : 0);
        return allDays == (int) allDays
                ? of(0, allDays, rest)
                : of(allDays / DAYS_PER_MONTH, allDays % DAYS_PER_MONTH, rest);
    }

    /** Bytes that sort by length. */
    byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .putLong(wholeDays() ^ Long.MIN_VALUE)
                .putLong(restMicros())
                .putInt(months)
                .putInt(days)
                .array();
    }

    static Interval fromBytes(byte[] data, int start) {
        ByteBuffer bytes = ByteBuffer.wrap(data, start, BYTES);
        long wholeDays = bytes.getLong() ^ Long.MIN_VALUE;
        long restMicros = bytes.getLong();
        int months = bytes.getInt();
        int days = bytes.getInt();
        return new Interval(
                months, days, (wholeDays - (long) months * DAYS_PER_MONTH - days) * Times.MICROS_PER_DAY + restMicros);
    }
}
