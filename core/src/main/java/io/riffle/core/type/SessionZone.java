package io.riffle.core.type;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The time zone in which the calling thread writes, reads and takes apart a {@code timestamptz}. It is UTC but within {@link #during},
 * so views, which run on threads of their own, never see another.
 */
public final class SessionZone {

    private static final ThreadLocal<ZoneId> CURRENT = ThreadLocal.withInitial(() -> ZoneOffset.UTC);

    private SessionZone() {}

    public static <T extends @Nullable Object> T during(ZoneId zone, Supplier<T> work) {
        ZoneId before = CURRENT.get();
        CURRENT.set(zone.normalized());
        try {
            return work.get();
        } finally {
            CURRENT.set(before);
        }
    }

    public static ZoneId current() {
        return CURRENT.get();
    }

    public static boolean isUtc() {
        return current().equals(ZoneOffset.UTC);
    }

    /** What clocks show at a point of some kind. Only a {@code timestamptz} differs from that. */
    public static long toLocal(long point, Kind kind) {
        return isShifted(point, kind) ? Zones.toLocal(point, current()) : point;
    }

    /** The reverse of {@link #toLocal}. */
    public static long fromLocal(long local, Kind kind) {
        return isShifted(local, kind) ? Zones.toInstant(local, current()) : local;
    }

    /** Months and days are added on the calendar, and the rest as time that passes. */
    public static long plus(long point, Kind kind, Interval span) {
        if (!isShifted(point, kind)) {
            return Times.plus(point, span);
        }
        long moved = point;
        for (Interval step : List.of(new Interval(span.months(), 0, 0), new Interval(0, span.days(), 0))) {
            if ((step.months() | step.days()) != 0) {
                moved = fromLocal(Times.plus(toLocal(moved, kind), step), kind);
            }
        }
        return Times.plus(moved, Interval.ofMicros(span.micros()));
    }

    private static boolean isShifted(long point, Kind kind) {
        return kind == Kind.TIMESTAMPTZ && !Times.isInfinite(point) && !isUtc();
    }
}
