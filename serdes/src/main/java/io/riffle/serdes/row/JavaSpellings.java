package io.riffle.serdes.row;

import io.riffle.core.type.Kind;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Values that producers in Java, Debezium among them, spell in a way that PostgreSQL does not read. */
final class JavaSpellings {
    /** ISO 8601 has a sign before a year that does not have four digits, and calls 1 BC the year 0. */
    private static final Pattern SIGNED_YEAR = Pattern.compile("([+-]\\d{4,9}|0000)(-\\d\\d-\\d\\d.*)");

    /** The points that stand for the infinities in PostgreSQL's driver, as {@link Counts} has them in numbers. */
    private static final Map<String, String> INFINITIES = Map.of(
            "+5877611-06-21Z", "infinity",
            "-5877611-06-22Z", "-infinity",
            "+292278994-08-16T23:00:00Z", "infinity",
            "-292275055-05-16T23:00:00Z", "-infinity");

    private JavaSpellings() {}

    /** PostgreSQL's text for the same value. Any other text stays as it is. Only from Debezium is the year 0 a date, and not a blank. */
    static String toSql(String text, Kind kind, boolean debezium) {
        if (kind.isNumber()) {
            return text.equals("POSITIVE_INFINITY")
                    ? "Infinity"
                    : text.equals("NEGATIVE_INFINITY") ? "-Infinity" : text;
        }
        if (!(kind == Kind.DATE || kind.isTimestamp()) || text.isEmpty() || text.charAt(0) > (debezium ? '0' : '-')) {
            return text;
        }
        Matcher parts = SIGNED_YEAR.matcher(text);
        if (!parts.matches() || INFINITIES.containsKey(text)) {
            return INFINITIES.getOrDefault(text, text);
        }
        int year = Integer.parseInt(parts.group(1));
        return String.format(
                Locale.ROOT, "%04d%s%s", year > 0 ? year : 1 - year, parts.group(2), year > 0 ? "" : " BC");
    }
}
