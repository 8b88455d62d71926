package io.riffle.app.shell;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A statement without its semicolon and the comments around it, as a range of the text that it came from. */
record Statement(String source, int start, int end) {
    private static final String NAME = "(\"(?:[^\"]|\"\")++\"|[\\p{L}_][\\p{L}\\p{N}_$]*+)";
    private static final Pattern SUBSCRIBE = Pattern.compile("(?i)subscribe\\b");
    private static final Pattern SUBSCRIBE_VIEW = Pattern.compile("(?i)subscribe\\s+(?:to\\s+)?" + NAME);
    private static final Pattern CREATE_VIEW = Pattern.compile(
            "(?i)create\\s+(?:or\\s+replace\\s+)?(?:materialized\\s+)?view\\s+(?:if\\s+not\\s+exists\\s+)?" + NAME);
    private static final int SHOWN_AROUND_CARET = 50;

    String text() {
        return source.substring(start, end);
    }

    /** The view of a SUBSCRIBE, which is the shell's own statement. */
    Optional<String> subscribedView() {
        if (!SUBSCRIBE.matcher(text()).lookingAt()) {
            return Optional.empty();
        }
        Matcher matcher = SUBSCRIBE_VIEW.matcher(text());
        if (!matcher.matches()) {
            throw ShellException.refused("42601", "SUBSCRIBE takes the name of one view", 1);
        }
        return Optional.of(unquote(matcher.group(1)));
    }

    Optional<String> createdView() {
        Matcher matcher = CREATE_VIEW.matcher(text());
        return matcher.lookingAt() ? Optional.of(unquote(matcher.group(1))) : Optional.empty();
    }

    private static String unquote(String name) {
        return name.startsWith("\"")
                ? name.substring(1, name.length() - 1).replace("\"\"", "\"")
                : name.toLowerCase(Locale.ROOT);
    }

    /** The source's line that holds a position of the statement, and a caret below it. */
    String pointAt(int position) {
        int at = source.offsetByCodePoints(start, Math.min(position - 1, source.codePointCount(start, end)));
        int lineEnd = source.indexOf('\n', at);
        String before = source.substring(source.lastIndexOf('\n', at - 1) + 1, at);
        String after =
                source.substring(at, lineEnd < 0 ? source.length() : lineEnd).stripTrailing();
        if (before.codePointCount(0, before.length()) > SHOWN_AROUND_CARET) {
            before = "..." + before.substring(before.offsetByCodePoints(before.length(), -SHOWN_AROUND_CARET));
        }
        if (after.codePointCount(0, after.length()) > SHOWN_AROUND_CARET) {
            after = after.substring(0, after.offsetByCodePoints(0, SHOWN_AROUND_CARET)) + "...";
        }
        long line = 1 + source.chars().limit(at).filter(c -> c == '\n').count();
        String lead = "LINE " + line + ": " + Printable.of(before.replace('\t', ' '));
        return lead + Printable.of(after.replace('\t', ' ')) + "\n" + " ".repeat(Printable.width(lead)) + "^";
    }
}
