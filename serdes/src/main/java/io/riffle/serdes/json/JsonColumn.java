package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Json;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.IsoTimes;
import io.riffle.serdes.row.Meaning;
import io.riffle.serdes.row.Placeholder;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.Selection;
import io.riffle.serdes.row.Utf8;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads JSON values into one column. The usual forms go straight in; all others go by its {@link Converter}. */
final class JsonColumn {
    private static final int MAX_LONG_DIGITS = 18;

    private final Converter converter;
    private final Type type;
    private final Kind kind;
    private final RowBuffer rows;
    private final int place;
    private final ColumnBuilder builder;
    private final boolean mayLack;
    /** What a timestamp must be a multiple of, to need no rounding. */
    private final long timeUnit;

    private byte[] scratch = new byte[64];

    private ConnectSchema schema = ConnectSchema.NONE;

    /** Whether strings are text, and not bytes in base64. */
    private boolean plainStrings = true;

    JsonColumn(Selection selection, RowBuffer rows, int place) {
        this.converter = selection.converter(place);
        this.type = converter.type();
        this.kind = type.kind();
        this.rows = rows;
        this.place = place;
        this.builder = rows.builder(place);
        this.mayLack = selection.mayLack(place);
        this.timeUnit = kind.isTimestamp() && type.precision() != Type.ANY ? Times.unitOf(type) : 1;
    }

    /** Takes what a schema says of the values from now on. */
    void mean(ConnectSchema described) {
        schema = described;
        plainStrings =
                described.meaning().kind() != Kind.BYTEA && described.meaning().kind() != Kind.NUMERIC;
    }

    /** Reads the value that starts at the parser's token. */
    void read(Span span, JsonToken token, byte[] data) {
        try {
            if (mayLack && JsonPlaceholder.isAt(span, token, data)) {
                span.parser().skipChildren();
                rows.leaveOut(place);
            } else if (!readDirectly(span.parser(), token)) {
                Values.append(builder, convert(converter, schema, span, token, data));
            }
        } catch (SqlException e) {
            throw converter.named(e);
        }
    }

    /** Reads bytes that are not JSON but the value's text. */
    void readPlain(byte[] data, int from, int to) {
        try {
            if (!kind.isInteger() || !readDigits(data, from, to)) {
                String text = Utf8.decode(data, from, to);
                Values.append(builder, converter.fromText(text, Meaning.of(kind)));
            }
        } catch (SqlException e) {
            throw converter.named(e);
        }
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
        if ((kind == Kind.TEXT || kind.isTemporal()) && token == JsonToken.VALUE_STRING) {
            return readAscii(parser.getStringCharacters(), parser.getStringOffset(), parser.getStringLength());
        }
        return kind == Kind.NUMERIC
                && token.isNumeric()
                && readDecimal(parser.getStringCharacters(), parser.getStringOffset(), parser.getStringLength());
    }

    private static Object convert(Converter target, ConnectSchema described, Span span, JsonToken token, byte[] data) {
        JsonParser parser = span.parser();
        Meaning meaning = described.meaning();
        Kind wanted = target.type().kind();
        if (token == JsonToken.VALUE_STRING) {
            return target.fromJsonString(parser.getString(), meaning);
        }
        if (token.isNumeric()) {
            return target.fromNumber(parser.getString(), meaning);
        }
        if (token.isBoolean()) {
            return target.fromValue(token == JsonToken.VALUE_TRUE, Kind.BOOLEAN);
        }
        if (described.isCoded() && (wanted.isDocument() || wanted == Kind.TEXT)) {
            return target.fromValue(Jsonb.of(described.decode(Jsonb.read(parser).tree())), Kind.JSONB);
        }
        if (wanted == Kind.JSONB) {
            return Jsonb.read(parser);
        }
        if (wanted == Kind.JSON) {
            return Json.parse(Utf8.decode(data, span.tokenStart(), span.skipValue()));
        }
        if (wanted == Kind.TEXT) {
            return Values.fit(Utf8.decode(data, span.tokenStart(), span.skipValue()), target.type());
        }
        if (wanted.isArray() && token == JsonToken.START_ARRAY) {
            return readArray(target.element(), described.element(), span, data);
        }
        if (wanted.isNumber() && token == JsonToken.START_OBJECT) {
            return ConnectSchema.variableDecimal(Jsonb.read(parser).tree(), target);
        }
        throw target.unexpected(token == JsonToken.START_ARRAY ? "an array" : "an object");
    }

    private static ArrayValue readArray(Converter element, ConnectSchema described, Span span, byte[] data) {
        List<@Nullable Object> elements = new ArrayList<>();
        for (JsonToken token = span.parser().nextToken();
                token != JsonToken.END_ARRAY;
                token = span.parser().nextToken()) {
            elements.add(token == JsonToken.VALUE_NULL ? null : convert(element, described, span, token, data));
        }
        return new ArrayValue(element.type().kind(), elements);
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
            takeText(scratch, 0, length);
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
        if (kind.isTemporal() && scale == 0) {
            Values.append(builder, converter.fromInteger(unscaled, schema.meaning()));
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

    /** Takes a string in well-formed UTF-8, which for most kinds is the value's text. */
    void takeText(byte[] text, int from, int to) {
        if (mayLack && Placeholder.isText(text, from, to)) {
            rows.leaveOut(place);
            return;
        }
        if (plainStrings && kind == Kind.TEXT && (type.precision() == Type.ANY || to - from <= type.precision())) {
            ((BytesColumn.Builder) builder).append(text, from, to);
            return;
        }
        long point = plainStrings ? IsoTimes.read(text, from, to, kind) : IsoTimes.DECLINED;
        if (point == IsoTimes.DECLINED || point % timeUnit != 0) {
            Values.append(
                    builder, converter.fromJsonString(new String(text, from, to - from, UTF_8), schema.meaning()));
        } else {
            ((LongColumn.Builder) builder).append(point);
        }
    }
}
