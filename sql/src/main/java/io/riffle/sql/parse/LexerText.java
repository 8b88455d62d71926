package io.riffle.sql.parse;

import io.riffle.core.error.SqlState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A script as Calcite's lexer can read it, with every character in its place. The lexer knows neither nested comments
 * nor dollar quotes, so the first are flattened, and each of the second is replaced by a marked string in plain quotes.
 */
final class LexerText {
    /** Unicode reserves this character for a program's own use. */
    private static final String MARK = "'\uFFFF";

    private static final Pattern TOKEN = Pattern.compile(
            "[Ee]'(?:[^'\\\\]++|\\\\.|'')*+'|'[^']*+'|\"[^\"]*+\"|--[^\r\n]*+|/\\*|\\$(?:[\\p{L}_][\\p{L}\\p{N}_]*+)?\\$|[\\p{L}_][\\p{L}\\p{N}_$]*+",
            Pattern.DOTALL);

    private final String written;
    private final char[] plain;
    private final Deque<String> dollarQuoted = new ArrayDeque<>();

    LexerText(String written) {
        this.written = written;
        this.plain = written.toCharArray();
        Matcher token = TOKEN.matcher(written);
        for (int at = 0; token.find(at); ) {
            at = switch (written.charAt(token.start())) {
                case '/' -> flattenComment(token.end());
                case '$' -> replaceQuote(token.start(), token.group());
                default -> token.end();
            };
        }
    }

    String plain() {
        return new String(plain);
    }

    /** What a token that the lexer has just read stands for. */
    String restore(String image) {
        return image.startsWith(MARK) && !dollarQuoted.isEmpty()
                ? "'" + dollarQuoted.remove().replace("'", "''") + "'"
                : image;
    }

    private int flattenComment(int from) {
        int at = from;
        for (int depth = 1; at < plain.length; at++) {
            int change = written.startsWith("/*", at) ? 1 : written.startsWith("*/", at) ? -1 : 0;
            depth += change;
            if (depth == 0) {
                return at + 2;
            }
            if (change != 0) {
                blank(at, at + 2);
                at++;
            }
        }
        throw SqlState.SYNTAX_ERROR.error("syntax error: unterminated /* comment");
    }

    private int replaceQuote(int start, String tag) {
        int close = written.indexOf(tag, start + tag.length());
        if (close < 0) {
            throw SqlState.SYNTAX_ERROR.error("syntax error: unterminated string that starts with %s", tag);
        }
        int end = close + tag.length();
        dollarQuoted.add(written.substring(start + tag.length(), close));
        blank(start, end);
        MARK.getChars(0, MARK.length(), plain, start);
        plain[end - 1] = '\'';
        return end;
    }

    private void blank(int from, int to) {
        for (int at = from; at < to; at++) {
            plain[at] = plain[at] == '\n' || plain[at] == '\r' ? plain[at] : ' ';
        }
    }
}
