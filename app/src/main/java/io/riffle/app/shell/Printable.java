package io.riffle.app.shell;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jline.utils.AttributedString;

/** Text from topics and catalogs, made unable to move the cursor, start an escape sequence or reorder a line. */
public final class Printable {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\x{2028}-\\x{202e}\\x{2066}-\\x{2069}]");

    private Printable() {}

    /** One line. Its escapes are also JSON's, so JSON text keeps its meaning. */
    public static String of(String text) {
        return CONTROL.matcher(text)
                .replaceAll(
                        match -> Matcher.quoteReplacement(escape(match.group().charAt(0))));
    }

    private static String escape(char control) {
        return switch (control) {
            case '\n' -> "\\n";
            case '\r' -> "\\r";
            case '\t' -> "\\t";
            default -> "\\u%04x".formatted((int) control);
        };
    }

    /** The cells of a terminal that printable text takes. */
    static int width(String printable) {
        return new AttributedString(printable).columnLength();
    }
}
