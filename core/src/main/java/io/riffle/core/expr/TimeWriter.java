package io.riffle.core.expr;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.Times;
import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.time.temporal.JulianFields;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** {@code to_char} for timestamps and intervals. */
final class TimeWriter {
    private static final List<String> ROMAN =
            List.of("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII");
    private static final int LONGEST_NAME = 9;

    private TimeWriter() {}

    static @Nullable String write(TimeFormat format, Object given, Kind kind) {
        if (format.parts().isEmpty() || (given instanceof Long point && Times.isInfinite(point))) {
            return null;
        }
        Object value = given instanceof Long point ? SessionZone.toLocal(point, kind) : given;
        long micros = value instanceof Interval span ? span.micros() : Times.timeOfDay((Long) value);
        StringBuilder text = new StringBuilder();
        for (TimeFormat.Part part : format.parts()) {
            if (kind == Kind.TIMESTAMPTZ && !SessionZone.isUtc() && part.field().matches("TZ.?|OF")) {
                throw SqlState.FEATURE_NOT_SUPPORTED.error("to_char writes %s only in the time zone UTC", part.field());
            }
            String written = ofClock(part, micros);
            if (written == null) {
                written = value instanceof Interval span
                        ? ofSpan(part, span)
                        : ofDate(part, LocalDate.ofEpochDay(Times.dayOf((Long) value)), kind);
            }
            text.append(written);
        }
        return text.toString();
    }

    private static @Nullable String ofClock(TimeFormat.Part part, long micros) {
        long hour = micros / Times.MICROS_PER_HOUR;
        long fraction = micros % Times.MICROS_PER_SECOND;
        return switch (part.field()) {
            case "" -> part.written();
            case "FX" -> "";
            case "HH24" -> number(part, hour, 2);
            case "HH12", "HH" -> number(part, hour % 12 == 0 ? 12 : hour % 12, 2);
            case "MI" -> number(part, micros / Times.MICROS_PER_MINUTE % 60, 2);
            case "SS" -> number(part, micros / Times.MICROS_PER_SECOND % 60, 2);
            case "SSSS", "SSSSS" -> number(part, micros / Times.MICROS_PER_SECOND, 0);
            case "MS" -> fraction(part, fraction, 3);
            case "US" -> fraction(part, fraction, 6);
            case "FF1", "FF2", "FF3", "FF4", "FF5", "FF6" ->
                fraction(part, fraction, part.field().charAt(2) - '0');
            case "AM", "PM" -> word(part, hour % 24 >= 12 ? "PM" : "AM", 0);
            case "A.M.", "P.M." -> word(part, hour % 24 >= 12 ? "P.M." : "A.M.", 0);
            default -> null;
        };
    }

    private static String ofSpan(TimeFormat.Part part, Interval span) {
        return switch (part.field()) {
            case "YYYY" -> number(part, span.months() / 12, 4);
            case "MM" -> number(part, span.months() % 12, 2);
            case "DD" -> ordinal(part, String.format(Locale.ROOT, part.padded() ? "%02d" : "%d", span.days()));
            default ->
                throw SqlState.FEATURE_NOT_SUPPORTED.error(
                        "%s is not supported in the format of an interval", part.written());
        };
    }

    private static String ofDate(TimeFormat.Part part, LocalDate date, Kind kind) {
        String field = part.field();

        int isoDay = date.getDayOfWeek().getValue();
        return switch (field) {
            case "YYYY", "YYY", "YY", "Y" -> year(part, date.getYear());
            case "IYYY", "IYY", "IY", "I" -> year(part, date.get(IsoFields.WEEK_BASED_YEAR));
            case "Y,YYY" ->
                ordinal(
                        part,
                        String.format(
                                Locale.ROOT, "%d,%03d", ofEra(date.getYear()) / 1000, ofEra(date.getYear()) % 1000));
            case "CC" -> number(part, date.getYear() > 0 ? (date.getYear() + 99) / 100 : date.getYear() / 100 - 1, 2);
            case "AD", "BC" -> word(part, date.getYear() > 0 ? "AD" : "BC", 0);
            case "A.D.", "B.C." -> word(part, date.getYear() > 0 ? "A.D." : "B.C.", 0);
            case "Q" -> number(part, date.get(IsoFields.QUARTER_OF_YEAR), 0);
            case "MONTH" -> word(part, date.getMonth().name(), LONGEST_NAME);
            case "MON" -> word(part, date.getMonth().name().substring(0, 3), 0);
            case "MM" -> number(part, date.getMonthValue(), 2);
            case "RM" -> word(part, ROMAN.get(date.getMonthValue() - 1), 4);
            case "WW" -> number(part, (date.getDayOfYear() + 6) / 7, 2);
            case "W" -> number(part, (date.getDayOfMonth() + 6) / 7, 0);
            case "IW" -> number(part, date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR), 2);
            case "DAY" -> word(part, date.getDayOfWeek().name(), LONGEST_NAME);
            case "DY" -> word(part, date.getDayOfWeek().name().substring(0, 3), 0);
            case "DDD" -> number(part, date.getDayOfYear(), 3);
            case "IDDD" -> number(part, 7L * (date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR) - 1) + isoDay, 3);
            case "DD" -> number(part, date.getDayOfMonth(), 2);
            case "D" -> number(part, isoDay % 7 + 1, 0);
            case "ID" -> number(part, isoDay, 0);
            case "J" -> number(part, date.getLong(JulianFields.JULIAN_DAY), 0);
            case "TZ" -> kind == Kind.TIMESTAMPTZ ? word(part, "UTC", 0) : "";
            case "TZH" -> "+00";
            case "TZM" -> "00";
            case "OF" -> part.padded() ? "+00" : "+0";
            default -> throw new IllegalArgumentException(field);
        };
    }

    private static String year(TimeFormat.Part part, int year) {
        int digits = part.field().length();
        return number(part, digits == 4 ? ofEra(year) : ofEra(year) % (int) Math.pow(10, digits), digits);
    }

    private static int ofEra(int year) {
        return year > 0 ? year : 1 - year;
    }

    private static String fraction(TimeFormat.Part part, long micros, int digits) {
        return ordinal(part, String.format(Locale.ROOT, "%0" + digits + "d", micros / (int) Math.pow(10, 6 - digits)));
    }

    private static String number(TimeFormat.Part part, long value, int width) {
        String digits = Long.toString(Math.abs(value));
        return ordinal(
                part,
                (value < 0 ? "-" : "") + "0".repeat(part.padded() ? Math.max(0, width - digits.length()) : 0) + digits);
    }

    private static String ordinal(TimeFormat.Part part, String number) {
        if (part.ordinal().isEmpty()) {
            return number;
        }
        int last = number.matches(".*1.") ? 0 : number.charAt(number.length() - 1) - '0';
        String suffix = List.of("TH", "ST", "ND", "RD").get(last > 3 ? 0 : last);
        return number + (part.ordinal().equals("TH") ? suffix : suffix.toLowerCase(Locale.ROOT));
    }

    /** A word takes the case in which its field is written. */
    private static String word(TimeFormat.Part part, String capitals, int width) {
        int kept = part.written().equals(part.field())
                ? capitals.length()
                : Character.isUpperCase(part.written().charAt(0)) ? 1 : 0;
        return capitals.substring(0, kept)
                + capitals.substring(kept).toLowerCase(Locale.ROOT)
                + " ".repeat(part.padded() ? Math.max(0, width - capitals.length()) : 0);
    }
}
