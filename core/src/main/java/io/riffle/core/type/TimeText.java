package io.riffle.core.type;

import io.riffle.core.error.SqlState;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Dates, times and timestamps as ISO 8601 text, with the liberties that PostgreSQL allows there. */
final class TimeText {
    private static final String DATE = "(?<year>\\d{3,7})[-/](?<month>\\d\\d?)[-/](?<day>\\d\\d?)";
    private static final String TIME =
            "(?<hour>\\d\\d?):(?<minute>\\d\\d?)(?::(?<second>\\d\\d?)(?:\\.(?<fraction>\\d*+))?)?"
                    + "(?: *+(?<half>[AP]M))?";
    private static final String ZONE =
            "(?: *+(?<zone>[+-]\\d\\d?(?::?\\d\\d){0,2}|Z|UTC|GMT|[A-Z_]++(?:/[A-Z_0-9+-]++){1,2}))?";
    private static final Pattern TEXT = Pattern.compile(
            "(?:" + DATE + ")?(?:(?:^|T| ++)" + TIME + ")?" + ZONE + "(?: ++(?<era>BC|AD))?", Pattern.CASE_INSENSITIVE);

    private TimeText() {}

    static long parse(String text, Kind kind) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches() || parts.group(kind == Kind.TIME ? "hour" : "year") == null) {
            return parseWord(text, kind);
        }
        try {
            long time = parts.group("hour") == null ? 0 : time(parts);
            if (kind == Kind.TIME) {
                return time;
            }
            LocalDate date = date(parts);
            if (kind == Kind.DATE) {
                return Times.checkDate(date.toEpochDay());
            }
            long offset = kind == Kind.TIMESTAMPTZ ? offsetSeconds(parts.group("zone"), date, time) : 0;
            return Times.timestamp(date.toEpochDay(), time - offset * Times.MICROS_PER_SECOND);
        } catch (DateTimeException e) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error(
                    "date/time field value out of range: %s", TextForm.quote(text));
        }
    }

    private static long parseWord(String text, Kind kind) {
        return switch (kind == Kind.TIME ? "" : text.toLowerCase(Locale.ROOT)) {
            case "infinity", "+infinity" -> Long.MAX_VALUE;
            case "-infinity" -> Long.MIN_VALUE;
            case "epoch" -> 0;
            default -> throw TextForm.invalid(text, kind);
        };
    }

    private static LocalDate date(Matcher parts) {
        int year = number(parts, "year");
        if (year == 0) {
            throw new DateTimeException("there is no year 0");
        }
        return LocalDate.of(
                "BC".equalsIgnoreCase(parts.group("era")) ? 1 - year : year,
                number(parts, "month"),
                number(parts, "day"));
    }

    private static long time(Matcher parts) {
        int hour = number(parts, "hour");
        int minute = number(parts, "minute");
        int second = number(parts, "second");
        String half = parts.group("half");
        boolean valid = minute < 60 && second <= 60 && (half == null || hour <= 12);
        if (half != null) {
            hour = hour % 12 + (half.equalsIgnoreCase("PM") ? 12 : 0);
        }
        String fraction = parts.group("fraction");
        long micros = fraction == null ? 0 : (long) Math.rint(Double.parseDouble("0." + fraction) * 1e6);
        long time = ((hour * 60L + minute) * 60 + second) * Times.MICROS_PER_SECOND + micros;
        if (!valid || time > Times.MICROS_PER_DAY) {
            throw new DateTimeException("not a time of day");
        }
        return time;
    }

    private static long offsetSeconds(@Nullable String zone, LocalDate date, long time) {
        if (zone == null) {
            return 0;
        }
        String id = zone.contains("/")
                ? zone
                : zone.toUpperCase(Locale.ROOT).replaceFirst("^([+-])(\\d(:|$|\\d\\d$))", "$10$2");
        LocalDateTime local = date.atStartOfDay().plus(time, ChronoUnit.MICROS);
        ZonedDateTime zoned = local.atZone(ZoneId.of(id)).withLaterOffsetAtOverlap();
        return local.toEpochSecond(ZoneOffset.UTC) - zoned.toEpochSecond();
    }

    private static int number(Matcher parts, String name) {
        String digits = parts.group(name);
        return digits == null ? 0 : Integer.parseInt(digits);
    }

    static String format(long value, Kind kind, String separator, String utc) {
        StringBuilder text = new StringBuilder(32);
        if (kind == Kind.TIME) {
            return appendClock(text, value).toString();
        }
        if (Times.isInfinite(value)) {
            return value > 0 ? "infinity" : "-infinity";
        }
        LocalDate date = LocalDate.ofEpochDay(kind == Kind.DATE ? value : Times.dayOf(value));
        pad(text, date.getYear() > 0 ? date.getYear() : 1 - date.getYear(), 4).append('-');
        pad(text, date.getMonthValue(), 2).append('-');
        pad(text, date.getDayOfMonth(), 2);
        if (kind != Kind.DATE) {
            appendClock(text.append(separator), Times.timeOfDay(value)).append(kind == Kind.TIMESTAMPTZ ? utc : "");
        }
        return text.append(date.getYear() > 0 ? "" : " BC").toString();
    }

    /** Appends the magnitude of a time as hours, minutes, seconds and the fraction that it needs. */
    static StringBuilder appendClock(StringBuilder text, long micros) {
        pad(text, Math.abs(micros / Times.MICROS_PER_HOUR), 2).append(':');
        pad(text, Math.abs(micros / Times.MICROS_PER_MINUTE % 60), 2).append(':');
        pad(text, Math.abs(micros / Times.MICROS_PER_SECOND % 60), 2);
        long fraction = Math.abs(micros % Times.MICROS_PER_SECOND);
        int digits = 6;
        for (; fraction != 0 && fraction % 10 == 0; digits--) {
            fraction /= 10;
        }
        return fraction == 0 ? text : pad(text.append('.'), fraction, digits);
    }

    private static StringBuilder pad(StringBuilder text, long number, int width) {
        String digits = Long.toString(number);
        return text.append("0".repeat(Math.max(0, width - digits.length()))).append(digits);
    }
}
