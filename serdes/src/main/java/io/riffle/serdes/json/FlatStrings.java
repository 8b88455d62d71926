package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.ByteReader;
import io.riffle.serdes.row.Utf8;
import org.jspecify.annotations.Nullable;

/** Reads strings for {@link FlatJson}: well-formed UTF-8, with no escapes but those of one character. */
final class FlatStrings {
    private static final int DECLINED = JsonScanner.MALFORMED;

    private static final long EACH_BYTE = 0x0101010101010101L;
    private static final String ESCAPES = "\"\\/bfnrt";
    private static final String ESCAPED = "\"\\/\b\f\n\r\t";

    private final byte[] data;
    private byte[] unescaped = new byte[64];
    private boolean hasEscapes;

    /** The data must end with a line feed. */
    FlatStrings(byte[] data) {
        this.data = data;
    }

    /** Gives a column the string that starts here. Returns where it has ended. */
    int read(int openingQuote, JsonColumn column) {
        int end = closingQuote(openingQuote);
        if (end == DECLINED) {
            return DECLINED;
        }
        if (hasEscapes) {
            int length = unescape(openingQuote + 1, end);
            column.takeText(unescaped, 0, length);
        } else {
            column.takeText(data, openingQuote + 1, end);
        }
        return end + 1;
    }

    /** The string that starts here, if it has no escapes. */
    @Nullable
    String plain(int openingQuote) {
        int end = data[openingQuote] == '"' ? closingQuote(openingQuote) : DECLINED;
        return end == DECLINED || hasEscapes ? null : new String(data, openingQuote + 1, end - openingQuote - 1, UTF_8);
    }

    private int closingQuote(int openingQuote) {
        hasEscapes = false;
        int at = skipOrdinary(data, openingQuote + 1, data.length);
        while (data[at] != '"') {
            boolean escape = data[at] == '\\' && ESCAPES.indexOf(data[at + 1]) >= 0;
            int length = escape ? 2 : Utf8.wideLength(data, at);
            if (length == 0) {
                return DECLINED;
            }
            hasEscapes |= escape;
            at = skipOrdinary(data, at + length, data.length);
        }
        return at;
    }

    /** Finds the next quote, backslash, control character or byte beyond ASCII, or else the end, by words. */
    static int skipOrdinary(byte[] data, int from, int to) {
        int at = from;
        for (; at + Long.BYTES <= to; at += Long.BYTES) {
            long word = ByteReader.longAt(data, at);
            // A byte borrows only if it is one of those, so the lowest top bit is right.
            long found = (word
                            | (word - ' ' * EACH_BYTE)
                            | ((word ^ '"' * EACH_BYTE) - EACH_BYTE)
                            | ((word ^ '\\' * EACH_BYTE) - EACH_BYTE))
                    & (EACH_BYTE << 7);
            if (found != 0) {
                return at + (Long.numberOfTrailingZeros(found) >> 3);
            }
        }
        while (at < to && data[at] >= ' ' && data[at] != '"' && data[at] != '\\') {
            at++;
        }
        return at;
    }

    private int unescape(int from, int to) {
        if (unescaped.length < to - from) {
            unescaped = new byte[2 * (to - from)];
        }
        int length = 0;
        for (int at = from; at < to; at++) {
            unescaped[length++] = data[at] == '\\' ? (byte) ESCAPED.charAt(ESCAPES.indexOf(data[++at])) : data[at];
        }
        return length;
    }
}
