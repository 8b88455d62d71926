package io.riffle.core.expr;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The code points that one atom of a regular expression matches. */
final class CharacterSet {
    private static final int ASCII = 128;

    static final CharacterSet NONE = new CharacterSet(List.of());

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

    /** Those up to a last one that pass a test. */
    static CharacterSet of(IntPredicate test, int last) {
        List<Range> ranges = new ArrayList<>();
        for (int next = 0; next <= last; next++) {
            int start = next;
            while (next <= last && test.test(next)) {
                next++;
            }
            if (next > start) {
                ranges.add(new Range(start, next));
            }
        }
        return new CharacterSet(ranges);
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

    /** With what two mappings make of its members up to a last one. */
    CharacterSet withImages(IntUnaryOperator one, IntUnaryOperator other, int last) {
        List<Range> all = new ArrayList<>(ranges());
        ranges().stream()
                .flatMapToInt(range -> IntStream.range(range.start(), Math.min(range.end(), last + 1)))
                .flatMap(member -> IntStream.of(one.applyAsInt(member), other.applyAsInt(member)))
                .filter(image -> !contains(image))
                .forEach(image -> all.add(new Range(image, image + 1)));
        return new CharacterSet(all);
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
