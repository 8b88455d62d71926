package io.riffle.core.expr;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The named parts of points and spans of time, for {@code extract} and {@code date_trunc}. */
final class TimeFields {
    private static final Set<String> GROWING = Set.of("epoch", "year", "isoyear", "decade", "century", "millennium");

    private TimeFields() {}

    static @Nullable Number extract(String name, Object value, Kind kind) {
        String field = singular(name);
        if (value instanceof Interval interval) {
            return ofInterval(field, interval);
        }
        long point = (Long) value;
        if (Times.isInfinite(point)) {
            // A unit that a finite time does not have is refused here too.
            extract(name, 0L, kind);
            return GROWING.contains(field) ? Double.valueOf(point * Double.POSITIVE_INFINITY) : null;
        }
        if (field.equals("epoch")) {
            return kind == Kind.DATE ? BigDecimal.valueOf(point * 86_400) : BigDecimal.valueOf(point, 6);
        }
        long local = SessionZone.toLocal(point, kind);
        Number part = kind == Kind.DATE ? null : ofClock(field, kind == Kind.TIME ? local : Times.timeOfDay(local));
        if (part != null) {
            return part;
        }
        if (kind == Kind.TIME) {
            throw unsupported(field, kind);
        }
        return BigDecimal.valueOf(
                ofDate(field, LocalDate.ofEpochDay(kind == Kind.DATE ? local : Times.dayOf(local)), kind));
    }

    /** As {@link #extract}, by the same steps in floats as PostgreSQL takes, since those show in the last digit. */
    static @Nullable Double extractFloat(String name, Object value, Kind kind) {
        Number part = extract(name, value, kind);
        if (!(part instanceof BigDecimal exact) || exact.scale() == 0) {
            return part == null ? null : part.doubleValue();
        }
        if (singular(name).equals("epoch")) {
            return value instanceof Interval span
                    ? span.micros() / 1e6
                            + 31_557_600.0 * (span.months() / 12)
                            + 2_592_000.0 * (span.months() % 12)
                            + 86_400.0 * span.days()
                    : (Long) value / 1e6;
        }
        long micros = exact.unscaledValue().longValue();
        long seconds = micros / Times.MICROS_PER_SECOND;
        long fraction = micros % Times.MICROS_PER_SECOND;
        return singular(name).equals("second") ? seconds + fraction / 1e6 : seconds * 1e3 + fraction / 1e3;
    }

    static long truncate(String name, long timestamp) {
        if (Times.isInfinite(timestamp)) {
            return timestamp;
        }
        LocalDate date = LocalDate.ofEpochDay(Times.dayOf(timestamp));
        return switch (singular(name)) {
            case "microsecond" -> timestamp;
            case "millisecond" -> floor(timestamp, 1000);
            case "second" -> floor(timestamp, Times.MICROS_PER_SECOND);
            case "minute" -> floor(timestamp, Times.MICROS_PER_MINUTE);
            case "hour" -> floor(timestamp, Times.MICROS_PER_HOUR);
            case "day" -> floor(timestamp, Times.MICROS_PER_DAY);
            case "week" -> Times.startOf(date.with(DayOfWeek.MONDAY).toEpochDay());
            case "month" -> Times.startOf(date.withDayOfMonth(1).toEpochDay());
            case "quarter" ->
                Times.startOf(date.with(IsoFields.DAY_OF_QUARTER, 1).toEpochDay());
            case "year" -> Times.startOf(date.withDayOfYear(1).toEpochDay());
            case "decade" -> startOfYear(Math.floorDiv(date.getYear(), 10) * 10);
            case "century" -> startOfYear(Math.floorDiv(date.getYear() - 1, 100) * 100 + 1);
            case "millennium" -> startOfYear(Math.floorDiv(date.getYear() - 1, 1000) * 1000 + 1);
            default -> throw unsupported(name, Kind.TIMESTAMP);
        };
    }

    /** A unit that months are made of clears the days and the time, and a smaller one leaves the months. */
    static Interval truncate(String name, Interval span) {
        String unit = singular(name);
        Integer months = Map.of(
                        "month", 1, "quarter", 3, "year", 12, "decade", 120, "century", 1200, "millennium", 12_000)
                .get(unit);
        if (months != null) {
            return new Interval(span.months() / months * months, 0, 0);
        }
        if (unit.equals("week")) {
            throw unsupported(name, Kind.INTERVAL);
        }
        long micros = Times.MICROS_PER_DAY - truncate(name, Times.MICROS_PER_DAY - 1);
        return new Interval(span.months(), span.days(), unit.equals("day") ? 0 : span.micros() / micros * micros);
    }

    private static long ofDate(String field, LocalDate date, Kind kind) {
        return switch (field) {
            case "year" -> withoutYearZero(date.getYear());
            case "isoyear" -> withoutYearZero(date.get(IsoFields.WEEK_BASED_YEAR));
            case "decade" -> Math.floorDiv(date.getYear(), 10);
            case "century" -> withoutYearZero(Math.floorDiv(date.getYear() + 99, 100));
            case "millennium" -> withoutYearZero(Math.floorDiv(date.getYear() + 999, 1000));
            case "quarter" -> date.get(IsoFields.QUARTER_OF_YEAR);
            case "month" -> date.getMonthValue();
            case "week" -> date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
            case "day" -> date.getDayOfMonth();
            case "doy" -> date.getDayOfYear();
            case "dow" -> date.getDayOfWeek().getValue() % 7;
            case "isodow" -> date.getDayOfWeek().getValue();
            default -> throw unsupported(field, kind);
        };
    }

    private static @Nullable Number ofClock(String field, long micros) {
        return switch (field) {
            case "hour" -> BigDecimal.valueOf(micros / Times.MICROS_PER_HOUR);
            case "minute" -> BigDecimal.valueOf(micros / Times.MICROS_PER_MINUTE % 60);
            case "second" -> BigDecimal.valueOf(micros % Times.MICROS_PER_MINUTE, 6);
            case "millisecond" -> BigDecimal.valueOf(micros % Times.MICROS_PER_MINUTE, 3);
            case "microsecond" -> BigDecimal.valueOf(micros % Times.MICROS_PER_MINUTE);
            default -> null;
        };
    }

    private static Number ofInterval(String field, Interval interval) {
        long years = interval.months() / 12;
        long months = interval.months() % 12;
        Number part = switch (field) {
            case "year" -> BigDecimal.valueOf(years);
            case "decade" -> BigDecimal.valueOf(years / 10);
            case "century" -> BigDecimal.valueOf(years / 100);
            case "millennium" -> BigDecimal.valueOf(years / 1000);
            case "month" -> BigDecimal.valueOf(months);
            case "day" -> BigDecimal.valueOf(interval.days());
            case "epoch" ->
                BigDecimal.valueOf(years * 31_557_600 + (months * 30 + interval.days()) * 86_400)
                        .add(BigDecimal.valueOf(interval.micros(), 6));
            default -> ofClock(field, interval.micros());
        };
        if (part == null) {
            throw unsupported(field, Kind.INTERVAL);
        }
        return part;
    }

    private static long startOfYear(int year) {
        return Times.startOf(LocalDate.ofYearDay(year, 1).toEpochDay());
    }

    private static long withoutYearZero(int year) {
        return year > 0 ? year : year - 1;
    }

    private static long floor(long value, long unit) {
        return value - Math.floorMod(value, unit);
    }

    private static String singular(String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        return lower.endsWith("s") ? lower.substring(0, lower.length() - 1) : lower;
    }

    private static SqlException unsupported(String field, Kind kind) {
        return SqlState.FEATURE_NOT_SUPPORTED.error(
                "unit %s not supported for type %s", TextForm.quote(field), kind.sqlName());
    }
}
