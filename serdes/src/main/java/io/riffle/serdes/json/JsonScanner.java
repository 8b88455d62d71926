package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.stream.Stream;

/** Finds where JSON values end, in a fraction of the time that a parser takes. It checks their syntax, and no more. */
final class JsonScanner {
    static final int MALFORMED = -1;
    private static final int MAX_DEPTH = 500;
    private static final byte[][] WORDS = Stream.of(
                    "null", "true", "false", "NaN", "Infinity", "-Infinity", "+Infinity", "-INF", "+INF")
            .map(word -> word.getBytes(UTF_8))
            .toArray(byte[][]::new);

    private JsonScanner() {}

    /** Where the value that starts at a place ends, or {@link #MALFORMED}. The data must go on beyond the range. */
    static int skipValue(byte[] data, int from, int to) {
        return skipValue(data, from, to, 1);
    }

    private static int skipValue(byte[] data, int from, int to, int depth) {
        if (from >= to) {
            return MALFORMED;
        }
        byte first = data[from];
        if (first == '"') {
            return skipString(data, from, to);
        }
        if (first == '{' || first == '[') {
            return depth < MAX_DEPTH ? skipMembers(data, from, to, depth) : MALFORMED;
        }
        if (isDigit(first) || (first == '-' && isDigit(data[from + 1]))) {
            return skipNumber(data, from, to);
        }
        for (byte[] word : WORDS) {
            if (first == word[0] && startsWith(data, from, to, word)) {
                return from + word.length;
            }
        }
        return MALFORMED;
    }

    private static int skipMembers(byte[] data, int from, int to, int depth) {
        boolean isObject = data[from] == '{';
        int close = isObject ? '}' : ']';
        int at = Span.skipSpace(data, from + 1, to);
        if (at < to && data[at] == close) {
            return at + 1;
        }
        while (true) {
            at = isObject ? skipColon(data, skipString(data, at, to), to) : at;
            at = at == MALFORMED ? MALFORMED : skipValue(data, at, to, depth + 1);
            if (at == MALFORMED) {
                return MALFORMED;
            }
            at = Span.skipSpace(data, at, to);
            if (at == to || data[at] != ',') {
                return at < to && data[at] == close ? at + 1 : MALFORMED;
            }
            at = Span.skipSpace(data, at + 1, to);
        }
    }

    /** Goes from the end of a name, which may be {@link #MALFORMED}, to the start of its value. */
    static int skipColon(byte[] data, int from, int to) {
        int at = from == MALFORMED ? to : Span.skipSpace(data, from, to);
        return at < to && data[at] == ':' ? Span.skipSpace(data, at + 1, to) : MALFORMED;
    }

    static int skipString(byte[] data, int from, int to) {
        if (from >= to || data[from] != '"') {
            return MALFORMED;
        }
        for (int at = FlatStrings.skipOrdinary(data, from + 1, to); at < to; ) {
            if (data[at] == '"') {
                return at + 1;
            }
            int length = data[at] == '\\' ? escapeLength(data, at, to) : wideLength(data, at, to);
            if (length == 0) {
                return MALFORMED;
            }
            at = FlatStrings.skipOrdinary(data, at + length, to);
        }
        return MALFORMED;
    }

    private static int escapeLength(byte[] data, int at, int to) {
        if (data[at + 1] != 'u') {
            return at + 1 < to && "\"\\/bfnrt".indexOf(data[at + 1]) >= 0 ? 2 : 0;
        }
        for (int digit = at + 2; digit < at + 6; digit++) {
            if (digit >= to || !HexFormat.isHexDigit(data[digit])) {
                return 0;
            }
        }
        return 6;
    }

    /** It is as lenient as Jackson is with a string that it passes over. */
    private static int wideLength(byte[] data, int at, int to) {
        int length = Integer.numberOfLeadingZeros(~data[at] << 24);
        if (length < 2 || length > 4 || at + length > to) {
            return 0;
        }
        for (int next = at + 1; next < at + length; next++) {
            if ((data[next] & 0xC0) != 0x80) {
                return 0;
            }
        }
        return length;
    }

    private static int skipNumber(byte[] data, int from, int to) {
        int at = data[from] == '-' ? from + 1 : from;
        at = data[at] == '0' ? at + 1 : skipDigits(data, at, to);
        if (at != MALFORMED && at < to && data[at] == '.') {
            at = skipDigits(data, at + 1, to);
        }
        if (at != MALFORMED && at < to && (data[at] == 'e' || data[at] == 'E')) {
            at = skipDigits(data, data[at + 1] == '+' || data[at + 1] == '-' ? at + 2 : at + 1, to);
        }
        return at > to ? MALFORMED : at;
    }

    private static int skipDigits(byte[] data, int from, int to) {
        int at = from;
        while (at < to && isDigit(data[at])) {
            at++;
        }
        return at == from ? MALFORMED : at;
    }

    private static boolean isDigit(byte character) {
        return character >= '0' && character <= '9';
    }

    /** For a short prefix this is faster than a call of the library. */
    static boolean startsWith(byte[] data, int from, int to, byte[] expected) {
        if (from + expected.length > to) {
            return false;
        }
        for (int at = 0; at < expected.length; at++) {
            if (data[from + at] != expected[at]) {
                return false;
            }
        }
        return true;
    }
}
