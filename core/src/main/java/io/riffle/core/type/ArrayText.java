package io.riffle.core.type;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Arrays to and from their text, such as <code>{1,NULL,"a b"}</code>. */
final class ArrayText {
    private static final String SPACES = " \t\n\r\f\013";

    private final String text;
    private int at;

    private ArrayText(String text) {
        this.text = text;
    }

    static String format(ArrayValue array) {
        StringJoiner text = new StringJoiner(",", "{", "}");
        for (Object value : array.elements()) {
            text.add(value == null ? "NULL" : quoted(TextForm.output(value, array.element())));
        }
        return text.toString();
    }

    private static String quoted(String value) {
        boolean plain = !value.isEmpty()
                && !value.equalsIgnoreCase("NULL")
                && value.chars().noneMatch(next -> "{},\"\\".indexOf(next) >= 0 || SPACES.indexOf(next) >= 0);
        return plain ? value : '"' + value.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    static ArrayValue parse(String text, Kind element) {
        List<@Nullable Object> elements = new ArrayList<>();
        for (String value : new ArrayText(text).readAll()) {
            elements.add(value == null ? null : TextForm.parse(value, Type.of(element)));
        }
        return new ArrayValue(element, elements);
    }

    private List<@Nullable String> readAll() {
        if (accept('[')) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("an array with bounds of its own is not supported");
        }
        expect('{');
        List<@Nullable String> values = new ArrayList<>();
        if (accept('{')) {
            throw ArrayValue.multidimensional();
        }
        if (!accept('}')) {
            do {
                values.add(accept('"') ? readQuoted() : readBare());
            } while (accept(','));
            expect('}');
        }
        skipSpaces();
        if (at < text.length()) {
            throw malformed();
        }
        return values;
    }

    private String readQuoted() {
        StringBuilder value = new StringBuilder();
        for (char next = next(); next != '"'; next = next()) {
            value.append(next == '\\' ? next() : next);
        }
        return value.toString();
    }

    private @Nullable String readBare() {
        StringBuilder value = new StringBuilder();
        int length = 0;
        boolean escaped = false;
        for (char next = next(); next != ',' && next != '}'; next = next()) {
            if (next == '"' || next == '{') {
                throw malformed();
            }
            escaped |= next == '\\';
            value.append(next == '\\' ? next() : next);
            length = SPACES.indexOf(next) < 0 ? value.length() : length;
        }
        at--;
        if (length == 0) {
            throw malformed();
        }
        String trimmed = value.substring(0, length);
        return !escaped && trimmed.equalsIgnoreCase("NULL") ? null : trimmed;
    }

    private char next() {
        if (at == text.length()) {
            throw malformed();
        }
        return text.charAt(at++);
    }

    private void skipSpaces() {
        while (at < text.length() && SPACES.indexOf(text.charAt(at)) >= 0) {
            at++;
        }
    }

    private boolean accept(char wanted) {
        skipSpaces();
        boolean found = at < text.length() && text.charAt(at) == wanted;
        at += found ? 1 : 0;
        return found;
    }

    private void expect(char wanted) {
        if (!accept(wanted)) {
            throw malformed();
        }
    }

    private SqlException malformed() {
        return SqlState.INVALID_TEXT_REPRESENTATION.error("malformed array literal: %s", TextForm.quote(text));
    }
}
