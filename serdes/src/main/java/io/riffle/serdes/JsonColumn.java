package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Field;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads JSON values into one column. The usual forms go straight in; all others go by PostgreSQL's text input. */
final class JsonColumn {
    private static final int MAX_LONG_DIGITS = 18;

    private final Field field;
    private final Type type;
    private final Kind kind;
    private final ColumnBuilder builder;
    private byte[] scratch = new byte[64];

    JsonColumn(Field field, int capacity) {
        this.field = field;
        this.type = field.type();
        this.kind = type.kind();
        this.builder = type.storage().builder(capacity);
    }

    ColumnBuilder builder() {
        return builder;
    }

    /** Reads the value at the parser, which started at {@code parserStart} in the data. */
    void read(JsonParser parser, JsonToken token, byte[] data, int parserStart) {
        try {
            if (!readDirectly(parser, token)) {
                Values.append(builder, convert(parser, token, data, parserStart));
            }
        } catch (SqlException e) {
            throw named(e);
        }
    }

    /** Reads bytes that are not JSON but the value's text. */
    void readPlain(byte[] data, int from, int to) {
        try {
            if (!kind.isInteger() || !readDigits(data, from, to)) {
                String text = UTF_8.newDecoder()
                        .decode(ByteBuffer.wrap(data, from, to - from))
                        .toString();
                Values.append(builder, TextForm.parse(text, type));
            }
        } catch (CharacterCodingException e) {
            throw named(SqlState.CHARACTER_NOT_IN_REPERTOIRE.error("the bytes are not UTF-8 text"));
        } catch (SqlException e) {
            throw named(e);
        }
    }

    private SqlException named(SqlException error) {
        return error.within("column \"" + field.name() + "\"");
    }

    private boolean readDirectly(JsonParser parser, JsonToken token) {
        if (kind.isInteger()) {
            if (token != JsonToken.VALUE_NUMBER_INT || parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
                return false;
            }
            ((LongColumn.Builder) builder).append(Values.checkRange(parser.getLongValue(), kind));
            return true;
        }
        if (kind == Kind.DOUBLE && token.isNumeric()) {
            double value = parser.getDoubleValue();
            boolean ordinary = value != 0 && Double.isFinite(value);
            if (ordinary) {
                takeDouble(value);
            }
            return ordinary;
        }
        if (token.isBoolean()) {
            return takeBoolean(token == JsonToken.VALUE_TRUE);
        }
        if (kind == Kind.TEXT && token == JsonToken.VALUE_STRING) {
            return readAscii(parser.getStringCharacters(), parser.getStringOffset(), parser.getStringLength());
        }
        return kind == Kind.NUMERIC
                && token.isNumeric()
                && readDecimal(parser.getStringCharacters(), parser.getStringOffset(), parser.getStringLength());
    }

    private Object convert(JsonParser parser, JsonToken token, byte[] data, int parserStart) {
        if (kind == Kind.JSONB) {
            return Jsonb.read(parser);
        }
        if (kind.isArray() && token == JsonToken.START_ARRAY) {
            return readArray(parser, data, parserStart);
        }
        if (token.isStructStart()) {
            if (kind != Kind.TEXT) {
                String found = token == JsonToken.START_ARRAY ? "an array" : "an object";
                throw SqlState.INVALID_TEXT_REPRESENTATION.error("expected %s but found %s", type, found);
            }
            int start = parserStart + (int) parser.currentLocation().getByteOffset() - 1;
            int end =
                    parserStart + (int) parser.skipChildren().currentLocation().getByteOffset();
            return Values.fit(new String(data, start, end - start, UTF_8), type);
        }
        String text = parser.getString();
        if (token.isNumeric() && kind.isTemporal()) {
            throw SqlState.INVALID_DATETIME_FORMAT.error(
                    "expected %s as text but found the number %s, whose unit is not known", type, text);
        }
        if (token == JsonToken.VALUE_NUMBER_FLOAT && kind.isInteger()) {
            // Producers without an integer type write 5 as 5.0.
            text = TextForm.format(Numerics.canonical((Number) TextForm.parse(text, Type.NUMERIC)), Kind.NUMERIC);
        }
        return TextForm.parse(text, type);
    }

    private ArrayValue readArray(JsonParser parser, byte[] data, int parserStart) {
        JsonColumn element = new JsonColumn(new Field(field.name(), type.element()), 0);
        List<@Nullable Object> elements = new ArrayList<>();
        for (JsonToken token = parser.nextToken(); token != JsonToken.END_ARRAY; token = parser.nextToken()) {
            elements.add(token == JsonToken.VALUE_NULL ? null : element.convert(parser, token, data, parserStart));
        }
        return new ArrayValue(kind.element(), elements);
    }

    private boolean readAscii(char[] characters, int from, int length) {
        if (scratch.length < length) {
            scratch = new byte[length];
        }
        int all = 0;
        for (int i = 0; i < length; i++) {
            all |= characters[from + i];
            scratch[i] = (byte) characters[from + i];
        }
        if (all < 0x80) {
            takeAscii(scratch, 0, length);
        }
        return all < 0x80;
    }

    private boolean readDigits(byte[] data, int from, int to) {
        if (from == to || to - from > MAX_LONG_DIGITS) {
            return false;
        }
        long value = 0;
        for (int at = from; at < to; at++) {
            if (data[at] < '0' || data[at] > '9') {
                return false;
            }
            value = value * 10 + data[at] - '0';
        }
        ((LongColumn.Builder) builder).append(Values.checkRange(value, kind));
        return true;
    }

    /** Takes a number with no exponent, if {@link #takeDecimal} does. */
    private boolean readDecimal(char[] characters, int from, int length) {
        boolean negative = characters[from] == '-';
        long unscaled = 0;
        int digits = 0;
        int scale = 0;
        for (int at = from + (negative ? 1 : 0); at < from + length; at++) {
            if (characters[at] == '.') {
                scale = from + length - at - 1;
            } else if (characters[at] >= '0' && characters[at] <= '9') {
                unscaled = unscaled * 10 + characters[at] - '0';
                digits++;
            } else {
                return false;
            }
        }
        return takeDecimal(negative ? -unscaled : unscaled, digits, scale);
    }

    /** Takes {@code unscaled / 10^scale}, written with so many digits, if it needs no rounding and surely fits. */
    boolean takeDecimal(long unscaled, int digits, int scale) {
        if (kind.isInteger() && scale == 0) {
            ((LongColumn.Builder) builder).append(Values.checkRange(unscaled, kind));
            return true;
        }
        boolean declared = type.precision() != Type.ANY;
        int padding = declared ? type.scale() - scale : 0;
        if (kind != Kind.NUMERIC
                || padding < 0
                || digits + padding > Math.min(MAX_LONG_DIGITS, declared ? type.precision() : MAX_LONG_DIGITS)) {
            return false;
        }
        long padded = unscaled;
        for (int zero = 0; zero < padding; zero++) {
            padded *= 10;
        }
        ((NumericColumn.Builder) builder).append(padded, scale + padding);
        return true;
    }

    boolean isDouble() {
        return kind == Kind.DOUBLE;
    }

    void takeDouble(double value) {
        ((LongColumn.Builder) builder).append(Floats.encode(value));
    }

    boolean takeBoolean(boolean value) {
        if (kind == Kind.BOOLEAN) {
            ((LongColumn.Builder) builder).append(value ? 1 : 0);
        }
        return kind == Kind.BOOLEAN;
    }

    /** Takes a string of ASCII characters, which for most kinds is the value's text. */
    void takeAscii(byte[] ascii, int from, int to) {
        if (kind == Kind.TEXT && (type.precision() == Type.ANY || to - from <= type.precision())) {
            ((BytesColumn.Builder) builder).append(ascii, from, to);
        } else {
            String text = new String(ascii, from, to - from, UTF_8);
            Values.append(builder, kind == Kind.JSONB ? Jsonb.of(text) : TextForm.parse(text, type));
        }
    }
}
