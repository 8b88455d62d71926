package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BIGINT;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.INTERVAL;
import static io.riffle.core.type.Kind.TIMESTAMP;
import static io.riffle.core.type.Kind.TIMESTAMPTZ;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.Times;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/** Functions that give evenly spaced values. */
final class SeriesFunctions {
    private SeriesFunctions() {}

    static void defineIn(Functions all) {
        for (Kind kind : List.of(INTEGER, BIGINT)) {
            all.define("generate_series", kind, kind, kind)
                    .expands(values -> series(values.integer(0), values.integer(1), 1));
            all.define("generate_series", kind, kind, kind, kind)
                    .expands(values -> series(values.integer(0), values.integer(1), values.integer(2)));
        }
        for (Kind kind : List.of(TIMESTAMP, TIMESTAMPTZ)) {
            all.define("generate_series", kind, kind, kind, INTERVAL)
                    .expands(values -> series(values.integer(0), values.integer(1), values.interval(2), kind));
            all.define("window starts", kind, kind, INTERVAL, INTERVAL, kind).expands(SeriesFunctions::windowStarts);
        }
    }

    private static Expansion series(long first, long last, long step) {
        if (step == 0) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("step size cannot equal zero");
        }
        if (step > 0 ? last < first : last > first) {
            return Expansion.NONE;
        }
        long steps = Long.divideUnsigned(step > 0 ? last - first : first - last, step > 0 ? step : -step);
        if (steps < 0 || steps >= Integer.MAX_VALUE) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error("a series may have at most %s values", Integer.MAX_VALUE);
        }
        return new Expansion(steps + 1, (row, column) -> first + row * step);
    }

    private static Expansion series(long first, long last, Interval step, Kind kind) {
        if (Times.isInfinite(first) || Times.isInfinite(last)) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error("a series cannot start or end at an infinite timestamp");
        }
        boolean daysAreAlike = kind == TIMESTAMP || SessionZone.current() instanceof ZoneOffset;
        if (step.months() == 0 && (step.days() == 0 || daysAreAlike || step.fixedMicros() == 0)) {
            return series(first, last, step.fixedMicros());
        }
        if (step.months() != 0 && (step.days() != 0 || step.micros() != 0)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("a step of both months and smaller units is not supported");
        }
        // Each step starts from the value before, so a series stays on the 28th once February has put it there.
        List<Long> values = new ArrayList<>();
        boolean rises = step.months() > 0 || (step.months() == 0 && step.fixedMicros() > 0);
        for (long next = first; rises ? next <= last : next >= last; next = SessionZone.plus(next, kind, step)) {
            values.add(next);
        }
        return Expansion.of(values);
    }

    /** Takes a time, the slide, the size and the origin. An infinite time lies in no window. */
    private static Expansion windowStarts(Kernels.Arguments values) {
        long time = values.integer(0);
        if (Times.isInfinite(time)) {
            return Expansion.NONE;
        }
        long latest = CalendarFunctions.bin(values.interval(1), time, values.integer(3));
        return series(
                latest,
                Times.plus(time, values.interval(2).negate()) + 1,
                -values.interval(1).fixedMicros());
    }
}
