package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Allowance;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberOutput;

/**
 * Builds one JSON text after another. It spells values as PostgreSQL's {@code to_json} does, and takes the usual ones straight
 * from their columns, with no object in between.
 */
final class JsonBuffer {
    private static final byte[] NULL = "null".getBytes(UTF_8);
    private static final byte[] TRUE = "true".getBytes(UTF_8);
    private static final byte[] FALSE = "false".getBytes(UTF_8);
    private static final byte[] UTC = "+00:00".getBytes(UTF_8);
    private static final int LONG_CHARACTERS = 20;
    private static final long MILLION = 1_000_000;
    private static final long FIRST_PLAIN_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_PLAIN_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
    private static final long[] POWERS_OF_TEN =
            LongStream.iterate(1, power -> power * 10).limit(19).toArray();

    private byte[] bytes = new byte[256];
    private int length;
    private long lastDay;
    private LocalDate lastDate = LocalDate.EPOCH;
    private final boolean quotesJsonb;

    private JsonBuffer(boolean quotesJsonb) {
        this.quotesJsonb = quotesJsonb;
    }

    static JsonBuffer plain() {
        return new JsonBuffer(false);
    }

    /** Writes a {@code jsonb} value as Debezium does, in a string. */
    static JsonBuffer quotingJsonb() {
        return new JsonBuffer(true);
    }

    /** The text so far. The next one starts empty. */
    byte[] take() {
        byte[] text = Arrays.copyOf(bytes, length);
        length = 0;
        return text;
    }

    JsonBuffer raw(char ascii) {
        reserve(1);
        bytes[length++] = (byte) ascii;
        return this;
    }

    JsonBuffer raw(byte[] text) {
        return raw(text, 0, text.length);
    }

    private JsonBuffer raw(byte[] text, int from, int to) {
        reserve(to - from);
        System.arraycopy(text, from, bytes, length, to - from);
        length += to - from;
        return this;
    }

    JsonBuffer nothing() {
        return raw(NULL);
    }

    JsonBuffer number(long value) {
        reserve(LONG_CHARACTERS + Long.BYTES);
        length = NumberOutput.outputLong(value, bytes, length);
        return this;
    }

    JsonBuffer string(String text) {
        byte[] utf8 = text.getBytes(UTF_8);
        return string(utf8, 0, utf8.length);
    }

    JsonBuffer value(Column column, Kind kind, int row) {
        if (column.isNull(row)) {
            return nothing();
        }
        return switch (kind) {
            case SMALLINT, INTEGER, BIGINT -> number(((LongColumn) column).get(row));
            case BOOLEAN -> raw(((LongColumn) column).get(row) == 0 ? FALSE : TRUE);
            case TEXT ->
                string(
                        ((BytesColumn) column).data(),
                        ((BytesColumn) column).start(row),
                        ((BytesColumn) column).end(row));
            case NUMERIC -> numeric((NumericColumn) column, row);
            case DOUBLE -> real((LongColumn) column, row);
            case DATE, TIMESTAMP, TIMESTAMPTZ -> point((LongColumn) column, kind, row);
            default -> boxed(column, kind, row);
        };
    }

    private JsonBuffer boxed(Column column, Kind kind, int row) {
        return boxed(Values.getNonNull(column, kind, row), kind);
    }

    JsonBuffer boxed(@Nullable Object value, Kind kind) {
        if (value == null) {
            return nothing();
        }
        if (value instanceof ArrayValue array) {
            raw('[');
            for (int element = 0; element < array.elements().size(); element++) {
                (element == 0 ? this : raw(',')).boxed(array.elements().get(element), array.element());
            }
            return raw(']');
        }
        boolean unquoted = kind == Kind.BOOLEAN
                || kind.isInteger()
                || (kind.isDocument() && !quotesJsonb)
                || value instanceof BigDecimal
                || (value instanceof Double real && Double.isFinite(real));
        String text = TextForm.formatForJson(value, kind);
        return unquoted ? raw(text.getBytes(UTF_8)) : string(text);
    }

    private JsonBuffer string(byte[] utf8, int from, int to) {
        raw('"');
        int plainFrom = from;
        for (int at = FlatStrings.skipOrdinary(utf8, from, to);
                at < to;
                at = FlatStrings.skipOrdinary(utf8, at + 1, to)) {
            if (utf8[at] >= 0) {
                raw(utf8, plainFrom, at).raw('\\').escape(utf8[at]);
                plainFrom = at + 1;
            }
        }
        return raw(utf8, plainFrom, to).raw('"');
    }

    private void escape(byte character) {
        int known = "\"\\\b\f\n\r\t".indexOf(character);
        if (known >= 0) {
            raw("\"\\bfnrt".charAt(known));
        } else {
            raw(("u00" + HexFormat.of().withUpperCase().toHexDigits(character)).getBytes(UTF_8));
        }
    }

    private JsonBuffer numeric(NumericColumn column, int row) {
        // Values that are wide or not finite have no digits here.
        long digits = column.digits().get(row);
        int scale = column.scale(row);
        if (digits == 0 || digits == Long.MIN_VALUE || scale >= POWERS_OF_TEN.length) {
            return boxed(column, Kind.NUMERIC, row);
        }
        if (digits < 0) {
            raw('-');
        }
        number(Math.abs(digits) / POWERS_OF_TEN[scale]);
        return scale == 0 ? this : raw('.').padded(Math.abs(digits) % POWERS_OF_TEN[scale], scale);
    }

    /** Within this range Java writes no exponent, and neither does PostgreSQL. */
    private JsonBuffer real(LongColumn column, int row) {
        double value = Floats.decode(column.get(row));
        if (value == (long) value && value != 0 && Math.abs(value) < 1e15) {
            return number((long) value);
        }
        double magnitude = Math.abs(value);
        if (!(magnitude >= 1e-3 && magnitude < 1e7)) {
            return boxed(column, Kind.DOUBLE, row);
        }
        // No two decimals of up to 15 digits are the same double, so one that gives this double is its shortest form.
        long millionths = Math.round(magnitude * MILLION);
        if (millionths / (double) MILLION != magnitude) {
            return raw(NumberOutput.toString(value, true).getBytes(UTF_8));
        }
        return (value < 0 ? raw('-') : this).number(millionths / MILLION).fraction(millionths % MILLION);
    }

    private JsonBuffer point(LongColumn column, Kind kind, int row) {
        long day = kind == Kind.DATE ? column.get(row) : Times.dayOf(column.get(row));
        if (day < FIRST_PLAIN_DAY || day > LAST_PLAIN_DAY) {
            return boxed(column, kind, row);
        }
        if (day != lastDay) {
            lastDay = day;
            lastDate = LocalDate.ofEpochDay(day);
        }
        raw('"').padded(lastDate.getYear(), 4)
                .raw('-')
                .padded(lastDate.getMonthValue(), 2)
                .raw('-')
                .padded(lastDate.getDayOfMonth(), 2);
        if (kind != Kind.DATE) {
            raw('T').clock(Times.timeOfDay(column.get(row)));
        }
        return (kind == Kind.TIMESTAMPTZ ? raw(UTC) : this).raw('"');
    }

    private void clock(long micros) {
        long seconds = micros / Times.MICROS_PER_SECOND;
        padded(seconds / 3600, 2).raw(':').padded(seconds / 60 % 60, 2).raw(':').padded(seconds % 60, 2);
        fraction(micros % Times.MICROS_PER_SECOND);
    }

    private JsonBuffer fraction(long millionths) {
        if (millionths != 0) {
            raw('.').padded(millionths, 6);
            while (bytes[length - 1] == '0') {
                length--;
            }
        }
        return this;
    }

    private JsonBuffer padded(long value, int width) {
        reserve(width);
        long rest = value;
        for (int at = length + width - 1; at >= length; at--, rest /= 10) {
            bytes[at] = (byte) ('0' + rest % 10);
        }
        length += width;
        return this;
    }

    private void reserve(int count) {
        if (length + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, Allowance.grown(bytes.length, (long) length + count));
        }
    }
}
