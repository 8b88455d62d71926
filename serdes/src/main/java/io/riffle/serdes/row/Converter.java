package io.riffle.serdes.row;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Conventions;
import io.riffle.core.type.Field;
import io.riffle.core.type.Json;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Base64;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns what a message holds into a value of one column, boxed as {@link Values} lists them. The schema's {@link
 * Meaning} goes first and then the table's {@link Conventions}. Where neither settles a value, it is an error that names
 * the option that would.
 */
public final class Converter {
    /** For the values within a {@code jsonb} value. */
    public static final Converter JSONB = new Converter(new Field("", Type.JSONB), Conventions.NONE, false);

    private static final Pattern COUNT = Pattern.compile("-?[0-9]++(\\.[0-9]++)?");
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]++={0,2}");

    private final Field column;
    private final Type type;
    private final Kind kind;
    private final Conventions conventions;
    private final boolean debezium;
    private final Conventions.@Nullable Unit unit;

    Converter(Field column, Conventions conventions, boolean debezium) {
        this.column = column;
        this.type = column.type();
        this.kind = type.kind();
        this.conventions = conventions;
        this.debezium = debezium;
        this.unit = conventions.unitOf(column).orElse(debezium && kind == Kind.DATE ? Conventions.Unit.DAYS : null);
    }

    public Type type() {
        return type;
    }

    /** For the elements of an array column. */
    public Converter element() {
        return new Converter(new Field(column.name(), type.element()), conventions, debezium);
    }

    /** The failure with its column. */
    public SqlException named(SqlException error) {
        return error.within("column \"" + column.name() + "\"");
    }

    /** Converts a value of some kind, mostly as a cast through its text would. */
    public Object fromValue(Object value, Kind from) {
        if (from == kind || (from.isTimestamp() && kind.isTimestamp()) || (from == Kind.REAL && kind == Kind.DOUBLE)) {
            return Values.fit(value, type);
        }
        if (kind == Kind.JSONB) {
            return Jsonb.from(value, from);
        }
        if (kind == Kind.JSON) {
            return Json.from(value, from);
        }
        String text = TextForm.formatForJson(value, from);
        return from.isNumber() ? fromNumber(text, Meaning.UNKNOWN) : TextForm.parse(text, type);
    }

    public Object fromInteger(long value, Meaning meaning) {
        if (kind.isInteger()) {
            return Values.checkRange(value, kind);
        }
        if (meaning.unit() != null && !kind.isNumber()) {
            return fromValue(Counts.toValue(value, meaning.unit(), meaning.kind()), meaning.kind());
        }
        return kind.isTemporal() && unit != null && !(takesCompactTimes() && value >= CompactTimes.LEAST)
                ? Values.fit(Counts.toValue(value, unit, kind), type)
                : fromValue(value, Kind.BIGINT);
    }

    /** Takes a number in its digits. */
    public Object fromNumber(String text, Meaning meaning) {
        if (meaning.unit() != null && !kind.isNumber()) {
            return fromValue(Counts.toValue(finite(text), meaning.unit(), meaning.kind()), meaning.kind());
        }
        if (kind.isTemporal()) {
            Optional<String> calendar = takesCompactTimes() ? CompactTimes.expand(text) : Optional.empty();
            if (calendar.isPresent()) {
                return TextForm.parse(calendar.get(), type);
            }
            if (unit == null) {
                throw unknownUnit(text);
            }
            return Values.fit(Counts.toValue(finite(text), unit, kind), type);
        }
        if (kind.isDocument()) {
            return fromValue(TextForm.parse(text, Type.NUMERIC), Kind.NUMERIC);
        }
        if (kind.isInteger() && text.chars().anyMatch(each -> each == '.' || each == 'e' || each == 'E')) {
            // Producers without an integer type write 5 as 5.0.
            return TextForm.parse(TextForm.format(Numerics.canonical(finite(text)), Kind.NUMERIC), type);
        }
        return TextForm.parse(text, type);
    }

    private BigDecimal finite(String text) {
        if (TextForm.parse(text, Type.NUMERIC) instanceof BigDecimal number) {
            return number;
        }
        throw SqlState.INVALID_TEXT_REPRESENTATION.error("expected %s but found %s", type, text);
    }

    private SqlException unknownUnit(String number) {
        return SqlState.INVALID_DATETIME_FORMAT.error(
                "expected %s as text but found the number %s, whose unit is not known; state it with the option timestamp_unit%s",
                type,
                Values.truncate(number, 40),
                kind == Kind.DATE ? " = '" + column.name() + " days', or another unit" : "");
    }

    /** Takes a string that is text, and not bytes in some encoding. */
    public Object fromText(String text, Meaning meaning) {
        if (kind.isDocument()) {
            return meaning.kind().isDocument() ? TextForm.parse(text, type) : fromValue(text, Kind.TEXT);
        }
        boolean mayBeCount = kind.isTemporal() && (kind != Kind.INTERVAL || unit != null);
        if (!mayBeCount || !COUNT.matcher(text).matches()) {
            return TextForm.parse(JavaSpellings.toSql(text, kind, debezium), type);
        }
        Optional<String> calendar = kind.isTimestamp() ? CompactTimes.expand(text) : Optional.empty();
        if (calendar.isPresent() && unit != null) {
            throw SqlState.INVALID_DATETIME_FORMAT.error(
                    "%s may be %s or a number of %s; read the column as text, and convert it in the view",
                    TextForm.quote(text), calendar.get(), unit.name().toLowerCase(Locale.ROOT));
        }
        return fromNumber(text, Meaning.UNKNOWN);
    }

    /** Whether a number such as 20240229 is a date. As a count of days it would lie 55,000 years ahead. */
    private boolean takesCompactTimes() {
        return (kind == Kind.DATE || kind.isTimestamp()) && (unit == null || unit == Conventions.Unit.DAYS);
    }

    /** Takes a string of JSON, which has no other way to hold bytes and the decimals that Connect writes as bytes. */
    public Object fromJsonString(String text, Meaning meaning) {
        if (meaning.kind() == Kind.BYTEA || meaning.kind() == Kind.NUMERIC) {
            return fromBytes(base64(text), meaning);
        }
        if (kind == Kind.BYTEA) {
            return bytes(text, meaning);
        }
        if (meaning.kind() != Kind.UNKNOWN) {
            return fromText(text, meaning);
        }
        return switch (kind) {
            case NUMERIC -> decimal(text);
            case JSONB, JSON -> debezium ? jsonOrString(text) : fromValue(text, Kind.TEXT);
            default -> fromText(text, meaning);
        };
    }

    /** Whether strings are bytes in an encoding that the table states, or must state. */
    public boolean decodesStrings() {
        return kind == Kind.BYTEA && (debezium || conventions.bytes() != Conventions.Encoding.UNSTATED);
    }

    /** Debezium writes bytes in base64 unless a schema calls them a string, and then its settings decide. */
    private Object bytes(String text, Meaning meaning) {
        return switch (conventions.bytes()) {
            case BASE64 -> base64(text);
            case HEX -> TextForm.parse("\\x" + text, type);
            case TEXT -> TextForm.parse(text, type);
            case UNSTATED -> {
                if (!debezium || text.startsWith("\\x")) {
                    yield TextForm.parse(text, type);
                }
                if (meaning.kind() != Kind.UNKNOWN) {
                    throw SqlState.INVALID_TEXT_REPRESENTATION.error(
                            "the bytes are written as a string; set the option bytea_encoding to 'base64', 'hex' or 'text'");
                }
                yield base64(text);
            }
        };
    }

    private Object decimal(String text) {
        if (conventions.decimals() == Conventions.Encoding.BASE64) {
            if (type.scale() == Type.ANY) {
                throw SqlState.INVALID_TEXT_REPRESENTATION.error(
                        "a base64 decimal with no schema takes its scale from its column; declare that as numeric(p, s)");
            }
            return fromBytes(base64(text), Meaning.decimal(0, type.scale()));
        }
        boolean mayBeBase64 = conventions.decimals() == Conventions.Encoding.UNSTATED
                && text.length() % 4 == 0
                && BASE64.matcher(text).matches()
                && !text.equals("Infinity")
                && (debezium || text.endsWith("="));
        if (mayBeBase64) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error(
                    "%s may be a decimal in base64, and no schema says so; set the option decimal_encoding to 'base64' or 'text'",
                    TextForm.quote(text));
        }
        return TextForm.parse(JavaSpellings.toSql(text, kind, debezium), type);
    }

    /** Debezium writes a JSON column as a string that holds its text. */
    private Object jsonOrString(String text) {
        try {
            return TextForm.parse(text, type);
        } catch (SqlException e) {
            return fromValue(text, Kind.TEXT);
        }
    }

    public Object fromBytes(byte[] bytes, Meaning meaning) {
        if (meaning.kind() == Kind.NUMERIC) {
            return fromDigits(bytes, meaning.type().scale());
        }
        return kind.isText() ? TextForm.parse(Utf8.decode(bytes, 0, bytes.length), type) : fromValue(bytes, Kind.BYTEA);
    }

    /** Takes a decimal's digits in two's complement. */
    public Object fromDigits(byte[] digits, int scale) {
        if (digits.length == 0 || digits.length > 1 << 16) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error("a decimal cannot have %s bytes", digits.length);
        }
        return fromValue(Numerics.checkRange(new BigDecimal(new BigInteger(digits), scale)), Kind.NUMERIC);
    }

    public static byte[] base64(String text) {
        try {
            boolean urlSafe = text.indexOf('-') >= 0 || text.indexOf('_') >= 0;
            return (urlSafe ? Base64.getUrlDecoder() : Base64.getDecoder()).decode(text);
        } catch (IllegalArgumentException e) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error("%s is not base64", TextForm.quote(text));
        }
    }

    /** Takes text that nothing but the column's type and the table's options describe. */
    public Object fromPlainText(String text) {
        if (kind == Kind.BYTEA) {
            return bytes(text, Meaning.UNKNOWN);
        }
        return kind == Kind.NUMERIC ? decimal(text) : fromText(text, Meaning.of(kind));
    }

    /** Takes bytes that are the value itself: its text, unless the column is of bytes. */
    public Object fromRaw(byte[] data, int from, int to) {
        return kind == Kind.BYTEA
                ? Arrays.copyOfRange(data, from, to)
                : fromText(Utf8.decode(data, from, to), Meaning.of(kind));
    }

    /** The failure for a value of a shape that the column cannot take. */
    public SqlException unexpected(String found) {
        return SqlState.INVALID_TEXT_REPRESENTATION.error("expected %s but found %s", type, found);
    }
}
