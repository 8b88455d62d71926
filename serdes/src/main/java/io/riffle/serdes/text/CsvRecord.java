package io.riffle.serdes.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Utf8;
import java.util.Arrays;
import java.util.Optional;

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
                skipPlain();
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

    private void skipPlain() {
        byte first = delimiter[0];
        while (!isFieldEnd()) {
            int at = position + 1;
            while (at < end && data[at] != first && !isLineEnd(at)) {
                at++;
            }
            position = at;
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

    /** False if a field is empty or starts with a digit, which spares most records the search for a header's names. */
    boolean mayBeNames() {
        for (int field = 0; field < size; field++) {
            if (bounds[2 * field] == bounds[2 * field + 1] || Character.isDigit(data[bounds[2 * field]])) {
                return false;
            }
        }
        return true;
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

    /** Appends nothing for a field that is empty and has no quotes. */
    void append(int field, Converter converter, ColumnBuilder column) {
        int from = bounds[2 * field];
        int to = bounds[2 * field + 1];
        if (from < to && data[from] == '"') {
            Values.append(
                    column,
                    converter.fromPlainText(Utf8.decode(data, from + 1, to - 1).replace("\"\"", "\"")));
        } else if (from < to && !PlainValues.append(data, from, to, converter.type(), column)) {
            Values.append(column, converter.fromPlainText(Utf8.decode(data, from, to)));
        }
    }
}
