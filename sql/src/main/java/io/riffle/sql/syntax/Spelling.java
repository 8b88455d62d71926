package io.riffle.sql.syntax;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Finds the name that a mistyped one was meant to be. */
public final class Spelling {
    /** One slip is allowed for so many letters. */
    private static final int LETTERS_PER_SLIP = 3;

    private Spelling() {}

    /** The end of a message about a name that does not exist. It is empty if no other is near. */
    public static String hint(String written, Collection<String> known) {
        return nearest(written, known).stream()
                .findFirst()
                .map(name -> "; did you mean \"" + name + "\"?")
                .orElse("");
    }

    /** Those that a few slips would make of a name, the nearest first, and of those the ones that start alike. Case counts for nothing. */
    public static List<String> nearest(String written, Collection<String> known) {
        String wanted = written.toLowerCase(Locale.ROOT);
        int most = wanted.length() / LETTERS_PER_SLIP + (wanted.length() == 2 ? 1 : 0);
        Function<String, Integer> slips = name -> distance(wanted, name.toLowerCase(Locale.ROOT));
        return known.stream()
                .filter(name -> !name.equals(written)
                        && Math.abs(name.length() - wanted.length()) <= most
                        && slips.apply(name) <= most)
                .sorted(Comparator.comparing(slips)
                        .thenComparing(name -> !name.regionMatches(true, 0, wanted, 0, 1))
                        .thenComparing(Comparator.naturalOrder()))
                .toList();
    }

    /** How many letters must be added, left out, replaced, or swapped with their neighbour. */
    private static int distance(String one, String other) {
        int[][] slips = new int[one.length() + 1][other.length() + 1];
        for (int i = 0; i <= one.length(); i++) {
            for (int j = 0; j <= other.length(); j++) {
                slips[i][j] = i == 0 || j == 0
                        ? i + j
                        : Math.min(
                                Math.min(slips[i - 1][j], slips[i][j - 1]) + 1,
                                slips[i - 1][j - 1] + (one.charAt(i - 1) == other.charAt(j - 1) ? 0 : 1));
                if (i > 1
                        && j > 1
                        && one.charAt(i - 1) == other.charAt(j - 2)
                        && one.charAt(i - 2) == other.charAt(j - 1)) {
                    slips[i][j] = Math.min(slips[i][j], slips[i - 2][j - 2] + 1);
                }
            }
        }
        return slips[one.length()][other.length()];
    }
}
