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
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Single values as objects, for literals, answers and functions that have no faster form.
 *
 * <p>A boolean is a {@link Boolean}; integers, dates and times are {@link Long}s; floats are {@link Double}s; a numeric
 * is as in {@link NumericColumn}; and the rest are {@link String}, {@code byte[]}, {@link UUID} and {@link Interval}.
 */
public final class Values {
    private Values() {}

    public static @Nullable Object get(Column column, Kind kind, int row) {
        return column.isNull(row) ? null : getNonNull(column, kind, row);
    }

    public static Object getNonNull(Column column, Kind kind, int row) {
        return switch (kind) {
            case BOOLEAN -> ((LongColumn) column).get(row) != 0;
            case SMALLINT, INTEGER, BIGINT, DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> ((LongColumn) column).get(row);
            case REAL, DOUBLE -> Floats.decode(((LongColumn) column).get(row));
            case NUMERIC -> ((NumericColumn) column).get(row);
            case TEXT, UNKNOWN -> ((BytesColumn) column).text(row);
            case BYTEA -> ((BytesColumn) column).get(row);
            case UUID -> {
                ByteBuffer bytes = ByteBuffer.wrap(((BytesColumn) column).get(row));
                yield new UUID(bytes.getLong(), bytes.getLong());
            }
            case INTERVAL -> Interval.fromBytes(((BytesColumn) column).data(), ((BytesColumn) column).start(row));
        };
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

    private static long toLong(Object value) {
        if (value instanceof Double real) {
            return Floats.encode(real);
        }
        return value instanceof Boolean flag ? (flag ? 1 : 0) : (Long) value;
    }

    private static byte[] toBytes(Object value) {
        if (value instanceof String text) {
            return text.getBytes(UTF_8);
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
        return switch (type.kind()) {
            case NUMERIC -> Numerics.fit((Number) value, type);
            case TEXT -> {
                String text = (String) value;
                String cut = truncate(text, type.precision());
                if (!text.substring(cut.length()).chars().allMatch(character -> character == ' ')) {
                    throw SqlState.STRING_DATA_RIGHT_TRUNCATION.error("value too long for type %s", type);
                }
                yield cut;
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
