package io.riffle.pgwire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import io.riffle.sql.system.PgType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Values to and from the bytes that PostgreSQL's send and receive functions have. */
final class BinaryForm {

    /** Dates and timestamps count from the year 2000 there. */
    private static final long ORIGIN_DAY = LocalDate.of(2000, 1, 1).toEpochDay();

    private static final int JSONB_VERSION = 1;
    private static final int NEGATIVE = 0x4000;
    private static final int NAN = 0xC000;
    private static final int INFINITY = 0xD000;
    private static final int MINUS_INFINITY = 0xF000;
    private static final int MAX_SCALE = 0x3FFF;

    private BinaryForm() {}

    static void write(ByteBuf out, Object value, Type type) {
        switch (type.kind()) {
            case BOOLEAN -> out.writeBoolean((Boolean) value);
            case SMALLINT -> out.writeShort(((Long) value).intValue());
            case INTEGER -> out.writeInt(((Long) value).intValue());
            case BIGINT, TIME -> out.writeLong((Long) value);
            case REAL -> out.writeFloat(((Double) value).floatValue());
            case DOUBLE -> out.writeDouble((Double) value);
            case NUMERIC -> writeNumeric(out, (Number) value);
            case BYTEA -> out.writeBytes((byte[]) value);
            case UUID ->
                out.writeLong(((UUID) value).getMostSignificantBits())
                        .writeLong(((UUID) value).getLeastSignificantBits());
            case DATE -> {
                long day = (Long) value;
                out.writeInt(
                        Times.isInfinite(day)
                                ? day > 0 ? Integer.MAX_VALUE : Integer.MIN_VALUE
                                : (int) (day - ORIGIN_DAY));
            }
            case TIMESTAMP, TIMESTAMPTZ -> {
                long point = (Long) value;
                out.writeLong(Times.isInfinite(point) ? point : point - ORIGIN_DAY * Times.MICROS_PER_DAY);
            }
            case INTERVAL ->
                out.writeLong(((Interval) value).micros())
                        .writeInt(((Interval) value).days())
                        .writeInt(((Interval) value).months());
            case JSONB -> out.writeByte(JSONB_VERSION).writeCharSequence(value.toString(), UTF_8);
            case TEXT, CHAR, JSON, UNKNOWN -> out.writeCharSequence(value.toString(), UTF_8);
            default -> writeArray(out, (ArrayValue) value, type.element());
        }
    }

    /** The same after its length, which is -1 for null. */
    static void writeSized(ByteBuf out, @Nullable Object value, Type type) {
        int start = out.writeInt(-1).writerIndex();
        if (value != null) {
            write(out, value, type);
            out.setInt(start - Integer.BYTES, out.writerIndex() - start);
        }
    }

    private static void writeArray(ByteBuf out, ArrayValue array, Type element) {
        List<? extends @Nullable Object> values = array.elements();
        out.writeInt(values.isEmpty() ? 0 : 1)
                .writeInt(values.stream().anyMatch(Objects::isNull) ? 1 : 0)
                .writeInt(PgType.oidOf(element));
        if (!values.isEmpty()) {
            out.writeInt(values.size()).writeInt(1);
        }
        values.forEach(value -> writeSized(out, value, element));
    }

    /** Digits of the base 10,000, after their number, the power of the first, the sign and the scale. */
    private static void writeNumeric(ByteBuf out, Number number) {
        if (!(number instanceof BigDecimal value)) {
            double special = number.doubleValue();
            out.writeInt(0)
                    .writeShort(Double.isNaN(special) ? NAN : special > 0 ? INFINITY : MINUS_INFINITY)
                    .writeShort(0);
            return;
        }
        int scale = Math.max(0, value.scale());
        int fractions = (scale + 3) / 4;
        String digits = value.signum() == 0
                ? ""
                : value.abs().setScale(4 * fractions).unscaledValue().toString();
        digits = "0".repeat(Math.floorMod(-digits.length(), 4)) + digits;
        int count = digits.length() / 4;
        int weight = count == 0 ? 0 : count - fractions - 1;
        while (count > 0 && digits.startsWith("0000", 4 * (count - 1))) {
            count--;
        }
        out.writeShort(count)
                .writeShort(weight)
                .writeShort(value.signum() < 0 ? NEGATIVE : 0)
                .writeShort(scale);
        for (int place = 0; place < count; place++) {
            out.writeShort(Integer.parseInt(digits, 4 * place, 4 * place + 4, 10));
        }
    }

    /** Takes all the bytes. */
    static Object read(ByteBuffer in, Kind kind) {
        try {
            Object value = readValue(in, kind);
            if (in.hasRemaining()) {
                throw invalid(kind);
            }
            return value;
        } catch (BufferUnderflowException | IndexOutOfBoundsException e) {
            throw invalid(kind);
        }
    }

    private static SqlException invalid(Kind kind) {
        return SqlState.INVALID_BINARY_REPRESENTATION.error("incorrect binary data format for type %s", kind.sqlName());
    }

    private static Object readValue(ByteBuffer in, Kind kind) {
        return switch (kind) {
            case BOOLEAN -> in.get() != 0;
            case SMALLINT -> (long) in.getShort();
            case INTEGER -> (long) in.getInt();
            case BIGINT -> in.getLong();
            case REAL -> (double) in.getFloat();
            case DOUBLE -> in.getDouble();
            case NUMERIC -> readNumeric(in);
            case BYTEA -> {
                byte[] bytes = new byte[in.remaining()];
                in.get(bytes);
                yield bytes;
            }
            case UUID -> new UUID(in.getLong(), in.getLong());
            case DATE -> {
                int day = in.getInt();
                yield day == Integer.MAX_VALUE
                        ? Long.MAX_VALUE
                        : day == Integer.MIN_VALUE ? Long.MIN_VALUE : Times.checkDate(ORIGIN_DAY + day);
            }
            case TIMESTAMP, TIMESTAMPTZ -> {
                long point = in.getLong();
                yield Times.isInfinite(point) ? point : Times.timestamp(ORIGIN_DAY, point);
            }
            case TIME -> {
                long time = in.getLong();
                if (time < 0 || time > Times.MICROS_PER_DAY) {
                    throw SqlState.DATETIME_FIELD_OVERFLOW.error("time out of range");
                }
                yield time;
            }
            case INTERVAL -> {
                long micros = in.getLong();
                int days = in.getInt();
                yield new Interval(in.getInt(), days, micros);
            }
            case TEXT, CHAR, JSON, JSONB, UNKNOWN -> {
                if (kind == Kind.JSONB && in.get() != JSONB_VERSION) {
                    throw invalid(kind);
                }
                yield TextForm.parse(Message.decode(in), Type.of(kind));
            }
            default -> readArray(in, kind);
        };
    }

    private static ArrayValue readArray(ByteBuffer in, Kind kind) {
        int dimensions = in.getInt();
        in.getInt();
        int oid = in.getInt();
        if (dimensions > 1) {
            throw ArrayValue.multidimensional();
        }
        if (dimensions < 0
                || PgType.typeOf(oid, -1)
                        .filter(type -> type.kind() == kind.element())
                        .isEmpty()) {
            throw invalid(kind);
        }
        int count = dimensions == 0 ? 0 : in.getInt();
        if (dimensions == 1 && in.getInt() != 1 && count > 0) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("an array that does not count from 1 is not supported");
        }
        List<@Nullable Object> elements = new ArrayList<>();
        while (elements.size() < count) {
            int length = in.getInt();
            elements.add(length == -1 ? null : read(in.slice(in.position(), length), kind.element()));
            in.position(in.position() + Math.max(0, length));
        }
        return new ArrayValue(kind.element(), elements);
    }

    private static Number readNumeric(ByteBuffer in) {
        int count = Short.toUnsignedInt(in.getShort());
        int weight = in.getShort();
        int sign = Short.toUnsignedInt(in.getShort());
        int scale = Short.toUnsignedInt(in.getShort());
        StringBuilder digits = new StringBuilder("0");
        for (int place = 0; place < count; place++) {
            int digit = in.getShort();
            if (digit < 0 || digit > 9999) {
                throw invalid(Kind.NUMERIC);
            }
            digits.append(Integer.toString(10_000 + digit), 1, 5);
        }
        if (sign == NAN || sign == INFINITY || sign == MINUS_INFINITY) {
            return sign == NAN ? Double.NaN : sign == INFINITY ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
        }
        if ((sign != 0 && sign != NEGATIVE) || scale > MAX_SCALE) {
            throw invalid(Kind.NUMERIC);
        }
        BigDecimal value = new BigDecimal(new BigInteger(digits.toString()), 4 * (count - 1 - weight))
                .setScale(scale, RoundingMode.DOWN);
        return Numerics.checkRange(sign == NEGATIVE ? value.negate() : value);
    }
}
