package io.riffle.app.importer;

import io.riffle.core.plan.Conventions;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.serdes.row.Counts;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Month;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Dates as people write them: {@code 31.01.2024}, {@code 1/31/2024}, {@code 31 Jan 2024}, {@code Jan 31, 2024}. Any time may follow. */
final class DateSpellings {
    private static final String TIME = "(?:(?:,? +|T)(?<time>\\d.*))?";
    private static final Pattern ISO = Pattern.compile("\\d{4}-");
    private static final Pattern YEAR_FIRST =
            Pattern.compile("(?<year>\\d{4})[./](?<month>\\d\\d?)[./](?<day>\\d\\d?)" + TIME);
    private static final Pattern YEAR_LAST =
            Pattern.compile("(?<one>\\d\\d?)([./-]) ?(?<two>\\d\\d?)\\2 ?(?<year>\\d{4})" + TIME);
    private static final Pattern DAY_AND_NAME = Pattern.compile(
            "(?<day>\\d\\d?)(?:st|nd|rd|th|\\.)?[ /-](?<month>[A-Za-z]{3,9})\\.?,?[ /-](?<year>\\d{4})" + TIME);
    private static final Pattern NAME_AND_DAY = Pattern.compile(
            "(?<month>[A-Za-z]{3,9})\\.?[ -](?<day>\\d\\d?)(?:st|nd|rd|th)?,?[ -](?<year>\\d{4})" + TIME);
    private static final Pattern SHORT_YEAR = Pattern.compile("\\d\\d?[./-]\\w{1,9}[./-]\\d\\d" + TIME);
    private static final Pattern BASIC =
            Pattern.compile("(?<year>(?:19|20)\\d\\d)(?<month>0[1-9]|1[0-2])(?<day>[0-3]\\d)" + TIME);
    private static final Pattern COUNT = Pattern.compile("-?\\d{1,19}(?:[.,]\\d{1,20})?");
    private static final long SPREADSHEET_DAYS_TO_1970 = 25_569;

    private DateSpellings() {}

    static Readings of(String text, Dialect.@Nullable TimestampUnit unit) {
        if (ISO.matcher(text).lookingAt()) {
            return Readings.plain(text);
        }
        if (unit != null && COUNT.matcher(text).matches()) {
            return Readings.plain(counted(new BigDecimal(text.replace(',', '.')), unit));
        }
        String date = text.replaceAll("\\h", " ");
        Matcher parts = YEAR_LAST.matcher(date);
        if (parts.matches()) {
            Readings readings = new Readings(
                    iso(parts, parts.group("two"), parts.group("one")),
                    iso(parts, parts.group("one"), parts.group("two")));
            return readings.first() == null && readings.second() == null ? Readings.plain(text) : readings;
        }
        for (Pattern pattern : List.of(YEAR_FIRST, DAY_AND_NAME, NAME_AND_DAY, BASIC)) {
            if (parts.usePattern(pattern).matches()) {
                return Readings.plain(
                        Objects.requireNonNullElse(iso(parts, parts.group("month"), parts.group("day")), text));
            }
        }
        if (COUNT.matcher(text).matches()) {
            throw new Refusal("%s is a number, and not a date; give its unit with --timestamp-unit", text);
        }
        if (SHORT_YEAR.matcher(date).matches()) {
            throw new Refusal("%s does not say its century; write the year with four digits", TextForm.quote(text));
        }
        return Readings.plain(text);
    }

    private static @Nullable String iso(Matcher parts, String monthText, String dayText) {
        int month = month(monthText);
        int day = Integer.parseInt(dayText);
        if (month < 1 || month > 12 || day < 1 || day > 31) {
            return null;
        }
        return parts.group("year")
                + (month < 10 ? "-0" : "-")
                + month
                + (day < 10 ? "-0" : "-")
                + day
                + (parts.group("time") == null ? "" : " " + parts.group("time"));
    }

    private static int month(String text) {
        return Character.isDigit(text.charAt(0))
                ? Integer.parseInt(text)
                : Arrays.stream(Month.values())
                        .filter(month -> month.name().startsWith(text.toUpperCase(Locale.ROOT)))
                        .mapToInt(Month::getValue)
                        .findFirst()
                        .orElse(0);
    }

    /** A spreadsheet's fraction of a day is not exact, and is rounded to the millisecond. */
    private static String counted(BigDecimal count, Dialect.TimestampUnit unit) {
        Object point = unit == Dialect.TimestampUnit.SPREADSHEET
                ? Counts.toValue(
                        count.subtract(BigDecimal.valueOf(SPREADSHEET_DAYS_TO_1970))
                                .multiply(BigDecimal.valueOf(86_400_000))
                                .setScale(0, RoundingMode.HALF_UP),
                        Conventions.Unit.MILLISECONDS,
                        Kind.TIMESTAMP)
                : Counts.toValue(count, Conventions.Unit.valueOf(unit.name()), Kind.TIMESTAMP);
        return TextForm.format(point, Kind.TIMESTAMP);
    }
}
