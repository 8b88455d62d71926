package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberInput;

/**
 * Reads the commonest kind of message straight from its bytes: an object of plain numbers, ASCII strings without
 * escapes, booleans and nulls. It declines anything else, and all that is malformed, which is then left to Jackson.
 * Parsing is most of a simple view's work, and this takes a fraction of a general parser's time.
 */
final class FlatJson {
    private static final int DECLINED = -1;
    private static final int MAX_DIGITS = 18;
    /** A whole number of this many digits is exact as a double, and so is the power of ten that divides it. */
    private static final int EXACT_DIGITS = 15;

    private static final double[] POWERS_OF_TEN =
            DoubleStream.iterate(1, power -> power * 10).limit(EXACT_DIGITS + 1).toArray();
    private static final int MAX_PROPERTIES = 256;
    private static final byte[] TRUE = "true".getBytes(UTF_8);
    private static final byte[] FALSE = "false".getBytes(UTF_8);
    private static final byte[] NULL = "null".getBytes(UTF_8);

    private final JsonFormat fields;
    private final JsonColumn[] columns;
    private final byte[] data;
    /** The quoted name that each property of the last message had, and its column. The next one likely has the same. */
    private final byte[][] names = new byte[MAX_PROPERTIES][];

    private final @Nullable JsonColumn[] targets = new JsonColumn[MAX_PROPERTIES];

    /** Each message in the data must be followed by a line feed, at which every loop here stops. */
    FlatJson(JsonFormat fields, JsonColumn[] columns, byte[] data) {
        this.fields = fields;
        this.columns = columns;
        this.data = data;
    }

    /** Appends the message's values to columns of the given size. If it declines, it may have appended some. */
    boolean read(int from, int to, int size) {
        int at = skipSpace(from);
        if (data[at] != '{') {
            return false;
        }
        for (int property = 0; property < MAX_PROPERTIES; property++) {
            at = readName(skipSpace(at + 1), to, property);
            JsonColumn column = targets[property];
            if (at == DECLINED || (column != null && column.builder().size() > size)) {
                return false;
            }
            at = readValue(at, to, column);
            if (at == DECLINED) {
                return false;
            }
            at = skipSpace(at);
            if (data[at] != ',') {
                return data[at] == '}' && at < to && skipSpace(at + 1) >= to;
            }
        }
        return false;
    }

    private int readName(int from, int to, int property) {
        byte[] name = names[property];
        if (name == null || !startsWith(from, to, name)) {
            int end = data[from] == '"' ? endOfString(from) : DECLINED;
            if (end == DECLINED) {
                return DECLINED;
            }
            name = Arrays.copyOfRange(data, from, end + 1);
            int place = fields.place(fields.matcher().matchName(new String(name, 1, name.length - 2, UTF_8)));
            names[property] = name;
            targets[property] = place < 0 ? null : columns[place];
        }
        int colon = skipSpace(from + name.length);
        return data[colon] == ':' ? skipSpace(colon + 1) : DECLINED;
    }

    private int readValue(int from, int to, @Nullable JsonColumn column) {
        byte first = data[from];
        if (first == '"') {
            int end = endOfString(from);
            if (end != DECLINED && column != null) {
                column.takeAscii(data, from + 1, end);
            }
            return end == DECLINED ? DECLINED : end + 1;
        }
        if (first <= '9') {
            return readNumber(from, column);
        }
        byte[] word = first == 't' ? TRUE : first == 'f' ? FALSE : NULL;
        boolean taken =
                startsWith(from, to, word) && (column == null || word == NULL || column.takeBoolean(word == TRUE));
        return taken ? from + word.length : DECLINED;
    }

    private int readNumber(int from, @Nullable JsonColumn column) {
        int start = data[from] == '-' ? from + 1 : from;
        int point = -1;
        long digits = 0;
        int at = start;
        for (; ; at++) {
            int digit = data[at] - '0';
            if (digit >= 0 && digit <= 9) {
                digits = digits * 10 + digit;
            } else if (data[at] == '.' && point < 0) {
                point = at;
            } else {
                break;
            }
        }
        int whole = (point < 0 ? at : point) - start;
        int scale = point < 0 ? 0 : at - point - 1;
        boolean wellFormed = whole > 0 && (whole == 1 || data[start] != '0') && (point < 0 || scale > 0);
        if (!wellFormed || whole + scale > 2 * MAX_DIGITS) {
            return DECLINED;
        }
        if (column == null) {
            return at;
        }
        if (column.isDouble()) {
            double magnitude = whole + scale <= EXACT_DIGITS
                    ? digits / POWERS_OF_TEN[scale]
                    : NumberInput.parseDouble(new String(data, start, at - start, UTF_8), true);
            column.takeDouble(start == from ? magnitude : -magnitude);
            return at;
        }
        return whole + scale <= MAX_DIGITS && column.takeDecimal(start == from ? digits : -digits, whole + scale, scale)
                ? at
                : DECLINED;
    }

    /** Where the closing quote is. Bytes beyond ASCII are negative, and so are declined with the control characters. */
    private int endOfString(int openingQuote) {
        int at = openingQuote + 1;
        while (data[at] >= ' ' && data[at] != '"' && data[at] != '\\') {
            at++;
        }
        return data[at] == '"' ? at : DECLINED;
    }

    private boolean startsWith(int from, int to, byte[] expected) {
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

    private int skipSpace(int from) {
        int at = from;
        while (data[at] == ' ') {
            at++;
        }
        return at;
    }
}
