package io.riffle.core.type;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Pattern;
import tools.jackson.core.io.NumberOutput;

/** Values to and from text, as PostgreSQL's input and output functions have them. */
public final class TextForm {
    private static final Pattern INTEGER = Pattern.compile("[+-]?[0-9]+");
    private static final Pattern DECIMAL =
            Pattern.compile("[+-]?([0-9]++(\\.[0-9]*+)?|\\.[0-9]++)([eE][+-]?[0-9]{1,9})?");
    private static final Pattern ZERO = Pattern.compile("[+-]?[0.]*+([eE].*)?");
    private static final Pattern HEX_UUID = Pattern.compile("([0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4}");
    private static final int MAX_QUOTED_LENGTH = 100;
    static final int MAX_NUMBER_LENGTH = 150_000;

    private TextForm() {}

    /** The value that a text stands for, with the type's modifiers applied. */
    public static Object parse(String text, Type type) {
        Kind kind = type.kind();
        Object value = switch (kind) {
            case TEXT, CHAR, UNKNOWN -> checkText(text);
            case JSON -> Json.parse(checkText(text));
            case BOOLEAN -> parseBoolean(text.strip());
            case SMALLINT, INTEGER, BIGINT -> parseInteger(text.strip(), kind);
            case NUMERIC, REAL, DOUBLE -> parseNumber(text.strip(), kind);
            case BYTEA -> parseBytes(text);
            case UUID -> parseUuid(text);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> TimeText.parse(text.strip(), kind);
            case INTERVAL -> IntervalText.parse(text.strip());
            case JSONB -> Jsonb.parse(text);
            default -> ArrayText.parse(text, kind.element());
        };
        return Values.fit(value, type);
    }

    public static String format(Object value, Kind kind) {
        return switch (kind) {
            case BOOLEAN, SMALLINT, INTEGER, BIGINT, TEXT, CHAR, UNKNOWN, UUID, JSONB, JSON -> value.toString();
            case NUMERIC -> value instanceof BigDecimal finite ? finite.toPlainString() : value.toString();
            case REAL, DOUBLE -> formatFloat((Double) value, kind);
            case BYTEA -> "\\x" + HexFormat.of().formatHex((byte[]) value);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> TimeText.format((Long) value, kind, false);
            case INTERVAL -> IntervalText.format((Interval) value);
            default -> ArrayText.format((ArrayValue) value);
        };
    }

    /** As {@link #format}, which is the cast to text, but with a boolean as one letter. */
    public static String output(Object value, Kind kind) {
        return value instanceof Boolean flag ? (flag ? "t" : "f") : format(value, kind);
    }

    /** As {@link #format}, but with timestamps in the ISO form that {@code to_json} gives them. */
    public static String formatForJson(Object value, Kind kind) {
        return kind.isTimestamp() ? TimeText.format((Long) value, kind, true) : format(value, kind);
    }

    /** A user's text in quotes, cut to a length fit for a message. */
    public static String quote(String text) {
        String cut = Values.truncate(text, MAX_QUOTED_LENGTH);
        return '"' + cut + (cut.length() < text.length() ? "...\"" : "\"");
    }

    static SqlException invalid(String text, Kind kind) {
        SqlState state = kind.isTemporal() ? SqlState.INVALID_DATETIME_FORMAT : SqlState.INVALID_TEXT_REPRESENTATION;
        return state.error("invalid input syntax for type %s: %s", kind.sqlName(), quote(text));
    }

    private static SqlException outOfRange(String text, Kind kind) {
        return SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error(
                "value %s is out of range for type %s", quote(text), kind.sqlName());
    }

    /** Half a surrogate pair has no UTF-8 form, and would be stored as a question mark. */
    static String checkText(String text) {
        for (int at = 0; at < text.length(); ) {
            int character = text.codePointAt(at);
            if (character >= Character.MIN_SURROGATE && character <= Character.MAX_SURROGATE) {
                throw SqlState.CHARACTER_NOT_IN_REPERTOIRE.error("text holds half of a Unicode surrogate pair");
            }
            at += Character.charCount(character);
        }
        return text;
    }

    private static boolean parseBoolean(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1" -> true;
            case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0" -> false;
            default -> throw invalid(text, Kind.BOOLEAN);
        };
    }

    private static long parseInteger(String text, Kind kind) {
        if (!INTEGER.matcher(text).matches()) {
            throw invalid(text, kind);
        }
        try {
            return Values.checkRange(Long.parseLong(text), kind);
        } catch (NumberFormatException | SqlException e) {
            throw outOfRange(text, kind);
        }
    }

    private static Number parseNumber(String text, Kind kind) {
        if (!DECIMAL.matcher(text).matches()) {
            return switch (text.toLowerCase(Locale.ROOT)) {
                case "nan" -> Double.NaN;
                case "infinity", "+infinity", "inf", "+inf" -> Double.POSITIVE_INFINITY;
                case "-infinity", "-inf" -> Double.NEGATIVE_INFINITY;
                default -> throw invalid(text, kind);
            };
        }
        if (text.length() > MAX_NUMBER_LENGTH) {
            throw outOfRange(text, kind);
        }
        if (kind == Kind.NUMERIC) {
            return Numerics.checkRange(new BigDecimal(text));
        }
        double value = kind == Kind.REAL ? Float.parseFloat(text) : Double.parseDouble(text);
        if (Double.isInfinite(value) || (value == 0 && !ZERO.matcher(text).matches())) {
            throw outOfRange(text, kind);
        }
        return value;
    }

    /** The fewest digits that read back as the same float. Java 17's own conversion sometimes gives more. */
    private static String formatFloat(double value, Kind kind) {
        if (!Double.isFinite(value)) {
            return Double.toString(value);
        }
        if (value == 0) {
            return 1 / value < 0 ? "-0" : "0";
        }
        boolean isReal = kind == Kind.REAL;
        String shortest = isReal ? NumberOutput.toString((float) value, true) : NumberOutput.toString(value, true);
        BigDecimal decimal = new BigDecimal(shortest).stripTrailingZeros();
        if (decimal.precision() == 2) {
            // The shortest form above has at least two digits, which the smallest subnormals do not need.
            BigDecimal oneDigit = decimal.round(new MathContext(1));
            decimal = (isReal ? oneDigit.floatValue() : oneDigit.doubleValue()) == value ? oneDigit : decimal;
        }
        for (int digits = decimal.precision() + 1; isHalfway(decimal, value, isReal); digits++) {
            decimal = new BigDecimal(value, new MathContext(digits, RoundingMode.HALF_EVEN)).stripTrailingZeros();
        }
        int exponent = decimal.precision() - decimal.scale() - 1;
        if (exponent >= -4 && exponent < (isReal ? 6 : 15)) {
            return decimal.toPlainString();
        }
        String mantissa = decimal.scaleByPowerOfTen(-exponent).toPlainString();
        return mantissa + (exponent < 0 ? "e-" : "e+") + (Math.abs(exponent) < 10 ? "0" : "") + Math.abs(exponent);
    }

    /** PostgreSQL never prints a number that lies exactly between two floats, though it would read back rightly. */
    private static boolean isHalfway(BigDecimal decimal, double value, boolean isReal) {
        if (Math.abs(value) < (isReal ? 0x1p24 : 0x1p53)) {
            return false;
        }
        BigDecimal off = decimal.subtract(new BigDecimal(value));
        double direction = off.signum() * Double.MAX_VALUE;
        double gap = (isReal ? Math.nextAfter((float) value, direction) : Math.nextAfter(value, direction)) - value;
        return Double.isFinite(gap) && off.add(off).compareTo(new BigDecimal(gap)) == 0;
    }

    private static byte[] parseBytes(String text) {
        try {
            return text.startsWith("\\x")
                    ? HexFormat.of().parseHex(text.substring(2).replaceAll("\\s", ""))
                    : unescape(text);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw invalid(text, Kind.BYTEA);
        }
    }

    private static byte[] unescape(String text) {
        byte[] source = text.getBytes(UTF_8);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int at = 0;
        while (at < source.length) {
            if (source[at] != '\\' || source[at + 1] == '\\') {
                bytes.write(source[at]);
                at += source[at] == '\\' ? 2 : 1;
            } else {
                String octal = new String(source, at + 1, 3, UTF_8);
                if (!octal.matches("[0-3][0-7][0-7]")) {
                    throw invalid(text, Kind.BYTEA);
                }
                bytes.write(Integer.parseInt(octal, 8));
                at += 4;
            }
        }
        return bytes.toByteArray();
    }

    private static UUID parseUuid(String text) {
        String bare = text.startsWith("{") && text.endsWith("}") ? text.substring(1, text.length() - 1) : text;
        if (!HEX_UUID.matcher(bare).matches()) {
            throw invalid(text, Kind.UUID);
        }
        String hex = bare.replace("-", "");
        return new UUID(HexFormat.fromHexDigitsToLong(hex, 0, 16), HexFormat.fromHexDigitsToLong(hex, 16, 32));
    }
}
