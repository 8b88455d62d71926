package io.riffle.core.expr;

import java.util.regex.Pattern;

/** The text in a format of a number or a time that stands for itself. */
final class FormatText {
    /** Matches text in double quotes, a quote after a backslash, or any one character. */
    static final String PIECE = "\"(?:[^\"\\\\]++|\\\\.?)*+\"?|\\\\\"|.";

    private static final Pattern MARKUP = Pattern.compile("\\\\(.)|\"", Pattern.DOTALL);

    private FormatText() {}

    /** A piece without its quotes, and without each backslash that takes the next character as it is. */
    static String shown(String piece) {
        return piece.length() == 1 && !piece.equals("\"")
                ? piece
                : MARKUP.matcher(piece).replaceAll("$1");
    }
}
