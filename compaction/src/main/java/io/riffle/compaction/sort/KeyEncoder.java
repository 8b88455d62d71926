package io.riffle.compaction.sort;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import io.riffle.core.batch.Floats;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.UUID;
import java.util.function.Function;
import org.apache.iceberg.Accessor;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortField;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/**
 * Turns rows, in Iceberg's internal representation, into keys whose unsigned bytes are in the rows' sort order.
 *
 * <pre>
 * key  = part*
 * part = 0 | 1 value | 2        null first, a value, null last; a descending value has every bit flipped
 * </pre>
 *
 * Numbers are big-endian with the sign bit flipped; NaN is the greatest float, and -0 is less than 0. Text and bytes end
 * in 0 0, and hold a zero as 0 255. So no part starts with another, and equal keys mean identical values.
 */
public final class KeyEncoder {
    /** Greater than the first byte of any part. */
    public static final int AFTER_ALL = 3;

    private final Part[] parts;

    private record Part(
            Accessor<StructLike> source, Function<Object, ?> transform, Type type, boolean descending, int nullMark) {}

    private KeyEncoder(Part[] parts) {
        this.parts = parts;
    }

    /** For rows of the given schema, which holds at least the order's columns. */
    public static KeyEncoder of(Schema schema, SortOrder order) {
        return new KeyEncoder(
                order.fields().stream().map(field -> part(schema, field)).toArray(Part[]::new));
    }

    public static KeyEncoder ascending(Schema schema, Collection<Integer> fieldIds) {
        return new KeyEncoder(fieldIds.stream()
                .map(id -> new Part(schema.accessorForField(id), value -> value, schema.findType(id), false, 0))
                .toArray(Part[]::new));
    }

    @SuppressWarnings("unchecked") // The order was bound to the schema, so the transform takes the column's values.
    private static Part part(Schema schema, SortField field) {
        Type source = schema.findType(field.sourceId());
        Transform<Object, ?> transform = (Transform<Object, ?>) field.transform();
        return new Part(
                schema.accessorForField(field.sourceId()),
                transform.bind(source),
                transform.getResultType(source),
                field.direction() == SortDirection.DESC,
                field.nullOrder() == NullOrder.NULLS_FIRST ? 0 : 2);
    }

    public void encode(StructLike row, Bytes key) {
        for (int part = 0; part < parts.length; part++) {
            encodePart(part, parts[part].source.get(row), key);
        }
    }

    public void encodePart(int index, @Nullable Object source, Bytes key) {
        Part part = parts[index];
        Object value = source == null ? null : part.transform.apply(source);
        if (value == null) {
            key.write(part.nullMark);
            return;
        }
        key.write(1);
        int start = key.size();
        writeValue(part.type, value, key);
        if (part.descending) {
            byte[] bytes = key.array();
            for (int at = start; at < key.size(); at++) {
                bytes[at] = (byte) ~bytes[at];
            }
        }
    }

    private static void writeValue(Type type, Object value, Bytes key) {
        switch (type.typeId()) {
            case BOOLEAN -> key.write((Boolean) value ? 1 : 0);
            case INTEGER, DATE -> key.writeInt((Integer) value ^ Integer.MIN_VALUE);
            case LONG, TIME, TIMESTAMP, TIMESTAMP_NANO -> key.writeLong((Long) value ^ Long.MIN_VALUE);
            case FLOAT, DOUBLE -> key.writeLong(Floats.encode(((Number) value).doubleValue()) ^ Long.MIN_VALUE);
            case DECIMAL -> {
                BigInteger digits = ((BigDecimal) value).unscaledValue();
                key.writeLong(digits.shiftRight(Long.SIZE).longValue() ^ Long.MIN_VALUE);
                key.writeLong(digits.longValue());
            }
            case UUID -> {
                key.writeLong(((UUID) value).getMostSignificantBits());
                key.writeLong(((UUID) value).getLeastSignificantBits());
            }
            case STRING -> writeEscaped(value.toString().getBytes(UTF_8), key);
            case FIXED, BINARY -> writeEscaped(ByteBuffers.toByteArray((ByteBuffer) value), key);
            default -> throw new LakeException(Reason.UNSUPPORTED, "cannot compare values of type " + type);
        }
    }

    private static void writeEscaped(byte[] value, Bytes key) {
        int from = 0;
        for (int at = 0; at < value.length; at++) {
            if (value[at] == 0) {
                key.write(value, from, at + 1 - from);
                key.write(0xFF);
                from = at + 1;
            }
        }
        key.write(value, from, value.length - from);
        key.write(0);
        key.write(0);
    }
}
