package io.riffle.starter.function;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A class that a function in Java can take and return, with the ways between its objects and the engine's values. */
record JavaType(Class<?> type, Kind kind, UnaryOperator<Object> reader, UnaryOperator<Object> writer) {
    private static final List<JavaType> ALL = List.of(
            of(Boolean.class, Kind.BOOLEAN, value -> (Boolean) value, flag -> flag),
            of(Short.class, Kind.SMALLINT, value -> ((Long) value).shortValue(), Short::longValue),
            of(Integer.class, Kind.INTEGER, value -> ((Long) value).intValue(), Integer::longValue),
            of(Long.class, Kind.BIGINT, value -> (Long) value, number -> number),
            of(Float.class, Kind.REAL, value -> ((Double) value).floatValue(), Float::doubleValue),
            of(Double.class, Kind.DOUBLE, value -> (Double) value, number -> number),
            of(BigDecimal.class, Kind.NUMERIC, JavaType::decimal, Numerics::checkRange),
            of(String.class, Kind.TEXT, value -> (String) value, text -> TextForm.parse(text, Type.TEXT)),
            of(byte[].class, Kind.BYTEA, value -> ((byte[]) value).clone(), bytes -> bytes),
            of(UUID.class, Kind.UUID, value -> (UUID) value, id -> id),
            of(
                    LocalDate.class,
                    Kind.DATE,
                    value -> LocalDate.ofEpochDay(finite(value)),
                    date -> Times.checkDate(date.toEpochDay())),
            of(
                    LocalDateTime.class,
                    Kind.TIMESTAMP,
                    value -> LocalDateTime.ofInstant(instant(value), ZoneOffset.UTC),
                    time -> micros(time.toInstant(ZoneOffset.UTC))),
            of(Instant.class, Kind.TIMESTAMPTZ, JavaType::instant, JavaType::micros));

    private static <T> JavaType of(Class<T> type, Kind kind, Function<Object, T> reader, Function<T, Object> writer) {
        return new JavaType(type, kind, reader::apply, object -> writer.apply(type.cast(object)));
    }

    static Optional<JavaType> of(Class<?> type) {
        return ALL.stream().filter(known -> known.type == type).findFirst();
    }

    Object toJava(Object value) {
        return reader.apply(value);
    }

    Object toSql(Object object) {
        return writer.apply(object);
    }

    private static BigDecimal decimal(Object value) {
        if (value instanceof BigDecimal finite) {
            return finite;
        }
        throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error("a BigDecimal cannot be %s", value);
    }

    private static long finite(Object value) {
        if (Times.isInfinite((Long) value)) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error("a date or time in Java cannot be infinite");
        }
        return (Long) value;
    }

    private static Instant instant(Object value) {
        return Instant.EPOCH.plus(finite(value), ChronoUnit.MICROS);
    }

    private static long micros(Instant time) {
        long secondsPerDay = Times.MICROS_PER_DAY / Times.MICROS_PER_SECOND;
        return Times.timestamp(
                Math.floorDiv(time.getEpochSecond(), secondsPerDay),
                Math.floorMod(time.getEpochSecond(), secondsPerDay) * Times.MICROS_PER_SECOND + time.getNano() / 1000);
    }
}
