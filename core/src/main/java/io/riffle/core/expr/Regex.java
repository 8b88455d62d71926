package io.riffle.core.expr;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A regular expression that cannot hang. RE2 reads a text once for each match, but a text may have many matches and a
 * pattern many states, so the characters that it reads are counted too. The count depends on the pattern and the text
 * alone, and so a row that fails on it fails again when it is deleted.
 */
final class Regex {
    private static final long MAX_STEPS = 50_000_000;

    private final Pattern pattern;
    private final long size;

    Regex(String written, String flags) {
        RegexSyntax syntax = new RegexSyntax(written, flags);
        this.size = syntax.size();
        try {
            this.pattern = Pattern.compile(syntax.rewritten(), syntax.hasLazyQuantifier() ? 0 : Pattern.LONGEST_MATCH);
        } catch (PatternSyntaxException e) {
            throw SqlState.INVALID_REGULAR_EXPRESSION.error(
                    "invalid regular expression %s: %s", TextForm.quote(written), e.getDescription());
        }
    }

    /** One match, with the text of the whole and of each group. */
    record Match(int start, int end, List<@Nullable String> groups) {}

    boolean isFoundIn(String text) {
        return pattern.matcher(new Metered(text)).find();
    }

    /** The first matches from a place on. After an empty match the search goes on one character later. */
    List<Match> matches(String text, int from, long most) {
        List<Match> matches = new ArrayList<>();
        Matcher matcher = pattern.matcher(new Metered(text));
        for (int at = from; matches.size() < most && at <= text.length() && matcher.find(at); ) {
            int start = matcher.start();
            int end = matcher.end();
            matches.add(new Match(
                    start,
                    end,
                    IntStream.rangeClosed(0, matcher.groupCount())
                            .mapToObj(matcher::group)
                            .toList()));
            at = end > start ? end : end + (end < text.length() ? Character.charCount(text.codePointAt(end)) : 1);
        }
        return matches;
    }

    private final class Metered implements CharSequence {
        private final String text;
        private long steps;

        Metered(String text) {
            this.text = text;
        }

        @Override
        public char charAt(int index) {
            steps += size;
            if (steps > MAX_STEPS) {
                throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                        "the regular expression takes too many steps on a text of %s characters", text.length());
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
