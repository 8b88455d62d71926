package io.riffle.core.type;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Intervals as text: read in PostgreSQL's style, the SQL standard's or ISO 8601's, and written in PostgreSQL's. */
final class IntervalText {
    private enum Unit {
        MICROSECOND,
        MILLISECOND,
        SECOND,
        MINUTE,
        HOUR,
        DAY,
        WEEK,
        MONTH,
        YEAR,
        DECADE,
        CENTURY,
        MILLENNIUM
    }

    /** A term ends at a space or a comma. Only the shortest units may run into the next number, as in 1h30m. */
    private static final Pattern TERM = Pattern.compile("[\\s,]*+(?:"
            + "(?<sign>[+-]?)(?<hours>\\d{1,20}):(?<minutes>[0-5]?\\d)(?::(?<seconds>[0-5]?\\d)(?<fraction>\\.\\d{0,30})?)?"
            + "|(?<years>[+-]?\\d{1,10})-(?<months>0?\\d|1[01])"
            + "|(?<amount>[+-]?\\d{1,20}(?:\\.\\d{1,30}|\\.(?![a-z]))?|\\.\\d{1,30})(?:\\s*+(?<unit>[a-z]++))?"
            + ")(?:(?![^\\s,])|(?<=[^a-z](?:[ydhms]|mon))(?=\\d))");

    private static final Pattern ISO_TERM =
            Pattern.compile("(?<amount>-?(?:\\d{1,15}(?:\\.\\d{0,30})?|\\.\\d{1,30}))(?<unit>[YMWDHS])|T");
    private static final int DAYS_PER_MONTH = 30;

    private final String text;
    private final Set<Unit> given = EnumSet.noneOf(Unit.class);
    private long months;
    private long days;
    private long micros;

    private IntervalText(String text) {
        this.text = text;
    }

    static Interval parse(String text) {
        IntervalText reader = new IntervalText(text);
        try {
            return text.startsWith("P") ? reader.readIso() : reader.readTerms();
        } catch (ArithmeticException e) {
            throw Interval.outOfRange();
        }
    }

    private Interval readTerms() {
        String lower = text.toLowerCase(Locale.ROOT);
        boolean ago = lower.endsWith(" ago");
        String terms = lower.substring(lower.startsWith("@") ? 1 : 0, lower.length() - (ago ? 4 : 0))
                .strip();
        Matcher term = TERM.matcher(terms);
        boolean afterClock = false;
        int at = 0;
        do {
            at = expect(term, at, terms);
            if (term.group("hours") != null) {
                addClock(term);
                afterClock = true;
            } else if (term.group("years") != null) {
                claim(Unit.MONTH, Unit.MONTH);
                long years = Long.parseLong(term.group("years"));
                months += 12 * years
                        + (term.group("years").startsWith("-") ? -1 : 1) * Long.parseLong(term.group("months"));
            } else {
                Unit unit =
                        term.group("unit") == null ? impliedUnit(terms.substring(at), ago) : unit(term.group("unit"));
                BigDecimal amount = new BigDecimal(term.group("amount"));
                claim(unit == Unit.SECOND && fractionOf(amount) != 0 ? Unit.MICROSECOND : unit, unit);
                long before = micros;
                add(amount, unit);
                if (afterClock && micros != before) {
                    // PostgreSQL loses such a fraction.
                    throw SqlState.FEATURE_NOT_SUPPORTED.error(
                            "a fraction of a day after the clock of an interval is not supported: %s",
                            TextForm.quote(text));
                }
            }
        } while (at < terms.length());
        Interval interval = Interval.of(months, days, micros);
        return ago ? interval.negate() : interval;
    }

    /** A number without a unit is seconds at the very end, and days right before a clock or hours. */
    private Unit impliedUnit(String rest, boolean ago) {
        if (rest.isEmpty() && !ago) {
            return Unit.SECOND;
        }
        Matcher next = TERM.matcher(rest);
        expect(next, 0, rest);
        if (next.group("hours") != null || (next.group("unit") != null && unit(next.group("unit")) == Unit.HOUR)) {
            return Unit.DAY;
        }
        throw invalid();
    }

    private void addClock(Matcher term) {
        claim(Unit.MICROSECOND, Unit.HOUR);
        long rest = Long.parseLong(term.group("minutes")) * Times.MICROS_PER_MINUTE
                + Long.parseLong(Objects.requireNonNullElse(term.group("seconds"), "0")) * Times.MICROS_PER_SECOND
                + (long) Math.rint(
                        Double.parseDouble("0" + Objects.requireNonNullElse(term.group("fraction"), "")) * 1e6);
        long sign = term.group("sign").equals("-") ? -1 : 1;
        long hours = new BigDecimal(term.group("hours")).longValueExact();
        micros = plus(plus(micros, rest, sign), hours, sign * Times.MICROS_PER_HOUR);
    }

    /** No unit may be given twice. A clock gives all up to hours, and a fraction of a second all up to seconds. */
    private void claim(Unit least, Unit greatest) {
        for (Unit unit : EnumSet.range(least, greatest)) {
            if (!given.add(unit)) {
                throw invalid();
            }
        }
    }

    /** Here a unit may come twice. Those of the clock come after a T, and the others before it. */
    private Interval readIso() {
        Matcher term = ISO_TERM.matcher(text);
        boolean inClock = false;
        int at = 1;
        do {
            at = expect(term, at, text);
            String letter = term.group("unit");
            if (letter == null) {
                inClock = true;
            } else if ((inClock ? "HMS" : "YMWD").contains(letter)) {
                Unit unit = letter.equals("M") && !inClock ? Unit.MONTH : unit(letter.toLowerCase(Locale.ROOT));
                // PostgreSQL reads these numbers as floats, which decides how half a microsecond is rounded.
                add(new BigDecimal(Double.parseDouble(term.group("amount"))), unit);
            } else {
                throw invalid();
            }
        } while (at < text.length());
        return Interval.of(months, days, micros);
    }

    private int expect(Matcher term, int at, String terms) {
        if (!term.region(at, terms.length()).lookingAt()) {
            throw invalid();
        }
        return term.end();
    }

    private Unit unit(String word) {
        return switch (word) {
            case "microsecond", "microseconds", "usec", "usecs", "us" -> Unit.MICROSECOND;
            case "millisecond", "milliseconds", "msec", "msecs", "ms" -> Unit.MILLISECOND;
            case "second", "seconds", "sec", "secs", "s" -> Unit.SECOND;
            case "minute", "minutes", "min", "mins", "m" -> Unit.MINUTE;
            case "hour", "hours", "hr", "hrs", "h" -> Unit.HOUR;
            case "day", "days", "d" -> Unit.DAY;
            case "week", "weeks", "w" -> Unit.WEEK;
            case "month", "months", "mon", "mons" -> Unit.MONTH;
            case "year", "years", "yr", "yrs", "y" -> Unit.YEAR;
            case "decade", "decades" -> Unit.DECADE;
            case "century", "centuries" -> Unit.CENTURY;
            case "millennium", "millennia" -> Unit.MILLENNIUM;
            default -> throw invalid();
        };
    }

    private void add(BigDecimal amount, Unit unit) {
        long whole = amount.setScale(0, RoundingMode.DOWN).longValueExact();
        double fraction = fractionOf(amount);
        switch (unit) {
            case MICROSECOND -> addMicros(whole, fraction, 1);
            case MILLISECOND -> addMicros(whole, fraction, 1000);
            case SECOND -> addMicros(whole, fraction, Times.MICROS_PER_SECOND);
            case MINUTE -> addMicros(whole, fraction, Times.MICROS_PER_MINUTE);
            case HOUR -> addMicros(whole, fraction, Times.MICROS_PER_HOUR);
            case DAY -> addDays(whole, fraction, 1);
            case WEEK -> addDays(whole, fraction, 7);
            case MONTH -> {
                months = plus(months, whole, 1);
                addDays(0, fraction, DAYS_PER_MONTH);
            }
            case YEAR -> addYears(whole, fraction, 1);
            case DECADE -> addYears(whole, fraction, 10);
            case CENTURY -> addYears(whole, fraction, 100);
            case MILLENNIUM -> addYears(whole, fraction, 1000);
        }
    }

    private void addYears(long whole, double fraction, long yearsPerUnit) {
        months = plus(months, whole, 12 * yearsPerUnit) + (long) Math.rint(fraction * yearsPerUnit * 12);
    }

    private void addDays(long whole, double fraction, long daysPerUnit) {
        double spilt = fraction * daysPerUnit;
        days = plus(days, whole, daysPerUnit) + (long) spilt;
        addMicros(0, spilt % 1, Times.MICROS_PER_DAY);
    }

    /** Half a microsecond is rounded towards zero. */
    private void addMicros(long whole, double fraction, long microsPerUnit) {
        double spilt = fraction * microsPerUnit;
        micros = Math.addExact(plus(micros, whole, microsPerUnit), (long) spilt + (long) Math.rint(spilt % 1));
    }

    private static double fractionOf(BigDecimal amount) {
        return amount.remainder(BigDecimal.ONE).doubleValue();
    }

    private static long plus(long sum, long amount, long factor) {
        return Math.addExact(sum, Math.multiplyExact(amount, factor));
    }

    private SqlException invalid() {
        return TextForm.invalid(text, Kind.INTERVAL);
    }

    static String format(Interval interval) {
        StringJoiner text = new StringJoiner(" ");
        int[] amounts = {interval.months() / 12, interval.months() % 12, interval.days()};
        String[] units = {" year", " mon", " day"};
        boolean afterNegative = false;
        for (int i = 0; i < amounts.length; i++) {
            if (amounts[i] != 0) {
                text.add((afterNegative && amounts[i] > 0 ? "+" : "")
                        + amounts[i]
                        + units[i]
                        + (amounts[i] == 1 ? "" : "s"));
                afterNegative = amounts[i] < 0;
            }
        }
        if (interval.micros() != 0 || text.length() == 0) {
            String sign = interval.micros() < 0 ? "-" : afterNegative ? "+" : "";
            text.add(TimeText.appendClock(new StringBuilder(sign), interval.micros()));
        }
        return text.toString();
    }
}
