package io.riffle.core.expr;

import static io.riffle.core.type.Kind.DATE;
import static io.riffle.core.type.Kind.DOUBLE;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.INTERVAL;
import static io.riffle.core.type.Kind.NUMERIC;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TIME;
import static io.riffle.core.type.Kind.TIMESTAMP;
import static io.riffle.core.type.Kind.TIMESTAMPTZ;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.Times;
import java.util.List;

/** Functions on dates, times and intervals. */
final class TimeFunctions {
    @FunctionalInterface
    private interface Shift {
        long apply(long point, Interval interval);
    }

    private TimeFunctions() {}

    static void defineIn(Functions all) {
        all.define("+", DATE, DATE, INTEGER).onLongs(TimeFunctions::plusDays);
        all.define("+", DATE, INTEGER, DATE).onLongs((days, date) -> plusDays(date, days));
        all.define("-", DATE, DATE, INTEGER).onLongs((date, days) -> plusDays(date, -days));
        all.define("-", INTEGER, DATE, DATE).onLongs(TimeFunctions::daysBetween);
        all.define("+", TIMESTAMP, DATE, TIME)
                .onLongs((date, time) -> Times.plus(Times.startOf(date), Interval.ofMicros(time)));
        all.define("+", TIMESTAMP, TIME, DATE)
                .onLongs((time, date) -> Times.plus(Times.startOf(date), Interval.ofMicros(time)));
        all.define("-", INTERVAL, TIME, TIME)
                .onValues(values -> Interval.ofMicros(values.integer(0) - values.integer(1)));
        defineShifts(all, TIME, TIME, (time, interval) -> Times.timeOfDay(time + Times.timeOfDay(interval.micros())));
        defineShifts(all, TIMESTAMP, DATE, (date, interval) -> Times.plus(Times.startOf(date), interval));
        for (Kind kind : List.of(TIMESTAMP, TIMESTAMPTZ)) {
            defineShifts(all, kind, kind, (point, interval) -> SessionZone.plus(point, kind, interval));
            all.define("-", INTERVAL, kind, kind)
                    .onValues(values -> Times.between(values.integer(0), values.integer(1)));
            all.define("date_trunc", kind, TEXT, kind)
                    .onValues(values -> kind == TIMESTAMP || SessionZone.isUtc() || Times.isInfinite(values.integer(1))
                            ? TimeFields.truncate(values.text(0), values.integer(1))
                            : CalendarFunctions.truncate(values.text(0), values.integer(1), SessionZone.current()));
        }
        for (Kind kind : List.of(DATE, TIME, TIMESTAMP, TIMESTAMPTZ, INTERVAL)) {
            all.define("extract", NUMERIC, TEXT, kind)
                    .onValues(values -> TimeFields.extract(values.text(0), values.get(1), kind));
        }
        for (Kind kind : List.of(TIME, TIMESTAMP, TIMESTAMPTZ, INTERVAL)) {
            all.define("date_part", DOUBLE, TEXT, kind)
                    .onValues(values -> TimeFields.extractFloat(values.text(0), values.get(1), kind));
        }
        all.define("date_trunc", INTERVAL, TEXT, INTERVAL)
                .onValues(values -> TimeFields.truncate(values.text(0), values.interval(1)));
        all.define("+", INTERVAL, INTERVAL, INTERVAL)
                .onValues(values -> values.interval(0).plus(values.interval(1)));
        all.define("-", INTERVAL, INTERVAL, INTERVAL)
                .onValues(values -> values.interval(0).plus(values.interval(1).negate()));
        all.define("-", INTERVAL, INTERVAL)
                .onValues(values -> values.interval(0).negate());
        all.define("*", INTERVAL, INTERVAL, DOUBLE)
                .onValues(values -> values.interval(0).scale(part -> part * values.real(1)));
        all.define("*", INTERVAL, DOUBLE, INTERVAL)
                .onValues(values -> values.interval(1).scale(part -> part * values.real(0)));
        all.define("/", INTERVAL, INTERVAL, DOUBLE).onValues(values -> {
            if (values.real(1) == 0) {
                throw NumberFunctions.divisionByZero();
            }
            return values.interval(0).scale(part -> part / values.real(1));
        });
    }

    private static void defineShifts(Functions all, Kind result, Kind point, Shift plus) {
        all.define("+", result, point, INTERVAL).onValues(values -> plus.apply(values.integer(0), values.interval(1)));
        all.define("+", result, INTERVAL, point).onValues(values -> plus.apply(values.integer(1), values.interval(0)));
        all.define("-", result, point, INTERVAL)
                .onValues(values -> plus.apply(
                        values.integer(0),
                        Times.isInfinite(values.integer(0))
                                ? values.interval(1)
                                : values.interval(1).negate()));
    }

    private static long plusDays(long date, long days) {
        return Times.isInfinite(date) ? date : Times.checkDate(date + days);
    }

    private static long daysBetween(long later, long earlier) {
        if (Times.isInfinite(later) || Times.isInfinite(earlier)) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error("cannot subtract infinite dates");
        }
        return later - earlier;
    }
}
