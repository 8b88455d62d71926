package io.riffle.compaction.sink;

import io.riffle.core.batch.Column;
import io.riffle.core.batch.Decimals;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.iceberg.types.Type.PrimitiveType;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** SQL types and values as Iceberg's. Nothing is rounded: a type with no match becomes its text, and a value is refused. */
final class ColumnTypes {
    private static final int MAX_DECIMAL_DIGITS = 38;

    private ColumnTypes() {}

    static PrimitiveType toIceberg(Type type) {
        return switch (type.kind()) {
            case BOOLEAN -> Types.BooleanType.get();
            case SMALLINT, INTEGER -> Types.IntegerType.get();
            case BIGINT -> Types.LongType.get();
            case NUMERIC -> isHeldAsText(type) ? Types.StringType.get() : decimal(type);
            case REAL -> Types.FloatType.get();
            case DOUBLE -> Types.DoubleType.get();
            case BYTEA -> Types.BinaryType.get();
            case UUID -> Types.UUIDType.get();
            case DATE -> Types.DateType.get();
            case TIMESTAMP -> Types.TimestampType.withoutZone();
            case TIMESTAMPTZ -> Types.TimestampType.withZone();
            case TIME -> Types.TimeType.get();
            default -> Types.StringType.get();
        };
    }

    /** Whether the column holds the text of values that are not text, and so does not sort as they do. */
    static boolean isHeldAsText(Type type) {
        boolean fitsDecimal = type.precision() == Type.ANY
                ? type.scale() != Type.ANY && type.scale() <= MAX_DECIMAL_DIGITS
                : declaredDigits(type) <= MAX_DECIMAL_DIGITS;
        return type.kind() == Kind.INTERVAL
                || type.kind().isDocument()
                || type.kind().isArray()
                || (type.kind() == Kind.NUMERIC && !fitsDecimal);
    }

    /** PostgreSQL allows a scale below zero or above the precision, and Iceberg does not. */
    private static int declaredDigits(Type type) {
        return Math.max(type.precision() - Math.min(type.scale(), 0), type.scale());
    }

    private static Types.DecimalType decimal(Type type) {
        return Types.DecimalType.of(
                type.precision() == Type.ANY ? MAX_DECIMAL_DIGITS : declaredDigits(type), Math.max(type.scale(), 0));
    }

    /** A value that is not null, in Iceberg's internal representation, or null if the Iceberg type cannot hold it. */
    static @Nullable Object convert(Column column, int row, Kind kind, PrimitiveType target) {
        Object value = Values.getNonNull(column, kind, row);
        return switch (kind) {
            case BOOLEAN, BIGINT, DOUBLE, TEXT, UNKNOWN, UUID -> value;
            case SMALLINT, INTEGER -> Math.toIntExact((Long) value);
            case REAL -> ((Double) value).floatValue();
            case BYTEA -> ByteBuffer.wrap((byte[]) value);
            case NUMERIC ->
                target instanceof Types.DecimalType decimal ? fit(value, decimal) : TextForm.format(value, kind);
            case DATE -> Times.isInfinite((Long) value) ? null : (Object) Math.toIntExact((Long) value);
            case TIMESTAMP, TIMESTAMPTZ -> Times.isInfinite((Long) value) ? null : value;
            case TIME -> (Long) value >= Times.MICROS_PER_DAY ? null : value;
            default -> TextForm.format(value, kind);
        };
    }

    private static @Nullable BigDecimal fit(Object value, Types.DecimalType type) {
        if (!(value instanceof BigDecimal finite)
                || (finite.scale() > type.scale() && Decimals.stripZeros(finite).scale() > type.scale())) {
            return null;
        }
        BigDecimal scaled = finite.setScale(type.scale());
        return scaled.precision() <= type.precision() ? scaled : null;
    }
}
