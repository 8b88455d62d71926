package io.riffle.core.type;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Intervals as text: read in PostgreSQL's style, the SQL standard's or ISO 8601's, and written in PostgreSQL's. */
final class IntervalText {
    private static final String NUMBER = "[+-]?(?:\\d{1,20}(?:\\.\\d{0,30})?|\\.\\d{1,30})";
    private static final Pattern TERM = Pattern.compile("[\\s,]*+(?:"
            + "(?<sign>[+-]?)(?<hours>\\d{1,20}):(?<minutes>[0-5]?\\d)(?::(?<seconds>[0-5]?\\d(?:\\.\\d{0,30})?))?"
            + "|(?<years>[+-]?\\d{1,10})-(?<months>\\d\\d?)(?![\\d:])"
            + "|(?<amount>" + NUMBER + ")\\s*+(?<unit>[a-z]*+))");
    private static final Pattern ISO_TERM = Pattern.compile("(?<time>t)?(?<amount>" + NUMBER + ")(?<unit>[ymwdhs])");
    private static final BigDecimal DAYS_PER_MONTH = BigDecimal.valueOf(30);

    private final String text;
    private BigDecimal months = BigDecimal.ZERO;
    private BigDecimal days = BigDecimal.ZERO;
    private BigDecimal micros = BigDecimal.ZERO;

    private IntervalText(String text) {
        this.text = text;
    }

    static Interval parse(String text) {
        IntervalText reader = new IntervalText(text);
        String rest = text.toLowerCase(Locale.ROOT);
        boolean ago = rest.endsWith(" ago");
        if (rest.startsWith("p")) {
            reader.readIso(rest.substring(1));
        } else {
            reader.readTerms(rest.substring(rest.startsWith("@") ? 1 : 0, rest.length() - (ago ? 4 : 0))
                    .strip());
        }
        try {
            long time = reader.micros.setScale(0, RoundingMode.HALF_EVEN).longValueExact();
            Interval interval = new Interval(reader.months.intValueExact(), reader.days.intValueExact(), time);
            return ago ? interval.negate() : interval;
        } catch (ArithmeticException e) {
            throw Interval.outOfRange();
        }
    }

    private void readTerms(String terms) {
        Matcher term = TERM.matcher(terms);
        int at = 0;
        do {
            at = expect(term, at, terms);
            if (term.group("hours") != null) {
                add(term.group("sign") + term.group("hours"), "h");
                add(term.group("sign") + term.group("minutes"), "m");
                add(term.group("sign") + Objects.requireNonNullElse(term.group("seconds"), "0"), "s");
            } else if (term.group("years") != null) {
                add(term.group("years"), "y");
                add((term.group("years").startsWith("-") ? "-" : "") + term.group("months"), "mon");
            } else if (term.group("unit").isEmpty()) {
                add(term.group("amount"), at == terms.length() ? "s" : terms.indexOf(':', at) > 0 ? "d" : "");
            } else {
                add(term.group("amount"), term.group("unit"));
            }
        } while (at < terms.length());
    }

    private void readIso(String terms) {
        Matcher term = ISO_TERM.matcher(terms);
        boolean inTime = false;
        int at = 0;
        do {
            at = expect(term, at, terms);
            inTime |= term.group("time") != null;
            add(term.group("amount"), term.group("unit").equals("m") && !inTime ? "mon" : term.group("unit"));
        } while (at < terms.length());
    }

    private int expect(Matcher term, int at, String terms) {
        if (!term.region(at, terms.length()).lookingAt()) {
            throw TextForm.invalid(text, Kind.INTERVAL);
        }
        return term.end();
    }

    private void add(String number, String unit) {
        BigDecimal amount = new BigDecimal(number);
        switch (unit) {
            case "microsecond", "microseconds", "usec", "usecs", "us" -> addMicros(amount, 1);
            case "millisecond", "milliseconds", "msec", "msecs", "ms" -> addMicros(amount, 1000);
            case "second", "seconds", "sec", "secs", "s" -> addMicros(amount, Times.MICROS_PER_SECOND);
            case "minute", "minutes", "min", "mins", "m" -> addMicros(amount, Times.MICROS_PER_MINUTE);
            case "hour", "hours", "hr", "hrs", "h" -> addMicros(amount, Times.MICROS_PER_HOUR);
            case "day", "days", "d" -> addDays(amount);
            case "week", "weeks", "w" -> addDays(amount.multiply(BigDecimal.valueOf(7)));
            case "month", "months", "mon", "mons" -> {
                months = months.add(amount.setScale(0, RoundingMode.DOWN));
                addDays(amount.remainder(BigDecimal.ONE).multiply(DAYS_PER_MONTH));
            }
            case "year", "years", "yr", "yrs", "y" -> addYears(amount, 1);
            case "decade", "decades" -> addYears(amount, 10);
            case "century", "centuries" -> addYears(amount, 100);
            case "millennium", "millennia" -> addYears(amount, 1000);
            default -> throw TextForm.invalid(text, Kind.INTERVAL);
        }
    }

    private void addYears(BigDecimal amount, long yearsPerUnit) {
        months = months.add(
                amount.multiply(BigDecimal.valueOf(12 * yearsPerUnit)).setScale(0, RoundingMode.HALF_EVEN));
    }

    private void addDays(BigDecimal amount) {
        days = days.add(amount.setScale(0, RoundingMode.DOWN));
        addMicros(amount.remainder(BigDecimal.ONE), Times.MICROS_PER_DAY);
    }

    private void addMicros(BigDecimal amount, long microsPerUnit) {
        micros = micros.add(amount.multiply(BigDecimal.valueOf(microsPerUnit)));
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
