package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberInput;

/**
 * Reads the commonest kind of message straight from its bytes: an object of plain numbers, {@linkplain FlatStrings plain strings}, booleans and nulls, and of any values that no column takes. It declines anything else, and all that is malformed, which is then left to Jackson.
 * Parsing is most of a simple view's work, and this takes a fraction of a general parser's time.
 */
final class FlatJson {
    private static final int DECLINED = JsonScanner.MALFORMED;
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
    private final Claims claims;
    private final JsonPaths paths;
    private final byte[] data;
    private final FlatStrings strings;
    /** What led up to each value of the last message, which is its name and a colon, and its column. The next one likely has the same. */
    private final byte[][] names = new byte[MAX_PROPERTIES][];

    private final JsonFormat.@Nullable Property[] targets = new JsonFormat.Property[MAX_PROPERTIES];

    private final JsonPaths.@Nullable Branch[] branches = new JsonPaths.Branch[MAX_PROPERTIES];

    /** For each of those, whether it belongs to a column of the table, read or not. */
    private final boolean[] known = new boolean[MAX_PROPERTIES];

    /** Each message in the data must be followed by a line feed, at which every loop here stops. */
    FlatJson(JsonFormat fields, JsonColumn[] columns, Claims claims, JsonPaths paths, byte[] data) {
        this.paths = paths;
        this.claims = claims;
        this.fields = fields;
        this.columns = columns;
        this.data = data;
        this.strings = new FlatStrings(data);
    }

    /** Appends the message's values to the columns, and shows them to the paths. If it declines, it may have appended some. */
    boolean read(int from, int to) {
        claims.beginObject();
        int at = skipSpace(from);
        if (data[at] != '{') {
            return false;
        }
        boolean anyKnown = false;
        for (int property = 0; property < MAX_PROPERTIES; property++) {
            byte[] name = names[property];
            at = name != null && JsonScanner.startsWith(data, at + 1, to, name)
                    ? skipSpace(at + 1 + name.length)
                    : readName(at + 1, property);
            if (at == DECLINED) {
                return false;
            }
            anyKnown |= known[property];
            JsonFormat.Property target = targets[property];
            JsonColumn column = target != null && claims.admits(target) ? columns[target.place()] : null;
            JsonPaths.Branch branch = branches[property];
            int end = branch == null ? at : paths.search(branch, at, to);
            at = branch == null || (column != null && end != DECLINED) ? readValue(at, to, column) : end;
            if (at == DECLINED) {
                return false;
            }
            at = skipSpace(at);
            if (data[at] != ',') {
                return data[at] == '}' && at < to && skipSpace(at + 1) >= to && (anyKnown || paths.size() > 0);
            }
        }
        return false;
    }

    private int readName(int from, int property) {
        int quote = skipSpace(from);
        String name = strings.plain(quote);
        int colon = name == null ? quote : skipSpace(quote + name.getBytes(UTF_8).length + 2);
        if (name == null || data[colon] != ':') {
            return DECLINED;
        }
        JsonFormat.Property target = fields.property(name);
        known[property] = target != null;
        branches[property] = paths.through(name);
        names[property] = Arrays.copyOfRange(data, from, colon + 1);
        targets[property] = target == null || target.place() < 0 ? null : target;
        return skipSpace(colon + 1);
    }

    /** Returns where the value ends, unless it is declined. */
    int readValue(int from, int to, @Nullable JsonColumn column) {
        if (column == null) {
            return JsonScanner.skipValue(data, from, to);
        }
        byte first = data[from];
        if (first == '"') {
            return strings.read(from, column);
        }
        if (first <= '9') {
            return readNumber(from, column);
        }
        byte[] word = first == 't' ? TRUE : first == 'f' ? FALSE : NULL;
        boolean taken =
                JsonScanner.startsWith(data, from, to, word) && (word == NULL || column.takeBoolean(word == TRUE));
        return taken ? from + word.length : DECLINED;
    }

    private int readNumber(int from, JsonColumn column) {
        int start = data[from] == '-' ? from + 1 : from;
        long digits = 0;
        int at = start;
        for (char digit; (digit = (char) (data[at] - '0')) <= 9; at++) {
            digits = digits * 10 + digit;
        }
        int whole = at - start;
        boolean wellFormed = whole > 0 && (whole == 1 || data[start] != '0');
        int scale = 0;
        if (data[at] == '.') {
            for (char digit; (digit = (char) (data[++at] - '0')) <= 9; scale++) {
                digits = digits * 10 + digit;
            }
            wellFormed &= scale > 0;
        }
        if (!wellFormed || whole + scale > 2 * MAX_DIGITS) {
            return DECLINED;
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

    private int skipSpace(int from) {
        int at = from;
        while (data[at] == ' ') {
            at++;
        }
        return at;
    }
}
