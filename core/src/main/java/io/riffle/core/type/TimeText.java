package io.riffle.core.type;

import io.riffle.core.error.SqlState;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Dates, times and timestamps as ISO 8601 text, with the liberties that PostgreSQL allows there, or as {@link TimeWords}. */
final class TimeText {
    private static final String DATE =
            "(?<year>\\d{3,7})(?<mark>[-/])(?<month>\\d\\d?)\\k<mark>(?<day>\\d\\d?)(?![-/\\d])";
    private static final String TIME =
            "(?<hour>\\d\\d?):(?<minute>\\d\\d?)(?::(?<second>\\d\\d?)(?:\\.(?<fraction>\\d*+))?)?"
                    + "(?: *+(?<half>[AP]M)(?![^ +]))?";
    private static final String OFFSET =
            "(?<sign>[+-])(?<zoneHour>\\d\\d?)(?:(?<joinedMinute>\\d\\d)|:(?<zoneMinute>\\d\\d?)(?::(?<zoneSecond>\\d\\d?))?)?";
    private static final String ZONE = "(?: *+(?:" + OFFSET + "|(?!(?:BC|AD)$)(?<zone>[A-Z][A-Z_0-9/:+-]*+)))?";
    private static final Pattern TEXT = Pattern.compile(
            "(?:" + DATE + ")?(?:(?:^|T| ++)" + TIME + ")?" + ZONE + "(?: ++(?<era>BC|AD))?", Pattern.CASE_INSENSITIVE);
    /** ISO 8601's basic form, such as 20240229 or 20240229T123000. */
    private static final Pattern COMPACT = Pattern.compile(
            "(\\d{4})(\\d\\d)(\\d\\d)(?:$|(?= )(?! ++\\d{3})|(?=T\\d\\d?:)|(?:T| ++)(\\d\\d)(\\d\\d)(\\d\\d)?(?![\\d:]))",
            Pattern.CASE_INSENSITIVE);

    private static final int MAX_OFFSET_HOURS = 15;

    private TimeText() {}

    /** A zone is checked also where the type has no use for it. */
    static long parse(String text, Kind kind) {
        Matcher parts = TEXT.matcher(text);
        boolean matches = parts.matches() || parts.reset(withMarks(text)).matches();
        String needed = kind == Kind.TIME ? "hour" : "year";
        if (!matches || parts.group(needed) == null) {
            if (text.chars().noneMatch(Character::isDigit)) {
                return parseWord(text, kind);
            }
            if (!parts.reset(TimeWords.toIso(text, kind)).matches() || parts.group(needed) == null) {
                throw TextForm.invalid(text, kind);
            }
        }
        try {
            long time = parts.group("hour") == null ? 0 : time(parts);
            String zone = parts.group("zone");
            long offset = offsetSeconds(parts);
            if (parts.group("year") == null) {
                if (zone != null && !Zones.needsNoDate(zone)) {
                    throw TextForm.invalid(text, kind);
                }
                return time;
            }
            LocalDate date = date(parts);
            if (zone != null) {
                offset = Zones.offsetAt(date.atStartOfDay().plus(time, ChronoUnit.MICROS), zone)
                        .getTotalSeconds();
            }
            return switch (kind) {
                case TIME -> time;
                case DATE -> Times.checkDate(date.toEpochDay());
                case TIMESTAMPTZ ->
                    zone == null && parts.group("sign") == null
                            ? SessionZone.fromLocal(Times.timestamp(date.toEpochDay(), time), kind)
                            : Times.timestamp(date.toEpochDay(), time - offset * Times.MICROS_PER_SECOND);
                default -> Times.timestamp(date.toEpochDay(), time);
            };
        } catch (DateTimeException e) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error(
                    "date/time field value out of range: %s", TextForm.quote(text));
        }
    }

    private static String withMarks(String text) {
        Matcher compact = COMPACT.matcher(text);
        if (!compact.lookingAt()) {
            return text;
        }
        return compact.replaceFirst(
                "$1-$2-$3" + (compact.group(4) == null ? "" : " $4:$5") + (compact.group(6) == null ? "" : ":$6"));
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

    /** An offset in digits alone counts east of Greenwich, unlike one in the name of a zone. */
    private static long offsetSeconds(Matcher parts) {
        if (parts.group("sign") == null) {
            return 0;
        }
        int hours = number(parts, "zoneHour");
        int minutes = number(parts, "zoneMinute") + number(parts, "joinedMinute");
        int seconds = number(parts, "zoneSecond");
        if (hours > MAX_OFFSET_HOURS || minutes > 59 || seconds > 59) {
            throw new DateTimeException("not an offset");
        }
        return (parts.group("sign").equals("-") ? -1 : 1) * ((hours * 60L + minutes) * 60 + seconds);
    }

    private static int number(Matcher parts, String name) {
        String digits = parts.group(name);
        return digits == null ? 0 : Integer.parseInt(digits);
    }

    /** In ISO's own form a T stands before the time, and an offset always has its minutes. */
    static String format(long point, Kind kind, boolean isIso) {
        long value = SessionZone.toLocal(point, kind);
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
            appendClock(text.append(isIso ? 'T' : ' '), Times.timeOfDay(value));
        }
        if (kind == Kind.TIMESTAMPTZ) {
            long seconds = Math.abs(value - point) / Times.MICROS_PER_SECOND;
            pad(text.append(value < point ? '-' : '+'), seconds / 3600, 2);
            if (isIso || seconds % 3600 != 0) {
                pad(text.append(':'), seconds / 60 % 60, 2);
            }
            if (seconds % 60 != 0) {
                pad(text.append(':'), seconds % 60, 2);
            }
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
