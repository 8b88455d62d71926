package io.riffle.core.expr;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** The code points that one atom of a regular expression matches. Classes and cases are those of the "C" collation. */
final class CharacterSet {
    private static final int ASCII = 128;
    /** Each class as the first and last characters of its ranges. */
    private static final Map<String, String> CLASSES = Map.ofEntries(
            Map.entry("alnum", "09AZaz"),
            Map.entry("alpha", "AZaz"),
            Map.entry("ascii", "\0\177"),
            Map.entry("blank", "\t\t  "),
            Map.entry("cntrl", "\0\37\177\237"),
            Map.entry("digit", "09"),
            Map.entry("graph", "!~"),
            Map.entry("lower", "az"),
            Map.entry("print", " ~"),
            Map.entry("punct", "!/:@[`{~"),
            Map.entry("space", "\t\r  "),
            Map.entry("upper", "AZ"),
            Map.entry("word", "09AZ__az"),
            Map.entry("xdigit", "09AFaf"));

    static final CharacterSet NONE = new CharacterSet(List.of());
    static final CharacterSet WORD = named("word").orElseThrow();

    /** The code points from the start up to, but without, the end. */
    private record Range(int start, int end) {}

    /** The start and the end of each range, strictly ascending. */
    private final int[] bounds;

    private final long[] ascii = new long[ASCII / Long.SIZE];

    private CharacterSet(List<Range> ranges) {
        int[] merged = new int[2 * ranges.size()];
        int count = 0;
        for (Range range : ranges.stream()
                .filter(each -> each.start() < each.end())
                .sorted(Comparator.comparingInt(Range::start))
                .toList()) {
            if (count == 0 || range.start() > merged[count - 1]) {
                merged[count] = range.start();
                count += 2;
            }
            merged[count - 1] = Math.max(merged[count - 1], range.end());
            for (int member = range.start(); member < Math.min(ASCII, range.end()); member++) {
                ascii[member / Long.SIZE] |= 1L << member;
            }
        }
        bounds = Arrays.copyOf(merged, count);
    }

    static CharacterSet between(int first, int last) {
        return new CharacterSet(List.of(new Range(first, last + 1)));
    }

    /** A class such as {@code alpha}. */
    static Optional<CharacterSet> named(String name) {
        return Optional.ofNullable(CLASSES.get(name))
                .map(ends -> new CharacterSet(IntStream.range(0, ends.length() / 2)
                        .mapToObj(at -> new Range(ends.charAt(2 * at), ends.charAt(2 * at + 1) + 1))
                        .toList()));
    }

    static CharacterSet union(List<CharacterSet> sets) {
        return new CharacterSet(
                sets.stream().flatMap(set -> set.ranges().stream()).toList());
    }

    CharacterSet complement() {
        List<Range> gaps = new ArrayList<>();
        int start = 0;
        for (Range range : ranges()) {
            gaps.add(new Range(start, range.start()));
            start = range.end();
        }
        gaps.add(new Range(start, Integer.MAX_VALUE));
        return new CharacterSet(gaps);
    }

    CharacterSet inBothCases() {
        List<Range> both = new ArrayList<>(ranges());
        for (int upper = 'A', lower = 'a'; upper <= 'Z'; upper++, lower++) {
            if (contains(upper) || contains(lower)) {
                both.add(new Range(upper, upper + 1));
                both.add(new Range(lower, lower + 1));
            }
        }
        return new CharacterSet(both);
    }

    boolean contains(int codePoint) {
        if (codePoint < ASCII) {
            return (ascii[codePoint / Long.SIZE] & (1L << codePoint)) != 0;
        }
        int found = Arrays.binarySearch(bounds, codePoint);
        int boundsUpToIt = found >= 0 ? found + 1 : -found - 1;
        return boundsUpToIt % 2 == 1;
    }

    boolean isEmpty() {
        return bounds.length == 0;
    }

    private List<Range> ranges() {
        return IntStream.range(0, bounds.length / 2)
                .mapToObj(at -> new Range(bounds[2 * at], bounds[2 * at + 1]))
                .toList();
    }
}
