package io.riffle.core.type;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Single values as objects, for literals, answers and functions that have no faster form.
 *
 * <p>A boolean is a {@link Boolean}; integers, dates and times are {@link Long}s; floats are {@link Double}s; a numeric
 * is as in {@link NumericColumn}; and the rest are {@link String}, {@code byte[]}, {@link UUID}, {@link Interval},
 * {@link Jsonb}, {@link Json} and {@link ArrayValue}.
 */
public final class Values {
    private Values() {}

    public static @Nullable Object get(Column column, Kind kind, int row) {
        return column.isNull(row) ? null : getNonNull(column, kind, row);
    }

    public static Object getNonNull(Column column, Kind kind, int row) {
        if (column instanceof LongColumn longs) {
            return fromLong(longs.get(row), kind);
        }
        if (column instanceof BytesColumn bytes) {
            return kind == Kind.TEXT ? bytes.text(row) : fromBytes(bytes.get(row), kind);
        }
        return ((NumericColumn) column).get(row);
    }

    static Object fromLong(long value, Kind kind) {
        return switch (kind) {
            case BOOLEAN -> value != 0;
            case REAL, DOUBLE -> Floats.decode(value);
            default -> value;
        };
    }

    static Object fromBytes(byte[] bytes, Kind kind) {
        return switch (kind) {
            case TEXT, CHAR, UNKNOWN -> new String(bytes, UTF_8);
            case JSON -> new Json(new String(bytes, UTF_8));
            case BYTEA -> bytes;
            case UUID -> {
                ByteBuffer halves = ByteBuffer.wrap(bytes);
                yield new UUID(halves.getLong(), halves.getLong());
            }
            case INTERVAL -> Interval.fromBytes(bytes, 0);
            case JSONB -> new Jsonb(bytes);
            default -> ArrayValue.fromBytes(bytes, kind.element());
        };
    }

    /** Compares two values as SQL does. */
    public static int compare(Object left, Object right, Kind kind) {
        if (left instanceof BigDecimal x && right instanceof BigDecimal y) {
            return x.compareTo(y);
        }
        return switch (kind.storage()) {
            case LONG -> Long.compare(toLong(canonical(left, kind)), toLong(canonical(right, kind)));
            case NUMERIC -> Double.compare(left instanceof Double x ? x : 0, right instanceof Double y ? y : 0);
            default -> Arrays.compareUnsigned(toBytes(canonical(left, kind)), toBytes(canonical(right, kind)));
        };
    }

    /** The one form of all the values that SQL calls equal to this one. */
    public static Object canonical(Object value, Kind kind) {
        return switch (kind) {
            case REAL, DOUBLE -> (Double) value + 0.0;
            case NUMERIC -> Numerics.canonical((Number) value);
            case INTERVAL -> ((Interval) value).canonical();
            case JSONB -> ((Jsonb) value).canonical();
            case CHAR -> withoutPadding((String) value);
            default -> value instanceof ArrayValue array ? array.canonical() : value;
        };
    }

    private static String withoutPadding(String text) {
        int end = text.length();
        while (end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        return text.substring(0, end);
    }

    public static void append(ColumnBuilder builder, @Nullable Object value) {
        if (value == null) {
            builder.appendNull();
        } else if (builder instanceof LongColumn.Builder longs) {
            longs.append(toLong(value));
        } else if (builder instanceof NumericColumn.Builder numerics) {
            numerics.append((Number) value);
        } else {
            ((BytesColumn.Builder) builder).append(toBytes(value));
        }
    }

    public static Column column(Kind kind, List<? extends @Nullable Object> values) {
        ColumnBuilder builder = kind.storage().builder(values.size());
        for (Object value : values) {
            append(builder, value);
        }
        return builder.build();
    }

    static long toLong(Object value) {
        if (value instanceof Double real) {
            return Floats.encode(real);
        }
        return value instanceof Boolean flag ? (flag ? 1 : 0) : (Long) value;
    }

    static byte[] toBytes(Object value) {
        if (value instanceof Jsonb json) {
            return json.toBytes();
        }
        if (value instanceof ArrayValue array) {
            return array.toBytes();
        }
        if (value instanceof String || value instanceof Json) {
            return value.toString().getBytes(UTF_8);
        }
        if (value instanceof UUID id) {
            return ByteBuffer.allocate(16)
                    .putLong(id.getMostSignificantBits())
                    .putLong(id.getLeastSignificantBits())
                    .array();
        }
        return value instanceof Interval interval ? interval.toBytes() : (byte[]) value;
    }

    /** The integer, if its kind can hold it. */
    public static long checkRange(long value, Kind kind) {
        if ((kind == Kind.INTEGER && value != (int) value) || (kind == Kind.SMALLINT && value != (short) value)) {
            throw outOfRange(kind);
        }
        return value;
    }

    public static SqlException outOfRange(Kind kind) {
        return SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error("%s out of range", kind.sqlName());
    }

    /** Applies a type's modifiers as storing into a column does: it rounds, and refuses what is too long. */
    public static Object fit(Object value, Type type) {
        if (type.precision() == Type.ANY) {
            return value;
        }
        if (value instanceof ArrayValue array) {
            return array.map(array.element(), element -> fit(element, type.element()));
        }
        return switch (type.kind()) {
            case NUMERIC -> Numerics.fit((Number) value, type);
            case TEXT, CHAR -> {
                String text = (String) value;
                String cut = truncate(text, type.precision());
                if (!text.substring(cut.length()).chars().allMatch(character -> character == ' ')) {
                    throw SqlState.STRING_DATA_RIGHT_TRUNCATION.error("value too long for type %s", type);
                }
                yield type.kind() == Kind.CHAR
                        ? cut + " ".repeat(type.precision() - cut.codePointCount(0, cut.length()))
                        : cut;
            }
            default -> Times.round((Long) value, type);
        };
    }

    /** The first characters of a text, counted in code points. */
    public static String truncate(String text, int length) {
        boolean fits = text.length() <= length || text.codePointCount(0, text.length()) <= length;
        return fits ? text : text.substring(0, text.offsetByCodePoints(0, length));
    }
}
