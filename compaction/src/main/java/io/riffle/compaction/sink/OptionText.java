package io.riffle.compaction.sink;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the value of {@code sort_by} or {@code partition_by}. Names fold to lower case unless they are quoted. */
final class OptionText {
    private static final Pattern TOKEN = Pattern.compile("\"(?:[^\"]++|\"\")++\"|[\\p{L}\\p{M}\\p{N}_$]+|\\S");

    private final String option;
    private final String text;
    private final List<String> tokens = new ArrayList<>();
    private int next;

    OptionText(String option, String text) {
        this.option = option;
        this.text = text;
        for (Matcher token = TOKEN.matcher(text); token.find(); ) {
            tokens.add(token.group());
        }
    }

    /** Reads a list, which may be empty, up to the end of the text. */
    void readItems(Runnable readItem) {
        if (tokens.isEmpty()) {
            return;
        }
        do {
            readItem.run();
        } while (accept(","));
        if (next < tokens.size()) {
            throw expected("a comma");
        }
    }

    boolean accept(String word) {
        boolean found = peek().equalsIgnoreCase(word);
        next += found ? 1 : 0;
        return found;
    }

    void expect(String word) {
        if (!accept(word)) {
            throw expected("\"" + word + "\"");
        }
    }

    String name() {
        String token = peek();
        boolean quoted = token.length() > 2 && token.startsWith("\"");
        if (!quoted && !token.matches("[\\p{L}_].*")) {
            throw expected("a column");
        }
        next++;
        return quoted ? token.substring(1, token.length() - 1).replace("\"\"", "\"") : token.toLowerCase(Locale.ROOT);
    }

    boolean isAtNumber() {
        return peek().matches("[0-9]+");
    }

    int positiveNumber() {
        if (!peek().matches("[1-9][0-9]{0,8}")) {
            throw expected("a positive number");
        }
        return Integer.parseInt(tokens.get(next++));
    }

    SqlException expected(String what) {
        return error(
                SqlState.INVALID_PARAMETER_VALUE,
                "expected " + what + (peek().isEmpty() ? " at the end" : " at \"" + peek() + "\""));
    }

    SqlException error(SqlState state, String detail) {
        return state.error("invalid %s '%s': %s", option, text, detail);
    }

    private String peek() {
        return next < tokens.size() ? tokens.get(next) : "";
    }
}
