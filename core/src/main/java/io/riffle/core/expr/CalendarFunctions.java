package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.DATE;
import static io.riffle.core.type.Kind.DOUBLE;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.INTERVAL;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TIME;
import static io.riffle.core.type.Kind.TIMESTAMP;
import static io.riffle.core.type.Kind.TIMESTAMPTZ;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.Times;
import io.riffle.core.type.Zones;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Functions that make times of their parts, move them between zones and bins, and write and read them. */
final class CalendarFunctions {
    private CalendarFunctions() {}

    static void defineIn(Functions all) {
        all.define("timezone", TIMESTAMP, TEXT, TIMESTAMPTZ)
                .reading(0, Zones::named)
                .onValues(ofFinite(values -> Zones.toLocal(values.integer(1), values.text(0))));
        all.define("timezone", TIMESTAMPTZ, TEXT, TIMESTAMP)
                .reading(0, Zones::named)
                .onValues(ofFinite(values -> Zones.toInstant(values.integer(1), values.text(0))));
        all.define("timezone", TIMESTAMP, INTERVAL, TIMESTAMPTZ)
                .onValues(ofFinite(values -> Times.plus(values.integer(1), offset(values.interval(0)))));
        all.define("timezone", TIMESTAMPTZ, INTERVAL, TIMESTAMP)
                .onValues(ofFinite(values ->
                        Times.plus(values.integer(1), offset(values.interval(0)).negate())));
        all.define("date_trunc", TIMESTAMPTZ, TEXT, TIMESTAMPTZ, TEXT)
                .reading(2, Zones::named)
                .onValues(ofFinite(values -> truncate(values.text(0), values.integer(1), Zones.named(values.text(2)))));
        for (Kind kind : List.of(TIMESTAMP, TIMESTAMPTZ)) {
            all.define("date_bin", kind, INTERVAL, kind, kind)
                    .onValues(ofFinite(values -> bin(values.interval(0), values.integer(1), values.integer(2))));
            all.define("age", INTERVAL, kind, kind)
                    .onValues(values -> age(
                            SessionZone.toLocal(values.integer(0), kind),
                            SessionZone.toLocal(values.integer(1), kind)));
        }
        for (Kind kind : List.of(DATE, TIMESTAMP, TIMESTAMPTZ)) {
            all.define("isfinite", BOOLEAN, kind).onLong(point -> Times.isInfinite(point) ? 0 : 1);
        }
        all.define("to_timestamp", TIMESTAMPTZ, DOUBLE).onValues(values -> fromEpoch(values.real(0)));
        all.define("make_date", DATE, INTEGER, INTEGER, INTEGER)
                .taking("year, month, day")
                .partial()
                .onValues(CalendarFunctions::date);
        all.define("make_time", TIME, INTEGER, INTEGER, DOUBLE)
                .taking("hour, min, sec")
                .partial()
                .onValues(values -> time(values, 0));
        for (Kind kind : List.of(TIMESTAMP, TIMESTAMPTZ)) {
            all.define(
                            "make_" + kind.name().toLowerCase(Locale.ROOT),
                            kind,
                            INTEGER,
                            INTEGER,
                            INTEGER,
                            INTEGER,
                            INTEGER,
                            DOUBLE)
                    .taking("year, month, mday, hour, min, sec")
                    .partial()
                    .onValues(values -> SessionZone.fromLocal(Times.timestamp(date(values), time(values, 3)), kind));
        }
        all.define("make_interval", INTERVAL, INTEGER, INTEGER, INTEGER, INTEGER, INTEGER, INTEGER, DOUBLE)
                .taking("years=0, months=0, weeks=0, days=0, hours=0, mins=0, secs=0")
                .onValues(CalendarFunctions::interval);
        // The binder makes OVERLAPS of this, with the end of each period in place of a length.
        for (Kind kind : List.of(TIMESTAMP, TIMESTAMPTZ, TIME)) {
            all.define("overlaps", BOOLEAN, kind, kind, kind, kind).onNullable(0, CalendarFunctions::overlap);
        }
        defineFormats(all);
    }

    private static void defineFormats(Functions all) {
        for (Kind kind : List.of(TIMESTAMP, TIMESTAMPTZ, INTERVAL)) {
            all.define("to_char", TEXT, kind, TEXT)
                    .runs(call -> withFormat(call, (format, values) -> TimeWriter.write(format, values.get(0), kind)));
        }
        all.define("to_timestamp", TIMESTAMPTZ, TEXT, TEXT)
                .partial()
                .runs(call -> withFormat(call, (format, values) -> new TimeReader(format, values.text(0)).timestamp()));
        all.define("to_date", DATE, TEXT, TEXT)
                .partial()
                .runs(call -> withFormat(call, (format, values) -> new TimeReader(format, values.text(0)).date()));
    }

    private static Kernel withFormat(
            Expr.Call call, BiFunction<TimeFormat, Kernels.Arguments, @Nullable Object> function) {
        Latest<String, TimeFormat> formats = new Latest<>(TimeFormat::parse);
        return Definition.boxed(call, values -> function.apply(formats.get(values.text(1)), values));
    }

    /** For a function whose second argument is a time, and which leaves the infinities as they are. */
    private static Kernels.Boxed ofFinite(Kernels.Boxed function) {
        return values -> Times.isInfinite(values.integer(1)) ? values.get(1) : function.apply(values);
    }

    private static Interval offset(Interval zone) {
        if (zone.months() != 0 || zone.days() != 0) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("an interval time zone must not include months or days");
        }
        return Interval.ofMicros(zone.micros() - zone.micros() % Times.MICROS_PER_SECOND);
    }

    /** Within a day the offset stays, even if the result is a time that clocks show twice. */
    static long truncate(String unit, long instant, ZoneId zone) {
        long local = Zones.toLocal(instant, zone);
        long start = TimeFields.truncate(unit, local);
        boolean wholeDays = TimeFields.truncate(unit, Times.MICROS_PER_HOUR) <= 0;
        return wholeDays ? Zones.toInstant(start, zone) : instant - (local - start);
    }

    static long bin(Interval stride, long timestamp, long origin) {
        if (Times.isInfinite(origin)) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error("origin out of range");
        }
        if (stride.months() != 0) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "timestamps cannot be binned into intervals containing months or years");
        }
        long micros = stride.fixedMicros();
        if (micros <= 0) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error("stride must be greater than zero");
        }
        long past = Math.floorMod(Math.floorMod(timestamp, micros) - Math.floorMod(origin, micros), micros);
        return Times.plus(timestamp, Interval.ofMicros(-past));
    }

    /** Subtracts field by field. A borrowed month has as many days as that of the earlier time. */
    private static Interval age(long later, long earlier) {
        if (Times.isInfinite(later) || Times.isInfinite(earlier)) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error("timestamp out of range");
        }
        if (later < earlier) {
            return age(earlier, later).negate();
        }
        LocalDate to = LocalDate.ofEpochDay(Times.dayOf(later));
        LocalDate from = LocalDate.ofEpochDay(Times.dayOf(earlier));
        long micros = Times.timeOfDay(later) - Times.timeOfDay(earlier);
        int days = to.getDayOfMonth() - from.getDayOfMonth() - (micros < 0 ? 1 : 0);
        long months = 12L * (to.getYear() - from.getYear()) + to.getMonthValue() - from.getMonthValue();
        return Interval.of(
                months - (days < 0 ? 1 : 0), days + (days < 0 ? from.lengthOfMonth() : 0), Times.timeOfDay(micros));
    }

    /** PostgreSQL counts from the year 2000 before it rounds, which shows in the last digit. */
    private static long fromEpoch(double seconds) {
        if (Double.isInfinite(seconds)) {
            return seconds > 0 ? Long.MAX_VALUE : Long.MIN_VALUE;
        }
        long origin = LocalDate.of(2000, 1, 1).toEpochDay();
        double micros = Math.rint((seconds - origin * 86_400.0) * 1e6);
        return Times.timestamp(origin, Double.isNaN(micros) ? Long.MAX_VALUE : (long) micros);
    }

    private static Interval interval(Kernels.Arguments values) {
        double micros = Math.rint(values.real(6) * 1e6);
        if (!(Math.abs(micros) < 0x1p63)) {
            throw Interval.outOfRange();
        }
        return Interval.of(
                        12 * values.integer(0) + values.integer(1),
                        7 * values.integer(2) + values.integer(3),
                        values.integer(4) * Times.MICROS_PER_HOUR + values.integer(5) * Times.MICROS_PER_MINUTE)
                .plus(Interval.ofMicros((long) micros));
    }

    /** A period holds its start and not its end. Of its two times the earlier is the start, and so is the only one that is known. */
    private static @Nullable Boolean overlap(Kernels.Arguments values) {
        long[] one = period(values, 0);
        long[] other = period(values, 2);
        if (one.length == 0 || other.length == 0) {
            return null;
        }
        long[] earlier = one[0] < other[0] ? one : other;
        long[] later = one[0] < other[0] ? other : one;
        if (earlier.length == 2 && earlier[0] < later[0] && later[0] < earlier[1]) {
            return true;
        }
        return one.length + other.length < 4 ? null : (Boolean) (one[0] == other[0]);
    }

    private static long[] period(Kernels.Arguments values, int first) {
        return IntStream.of(first, first + 1)
                .filter(place -> values.orNull(place) != null)
                .mapToLong(values::integer)
                .sorted()
                .toArray();
    }

    private static long date(Kernels.Arguments values) {
        return date(values.integer(0), values.integer(1), values.integer(2));
    }

    /** A negative year is one before Christ. */
    static long date(long year, long month, long day) {
        try {
            if (year != 0) {
                return Times.checkDate(LocalDate.of((int) (year < 0 ? year + 1 : year), (int) month, (int) day)
                        .toEpochDay());
            }
            throw new DateTimeException("there is no year 0");
        } catch (DateTimeException e) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error(
                    "date field value out of range: %s-%02d-%02d", year, month, day);
        }
    }

    private static long time(Kernels.Arguments values, int first) {
        long hour = values.integer(first);
        long minute = values.integer(first + 1);
        double micros = Math.rint(values.real(first + 2) * 1e6);
        long time = hour * Times.MICROS_PER_HOUR + minute * Times.MICROS_PER_MINUTE + (long) micros;
        if (hour < 0
                || hour > 24
                || minute < 0
                || minute > 59
                || !(micros >= 0 && micros <= 60e6)
                || time > Times.MICROS_PER_DAY) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error(
                    "time field value out of range: %s:%02d:%s", hour, minute, values.real(first + 2));
        }
        return time;
    }
}
