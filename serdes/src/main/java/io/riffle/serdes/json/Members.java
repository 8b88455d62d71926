package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Goes through the properties of an object, or the elements of an array. It throws where those are malformed. */
final class Members {
    private static final int UNKNOWN = -1;

    private final byte[] data;
    private final int from;
    private final int to;
    private final boolean isObject;
    private int nameStart;
    private int nameEnd;
    private int start = UNKNOWN;
    private int end = UNKNOWN;
    private @Nullable Members inner;
    private int closed = UNKNOWN;

    /** Takes where the object or array starts, and a place beyond which it cannot reach. */
    Members(byte[] data, int from, int to) {
        this.data = data;
        this.from = from;
        this.to = to;
        this.isObject = data[from] == '{';
    }

    boolean next() {
        boolean first = start == UNKNOWN;
        int at = Span.skipSpace(data, first ? from + 1 : end(), to);
        if (at < to && data[at] == (isObject ? '}' : ']')) {
            closed = at + 1;
            return false;
        }
        if (!first) {
            at = Span.skipSpace(data, check(at < to && data[at] == ',' ? at + 1 : JsonScanner.MALFORMED), to);
        }
        if (isObject) {
            nameStart = at;
            nameEnd = JsonScanner.skipString(data, at, to);
            at = check(JsonScanner.skipColon(data, nameEnd, to));
        }
        start = check(at < to ? at : JsonScanner.MALFORMED);
        end = UNKNOWN;
        inner = null;
        return true;
    }

    /** Whether the property is written with this name, without escapes. */
    boolean is(byte[] name) {
        return nameEnd - nameStart == name.length + 2 && JsonScanner.startsWith(data, nameStart + 1, nameEnd, name);
    }

    /** Whether the property has this name, however that is written. */
    boolean isNamed(byte[] name) {
        return is(name)
                || (nameEnd - nameStart > name.length + 2
                        && hasEscapes(nameStart, nameEnd)
                        && Arrays.equals(string(nameStart, nameEnd).getBytes(UTF_8), name));
    }

    boolean isObject() {
        return isObject;
    }

    /** Where the object or array ends, once its last member has been passed. */
    int closed() {
        return closed;
    }

    int start() {
        return start;
    }

    int end() {
        if (end == UNKNOWN) {
            end = inner != null && inner.closed != UNKNOWN
                    ? inner.closed
                    : check(JsonScanner.skipValue(data, start, to));
        }
        return end;
    }

    byte firstByte() {
        return data[start];
    }

    boolean isNull() {
        return data[start] == 'n';
    }

    /** The members of the value. If all are gone through, they are not scanned again. */
    Members enter() {
        inner = new Members(data, start, to);
        return inner;
    }

    /** A string's text, or the JSON of any other value. */
    String text() {
        return data[start] == '"' ? string(start, end()) : new String(data, start, end() - start, UTF_8);
    }

    private String string(int openingQuote, int after) {
        if (!hasEscapes(openingQuote, after)) {
            return new String(data, openingQuote + 1, after - openingQuote - 2, UTF_8);
        }
        return Span.string(data, openingQuote, after);
    }

    private boolean hasEscapes(int openingQuote, int after) {
        for (int at = openingQuote; at < after; at++) {
            if (data[at] == '\\') {
                return true;
            }
        }
        return false;
    }

    /** After the last member, throws unless only spaces are left. */
    void expectEnd() {
        check(Span.skipSpace(data, closed, to) == to ? to : JsonScanner.MALFORMED);
    }

    private int check(int place) {
        if (place == JsonScanner.MALFORMED) {
            throw Span.verdict(data, from, to);
        }
        return place;
    }
}
