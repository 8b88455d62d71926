package io.riffle.app.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Text cut at the semicolons that are outside PostgreSQL's quotes and comments. The server's parser cannot do this, as
 * the text may be half typed and may hold SUBSCRIBE.
 *
 * @param complete whether nothing is left open after the last semicolon
 */
record Script(List<Statement> statements, boolean complete) {
    private static final Pattern DOLLAR_QUOTE = Pattern.compile("\\$(?:[\\p{L}_][\\p{L}\\p{N}_]*)?\\$");
    private static final int UNCLOSED = -1;

    static Script of(String text) {
        List<Statement> statements = new ArrayList<>();
        int start = -1;
        int end = 0;
        for (int at = 0; at < text.length(); ) {
            int next = tokenEnd(text, at);
            boolean blank = next != UNCLOSED
                    && (Character.isWhitespace(text.charAt(at))
                            || text.startsWith("--", at)
                            || text.startsWith("/*", at));
            next = next == UNCLOSED ? text.length() : next;
            if (text.charAt(at) == ';') {
                if (start >= 0) {
                    statements.add(new Statement(text, start, end));
                }
                start = -1;
            } else if (!blank) {
                start = start < 0 ? at : start;
                end = next;
            }
            at = next;
        }
        if (start >= 0) {
            statements.add(new Statement(text, start, end));
        }
        return new Script(statements, start < 0);
    }

    private static int tokenEnd(String text, int at) {
        char first = text.charAt(at);
        if (first == '\'' || first == '"') {
            // A doubled quote reads as two quoted tokens, which cuts the text in the same places.
            return after(text, String.valueOf(first), at + 1);
        }
        if (text.regionMatches(true, at, "e'", 0, 2)) {
            return escapedStringEnd(text, at + 2);
        }
        if (text.startsWith("--", at)) {
            int end = after(text, "\n", at);
            return end == UNCLOSED ? text.length() : end;
        }
        if (text.startsWith("/*", at)) {
            return commentEnd(text, at);
        }
        if (first == '$') {
            Matcher quote = DOLLAR_QUOTE.matcher(text).region(at, text.length());
            return quote.lookingAt() ? after(text, quote.group(), quote.end()) : at + 1;
        }
        int end = at + 1;
        while (isWordPart(first) && end < text.length() && isWordPart(text.charAt(end))) {
            end++;
        }
        return end;
    }

    static boolean isWordPart(char c) {
        return Character.isLetterOrDigit(c) || c == '_' || c == '$';
    }

    private static int after(String text, String closer, int from) {
        int found = text.indexOf(closer, from);
        return found < 0 ? UNCLOSED : found + closer.length();
    }

    private static int escapedStringEnd(String text, int from) {
        for (int at = from; at < text.length(); at++) {
            if (text.charAt(at) == '\\' || text.startsWith("''", at)) {
                at++;
            } else if (text.charAt(at) == '\'') {
                return at + 1;
            }
        }
        return UNCLOSED;
    }

    private static int commentEnd(String text, int from) {
        int depth = 0;
        for (int at = from; at < text.length(); at++) {
            if (text.startsWith("/*", at)) {
                depth++;
                at++;
            } else if (text.startsWith("*/", at)) {
                at++;
                if (--depth == 0) {
                    return at + 1;
                }
            }
        }
        return UNCLOSED;
    }
}
