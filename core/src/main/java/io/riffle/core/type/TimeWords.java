package io.riffle.core.type;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.Month;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Rewrites in ISO 8601's order the other spellings of a time that PostgreSQL reads, such as {@code Thu, 29 Feb 2024 12:00:00 GMT}. Those
 * that it reads by its setting {@code DateStyle} are refused, since a message does not say which that was.
 */
final class TimeWords {
    private static final int MAX_LENGTH = 200;
    private static final int MONTHS = 12;
    private static final Pattern CLOCK = Pattern.compile(
            "(?i)(?:^|(?<=[ ,])T?|(?<=\\d)T|(?<=\\d{4}):)(\\d\\d?:\\d\\d?(?::\\d\\d?(?:\\.\\d*+)?)?(?: *+[AP]M(?![^ ,+]))?)");
    private static final Pattern COMPACT_CLOCK = Pattern.compile(
            "(?i)(?:^T?|(?<=\\d)T|(?<= )T?(?=\\d{6}))(\\d\\d)(\\d\\d)(\\d\\d(?:\\.\\d*+)?)?(?![\\d./])");
    private static final Pattern OFFSET = Pattern.compile("[+-]\\d[\\d:]*+");
    private static final Pattern ZONE =
            Pattern.compile("[A-Za-z]++(?:/[\\w/+-]++|[+-]?\\d\\d?(?::\\d\\d|[A-Za-z]{3})?)?");
    private static final Pattern DAY_OF_YEAR = Pattern.compile("(\\d{4})[-.](\\d{3})");
    private static final Map<String, Integer> MONTH_NAMES = new HashMap<>(Map.of("sept", 9));
    private static final Set<String> NOISE = new HashSet<>(Set.of("tues", "weds", "thur", "thurs", "at", "on"));

    static {
        for (Month month : Month.values()) {
            spellings(month).forEach(name -> MONTH_NAMES.put(name, month.getValue()));
        }
        Stream.of(DayOfWeek.values()).map(TimeWords::spellings).forEach(NOISE::addAll);
    }

    private final String text;
    private final Kind kind;
    private final List<String> date = new ArrayList<>();
    private String clock = "";
    private String zone = "";
    private String era = "";

    private TimeWords(String text, Kind kind) {
        this.text = text;
        this.kind = kind;
    }

    private static List<String> spellings(Enum<?> constant) {
        String name = constant.name().toLowerCase(Locale.ROOT);
        return List.of(name, name.substring(0, 3));
    }

    /** Throws for a text that is no such spelling. */
    static String toIso(String text, Kind kind) {
        if (text.length() > MAX_LENGTH) {
            throw TextForm.invalid(text, kind);
        }
        return new TimeWords(text, kind).rewritten();
    }

    private String rewritten() {
        for (String word : withoutClock().split("[ ,]++", -1)) {
            String lower = word.toLowerCase(Locale.ROOT);
            if (lower.equals("bc") || lower.equals("ad")) {
                era = once(era, word);
            } else if (!lower.isEmpty() && !NOISE.contains(lower)) {
                boolean isZone = OFFSET.matcher(word).matches()
                        || (ZONE.matcher(word).matches() && !MONTH_NAMES.containsKey(lower.split("[^a-z]", 2)[0]));
                if (isZone) {
                    zone = once(zone, word);
                } else if (kind != Kind.TIME && (text.startsWith(word) || !word.matches(".*[-/.].*"))) {
                    date.add(lower);
                } else {
                    throw TextForm.invalid(text, kind);
                }
            }
        }
        return Stream.of(date.isEmpty() ? "" : isoDate(), clock, zone, era)
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining(" "));
    }

    private String withoutClock() {
        Matcher found = CLOCK.matcher(text);
        if (found.find()) {
            clock = found.group(1);
            return found.replaceFirst(" ");
        }
        found = COMPACT_CLOCK.matcher(text);
        if (!found.find(kind == Kind.TIME || text.isEmpty() ? 0 : 1)) {
            return text;
        }
        clock = found.group(1) + ":" + found.group(2) + (found.group(3) == null ? "" : ":" + found.group(3));
        return text.substring(0, found.start()) + " " + text.substring(found.end());
    }

    /** Takes a word that may come only once, and not before the date. */
    private String once(String before, String word) {
        if (!before.isEmpty() || (date.isEmpty() && kind != Kind.TIME)) {
            throw TextForm.invalid(text, kind);
        }
        return word;
    }

    private String isoDate() {
        String all = String.join(" ", date);
        Matcher ordinal = DAY_OF_YEAR.matcher(all);
        if (ordinal.matches()) {
            int day = Integer.parseInt(ordinal.group(2));
            if (day < 1 || day > 366) {
                throw TextForm.invalid(text, kind);
            }
            return LocalDate.of(Integer.parseInt(ordinal.group(1)), 1, 1)
                    .plusDays(day - 1L)
                    .toString();
        }
        List<String> parts = new ArrayList<>(List.of(all.replaceFirst("^(\\d{4})(\\d\\d)(\\d\\d)$", "$1-$2-$3")
                .split("[ ./-]|(?<=\\d)(?=[a-z])|(?<=[a-z])(?=\\d)", -1)));
        Optional<String> month = parts.stream().filter(MONTH_NAMES::containsKey).findFirst();
        month.ifPresent(parts::remove);
        if (parts.size() != (month.isPresent() ? 2 : 3) || !parts.stream().allMatch(part -> part.matches("\\d{1,7}"))) {
            throw TextForm.invalid(text, kind);
        }
        boolean yearFirst = parts.get(0).length() > 2;
        String year = parts.remove(yearFirst ? 0 : parts.size() - 1);
        if (year.length() <= 2) {
            throw ambiguous("its year does not have four digits");
        }
        if (month.isPresent()) {
            return year + "-" + MONTH_NAMES.get(month.get()) + "-" + parts.get(0);
        }
        int first = Integer.parseInt(parts.get(0));
        int second = Integer.parseInt(parts.get(1));
        if (!yearFirst && first != second && Math.max(first, second) <= MONTHS && Math.min(first, second) > 0) {
            throw ambiguous("either its day or its month may come first");
        }
        return year + "-" + parts.get(0) + "-" + parts.get(1);
    }

    private SqlException ambiguous(String why) {
        return SqlState.INVALID_DATETIME_FORMAT.error(
                "the date %s is ambiguous: %s; take it as text, and give its format to to_date or to_timestamp",
                TextForm.quote(text), why);
    }
}
