package io.riffle.serdes.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.serdes.row.Utf8;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A cursor over the records of some delimited text, with quotes as in RFC 4180. */
final class CsvRecord {
    private static final int MAX_NAME_BYTES = 512;

    private final byte[] data;
    private final byte[] delimiter;
    private int position;
    private int end;
    private int start;
    private int size;

    /** Where each field starts and ends, with its quotes. */
    private int[] bounds = new int[32];

    CsvRecord(byte[] data, String delimiter) {
        this.data = data;
        this.delimiter = delimiter.getBytes(UTF_8);
    }

    CsvRecord over(int from, int to) {
        position = Utf8.skipMark(data, from, to);
        end = to;
        return this;
    }

    /** Whether more than empty lines are left. */
    boolean hasNext() {
        while (position < end && isLineEnd(position)) {
            position++;
        }
        return position < end;
    }

    void next() {
        start = position;
        size = 0;
        while (true) {
            int from = position;
            if (position < end && data[position] == '"') {
                skipQuoted();
            } else {
                while (!isFieldEnd()) {
                    position++;
                }
            }
            if (2 * size == bounds.length) {
                bounds = Arrays.copyOf(bounds, 4 * size);
            }
            bounds[2 * size] = from;
            bounds[2 * size++ + 1] = position;
            if (position == end || isLineEnd(position)) {
                return;
            }
            position += delimiter.length;
        }
    }

    private void skipQuoted() {
        do {
            do {
                position++;
            } while (position < end && data[position] != '"');
            if (position++ == end) {
                throw SqlState.INVALID_TEXT_REPRESENTATION.error("malformed CSV: a quote is never closed");
            }
        } while (position < end && data[position] == '"');
        if (!isFieldEnd()) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error(
                    "malformed CSV: field %s goes on after its closing quote", size + 1);
        }
    }

    private boolean isFieldEnd() {
        return position == end
                || isLineEnd(position)
                || (data[position] == delimiter[0]
                        && Arrays.equals(
                                data,
                                position,
                                Math.min(end, position + delimiter.length),
                                delimiter,
                                0,
                                delimiter.length));
    }

    private boolean isLineEnd(int at) {
        return data[at] == '\n' || data[at] == '\r';
    }

    int size() {
        return size;
    }

    byte[] bytes() {
        return Arrays.copyOfRange(data, start, bounds[2 * size - 1]);
    }

    /** False for a field that starts with a digit, which spares most records the search for a header's names. */
    boolean mayBeName(int field) {
        return !Character.isDigit(data[bounds[2 * field]]);
    }

    Optional<String> name(int field) {
        int from = bounds[2 * field];
        int to = bounds[2 * field + 1];
        return to - from > MAX_NAME_BYTES
                ? Optional.empty()
                : Optional.of(new String(data, from, to - from, UTF_8)
                        .replace("\"", "")
                        .strip());
    }

    /** Null for a field that is empty and has no quotes. */
    @Nullable
    String text(int field) {
        int from = bounds[2 * field];
        int to = bounds[2 * field + 1];
        if (from == to) {
            return null;
        }
        return data[from] == '"'
                ? Utf8.decode(data, from + 1, to - 1).replace("\"\"", "\"")
                : Utf8.decode(data, from, to);
    }
}
