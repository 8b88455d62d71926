package io.riffle.core.expr;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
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
    private static final int MAX_DIGITS = 9;

    private final String text;
    private final Map<String, Long> fields = new HashMap<>();
    private int at;

    TimeReader(TimeFormat format, String text) {
        this.text = text;
        List<TimeFormat.Part> parts = format.parts();
        for (int index = 0; index < parts.size() && at < text.length(); index++) {
            TimeFormat.Part part = parts.get(index);
            if (part.field().isEmpty()) {
                boolean isSeparator = !Character.isLetterOrDigit(part.written().codePointAt(0));
                boolean found = !isSeparator || !Character.isLetterOrDigit(text.charAt(at));
                at = found ? text.offsetByCodePoints(at, 1) : at;
            } else {
                skipSpaces();
                boolean digitsFollow = index + 1 < parts.size()
                        && NUMBERS.contains(parts.get(index + 1).field());
                read(part, digitsFollow && part.padded() && part.ordinal().isEmpty());
                at += part.ordinal().length();
            }
        }
    }

    long date() {
        clock();
        long year = field("YYYY");
        return CalendarFunctions.date(
                year == 0 ? -1 : year, field("MM") == 0 ? 1 : field("MM"), field("DD") == 0 ? 1 : field("DD"));
    }

    long timestamp() {
        long zone = field("TZH") * Times.MICROS_PER_HOUR + field("TZM") * Times.MICROS_PER_MINUTE;
        return Times.timestamp(date(), clock() - (field("WEST") == 1 ? -zone : zone));
    }

    private long clock() {
        long hour = field("HH24") + field("HH12");
        if (fields.containsKey("HH12") || fields.containsKey("PM")) {
            if (hour < 1 || hour > 12) {
                throw SqlState.INVALID_DATETIME_FORMAT.error("hour \"%s\" is invalid for the 12-hour clock", hour);
            }
            hour = hour % 12 + 12 * field("PM");
        }
        if (hour > 23
                || field("MI") > 59
                || field("SS") > 59
                || field("US") >= Times.MICROS_PER_SECOND
                || field("TZH") > 15
                || field("TZM") > 59) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error(
                    "date/time field value out of range: %s", TextForm.quote(text));
        }
        return ((hour * 60 + field("MI")) * 60 + field("SS")) * Times.MICROS_PER_SECOND + field("US");
    }

    private long field(String name) {
        return fields.getOrDefault(name, 0L);
    }

    private void read(TimeFormat.Part part, boolean fixedWidth) {
        String field = part.field();
        int start = at;
        switch (field) {
            case "YYYY" -> fields.put(field, number(part, fixedWidth ? 4 : MAX_DIGITS));
            case "YY" -> {
                long year = number(part, fixedWidth ? 2 : MAX_DIGITS);
                fields.put(
                        "YYYY",
                        at - start >= 4 || year >= 1000
                                ? year
                                : year + (year < 70 ? 2000 : year < 100 ? 1900 : year < 520 ? 2000 : 1000));
            }
            case "MM", "DD", "HH24", "MI", "SS", "TZM" -> fields.put(field, number(part, fixedWidth ? 2 : MAX_DIGITS));
            case "HH12", "HH" -> fields.put("HH12", number(part, fixedWidth ? 2 : MAX_DIGITS));
            case "MS", "US" -> {
                int width = field.equals("MS") ? 3 : 6;
                long digits = number(part, fixedWidth ? width : MAX_DIGITS);
                fields.merge("US", digits * (long) Math.pow(10, 6 - Math.min(width, at - start)), Long::sum);
            }
            case "TZH" -> {
                at += text.startsWith("+", at) || text.startsWith("-", at) ? 1 : 0;
                fields.put("WEST", text.startsWith("-", at - 1) ? 1L : 0L);
                fields.put(field, number(part, fixedWidth ? 2 : MAX_DIGITS));
            }
            case "AM", "PM" -> fields.put("PM", word(part, Stream.of("AM", "PM")));
            case "MONTH", "MON" -> fields.put("MM", 1 + word(part, names(Month.values(), field.equals("MON"))));
            case "DAY", "DY" -> word(part, names(DayOfWeek.values(), field.equals("DY")));
            default ->
                throw SqlState.FEATURE_NOT_SUPPORTED.error("reading the field %s is not supported", part.written());
        }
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
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
    }

    private SqlException invalid(TimeFormat.Part part) {
        return SqlState.INVALID_DATETIME_FORMAT.error(
                "invalid value for \"%s\" in %s", part.written(), TextForm.quote(text));
    }
}
