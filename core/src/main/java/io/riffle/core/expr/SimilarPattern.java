package io.riffle.core.expr;

import io.riffle.core.error.SqlState;
import java.util.List;
import java.util.PrimitiveIterator;

/** Rewrites a pattern of SIMILAR TO as the regular expression that it stands for. */
final class SimilarPattern {
    /** Two escaped quotes mark the part that {@code substring} gives. What is before it takes as little as it can. */
    private static final List<String> QUOTES = List.of("){1,1}?(", "){1,1}(?:");

    private final StringBuilder regex = new StringBuilder("^(?:");
    private int quotes;
    /** How many brackets are open: two inside the class of {@code [[:alpha:]]}. */
    private int depth;
    /** Where in the regular expression the members of the open bracket start, with any caret. */
    private int membersStart;

    private SimilarPattern() {}

    static String toRegex(String pattern, String escape) {
        if (escape.codePointCount(0, escape.length()) > 1) {
            throw SqlState.INVALID_ESCAPE_SEQUENCE.error("invalid escape string: it must be empty or one character");
        }
        SimilarPattern writer = new SimilarPattern();
        for (PrimitiveIterator.OfInt rest = pattern.codePoints().iterator(); rest.hasNext(); ) {
            String next = Character.toString(rest.nextInt());
            if (next.equals(escape)) {
                if (rest.hasNext()) {
                    writer.addEscaped(rest.nextInt());
                }
            } else if (writer.depth > 0) {
                writer.addMember(next);
            } else {
                writer.add(next);
            }
        }
        return writer.regex.append(")$").toString();
    }

    private void addEscaped(int next) {
        if (next != '"' || depth > 0) {
            regex.append('\\').appendCodePoint(next);
        } else if (quotes < QUOTES.size()) {
            regex.append(QUOTES.get(quotes++));
        } else {
            throw SqlState.INVALID_ESCAPE_SEQUENCE.error(
                    "a pattern of SIMILAR TO may not contain more than two escaped double quotes");
        }
    }

    /** A closing bracket that is the first member stands for itself. */
    private void addMember(String next) {
        int written = regex.length() - membersStart;
        boolean isFirst = written == 0 || (written == 1 && regex.charAt(membersStart) == '^');
        if (next.equals("[")) {
            depth++;
        } else if (next.equals("]") && !isFirst) {
            depth--;
        }
        regex.append(next.equals("\\") ? "\\\\" : next);
    }

    private void add(String next) {
        regex.append(
                switch (next) {
                    case "%" -> ".*";
                    case "_" -> ".";
                    case "(" -> "(?:";
                    case "\\", ".", "^", "$" -> "\\" + next;
                    default -> next;
                });
        if (next.equals("[")) {
            depth = 1;
            membersStart = regex.length();
        }
    }
}
