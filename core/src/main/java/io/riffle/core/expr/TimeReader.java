package io.riffle.core.expr;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import java.time.DayOfWeek;
import java.time.Month;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** {@code to_date} and {@code to_timestamp}. Fields that the text lacks are those of midnight on 1 January, 1 BC. */
final class TimeReader {
    private static final Set<String> NUMBERS =
            Set.of("YYYY", "YY", "MM", "DD", "HH24", "HH12", "HH", "MI", "SS", "MS", "US", "TZM");
    private static final Set<String> OTHERS = Set.of("TZH", "AM", "PM", "MONTH", "MON", "DAY", "DY");
    private static final int MAX_DIGITS = 9;

    private final String text;
    private final Map<String, Long> fields = new HashMap<>();
    /** Whether the hour is one of twelve. */
    private boolean hasHalves;

    private int at;
    /** How many more characters have been passed since the last field than the format has had. */
    private int ahead;

    TimeReader(TimeFormat format, String text) {
        this.text = text;
        List<TimeFormat.Part> parts = format.parts();
        parts.forEach(TimeReader::checkReadable);
        for (int index = 0; index < parts.size() && at < text.length(); index++) {
            TimeFormat.Part part = parts.get(index);
            if (index == 0 || !part.field().isEmpty()) {
                skipSpaces();
            }
            if (part.field().isEmpty()) {
                skip(part);
            } else {
                boolean digitsFollow = index + 1 < parts.size() && startsWithDigit(parts.get(index + 1));
                read(part, digitsFollow && part.padded() && part.ordinal().isEmpty());
                for (int letter = 0; letter < part.ordinal().length() && NUMBERS.contains(part.field()); letter++) {
                    skipCharacter();
                }
                ahead = 0;
                skipSpaces();
            }
        }
    }

    /** A field is refused even if the text ends before it, as it decides how many digits the one before it takes. */
    private static void checkReadable(TimeFormat.Part part) {
        if (!part.field().isEmpty() && !NUMBERS.contains(part.field()) && !OTHERS.contains(part.field())) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("reading the field %s is not supported", part.written());
        }
    }

    private static boolean startsWithDigit(TimeFormat.Part part) {
        char first = part.written().charAt(0);
        return NUMBERS.contains(part.field()) || (first >= '0' && first <= '9');
    }

    /** A separator passes one separator if there is one. Other text passes any character, unless spaces stood for it. */
    private void skip(TimeFormat.Part part) {
        if (part.isSeparator() ? at < text.length() && TimeFormat.isSeparator(text.charAt(at)) : ahead <= 0) {
            skipCharacter();
        } else {
            ahead--;
        }
    }

    private void skipCharacter() {
        at = at < text.length() ? text.offsetByCodePoints(at, 1) : at;
    }

    long date() {
        clock();
        long year = field("YYYY");
        return CalendarFunctions.date(
                year == 0 ? -1 : year, field("MM") == 0 ? 1 : field("MM"), field("DD") == 0 ? 1 : field("DD"));
    }

    long timestamp() {
        long zone = field("TZH") * Times.MICROS_PER_HOUR + field("TZM") * Times.MICROS_PER_MINUTE;
        long point = Times.timestamp(date(), clock() - (field("WEST") == 1 ? -zone : zone));
        return fields.containsKey("TZH") || fields.containsKey("TZM")
                ? point
                : SessionZone.fromLocal(point, Kind.TIMESTAMPTZ);
    }

    private long clock() {
        long hour = field("HH");
        long micros = 1000 * field("MS") + field("US");
        if (hasHalves) {
            if (hour < 1 || hour > 12) {
                throw SqlState.INVALID_DATETIME_FORMAT.error("hour \"%s\" is invalid for the 12-hour clock", hour);
            }
            hour = hour % 12 + 12 * field("PM");
        }
        if (hour > 23
                || field("MI") > 59
                || field("SS") > 59
                || micros >= Times.MICROS_PER_SECOND
                || field("TZH") > 15
                || field("TZM") > 59) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error(
                    "date/time field value out of range: %s", TextForm.quote(text));
        }
        return ((hour * 60 + field("MI")) * 60 + field("SS")) * Times.MICROS_PER_SECOND + micros;
    }

    private long field(String name) {
        return fields.getOrDefault(name, 0L);
    }

    /** A field that is given twice must agree with itself, where 0 counts as not given. */
    private void set(String name, long value) {
        if (field(name) != 0 && field(name) != value) {
            throw SqlState.INVALID_DATETIME_FORMAT.error(
                    "conflicting values for the field %s in %s", name, TextForm.quote(text));
        }
        fields.put(name, value);
    }

    private void read(TimeFormat.Part part, boolean fixedWidth) {
        String field = part.field();
        int start = at;
        switch (field) {
            case "YYYY", "YY" -> {
                set("YYYY", number(part, fixedWidth ? field.length() : MAX_DIGITS));
                if (field.equals("YY") && at - start < 4) {
                    fields.put("YYYY", withCentury(field("YYYY")));
                }
            }
            case "MM", "DD", "MI", "SS", "TZM" -> set(field, number(part, fixedWidth ? 2 : MAX_DIGITS));
            case "HH24", "HH12", "HH" -> {
                set("HH", number(part, fixedWidth ? 2 : MAX_DIGITS));
                hasHalves |= !field.equals("HH24");
            }
            case "MS", "US" -> {
                int width = field.equals("MS") ? 3 : 6;
                set(field, number(part, fixedWidth ? width : MAX_DIGITS));
                fields.put(field, field(field) * (long) Math.pow(10, width - Math.min(width, at - start)));
            }
            case "TZH" -> {
                boolean hasSign = text.startsWith("+", at) || text.startsWith("-", at);
                at += hasSign ? 1 : 0;
                // A separator of the format may have passed the sign, if it had no space to pass.
                fields.put("WEST", (hasSign || ahead > 0) && text.startsWith("-", at - 1) ? 1L : 0L);
                set(field, number(part, fixedWidth ? 2 : MAX_DIGITS));
            }
            case "AM", "PM" -> {
                set("PM", word(part, Stream.of("AM", "PM")));
                hasHalves = true;
            }
            case "MONTH", "MON" -> set("MM", 1 + word(part, names(Month.values(), field.equals("MON"))));
            case "DAY", "DY" -> {
                if (fields.put("DAY", word(part, names(DayOfWeek.values(), field.equals("DY")))) != null) {
                    throw SqlState.FEATURE_NOT_SUPPORTED.error("reading the day of the week twice is not supported");
                }
            }
            default -> throw new IllegalStateException(field + " is listed as readable, but is not read");
        }
    }

    /** Of the years that end in these digits, one near 2020. */
    private static long withCentury(long year) {
        return year + (year < 70 ? 2000 : year < 100 ? 1900 : year < 520 ? 2000 : 1000);
    }

    private static Stream<String> names(Enum<?>[] constants, boolean shortened) {
        return Stream.of(constants).map(each -> shortened ? each.name().substring(0, 3) : each.name());
    }

    private long word(TimeFormat.Part part, Stream<String> words) {
        List<String> all = words.toList();
        for (String word : all) {
            if (text.regionMatches(true, at, word, 0, word.length())) {
                at += word.length();
                return all.indexOf(word);
            }
        }
        throw invalid(part);
    }

    private long number(TimeFormat.Part part, int width) {
        int start = at;
        while (at < text.length() && at - start < width && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
            at++;
        }
        if (at == start || (width < MAX_DIGITS && at - start < width)) {
            throw invalid(part);
        }
        return Long.parseLong(text, start, at, 10);
    }

    private void skipSpaces() {
        while (at < text.length() && TimeFormat.isSpace(text.charAt(at))) {
            at++;
            ahead++;
        }
    }

    private SqlException invalid(TimeFormat.Part part) {
        return SqlState.INVALID_DATETIME_FORMAT.error(
                "invalid value for \"%s\" in %s", part.written(), TextForm.quote(text));
    }
}
