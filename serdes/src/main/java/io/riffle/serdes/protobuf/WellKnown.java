package io.riffle.serdes.protobuf;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.DynamicMessage;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import io.riffle.serdes.row.Converter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The types of message that stand for one value of SQL. */
enum WellKnown {
    TIMESTAMP(Kind.TIMESTAMPTZ, "google.protobuf.Timestamp"),
    DURATION(Kind.INTERVAL, "google.protobuf.Duration"),
    DATE(Kind.DATE, "google.type.Date"),
    TIME_OF_DAY(Kind.TIME, "google.type.TimeOfDay"),
    DECIMAL_TEXT(Kind.NUMERIC, "google.type.Decimal"),
    DECIMAL_DIGITS(Kind.NUMERIC, "confluent.type.Decimal");

    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final long NANOS_PER_MICRO = 1000;

    private final Kind kind;
    private final String fullName;

    WellKnown(Kind kind, String fullName) {
        this.kind = kind;
        this.fullName = fullName;
    }

    static Optional<WellKnown> of(Descriptor type) {
        String name = BuiltIns.nameOf(type);
        return Stream.of(values()).filter(known -> known.fullName.equals(name)).findFirst();
    }

    /** Whether it is one such as {@code StringValue}, whose one field is its value. */
    static boolean isWrapper(Descriptor type) {
        return BuiltIns.nameOf(type)
                .matches("google\\.protobuf\\.(Double|Float|U?Int32|U?Int64|Bool|String|Bytes)Value");
    }

    Kind kind() {
        return kind;
    }

    /** Null for a date or a decimal that has no part set. */
    @Nullable
    Object read(DynamicMessage message, Converter column) {
        List<Object> parts = message.getDescriptorForType().getFields().stream()
                .map(message::getField)
                .toList();
        IntToLongFunction number = place -> ((Number) parts.get(place)).longValue();
        return switch (this) {
            case TIMESTAMP -> column.fromValue(timestamp(number.applyAsLong(0), number.applyAsLong(1)), kind);
            case DURATION ->
                column.fromValue(Interval.ofMicros(micros(number.applyAsLong(0), number.applyAsLong(1))), kind);
            case DATE ->
                parts.equals(List.of(0, 0, 0))
                        ? null
                        : column.fromValue(
                                TextForm.parse(
                                        String.format(Locale.ROOT, "%04d-%02d-%02d", parts.toArray()), Type.of(kind)),
                                kind);
            case TIME_OF_DAY ->
                column.fromValue(
                        TextForm.parse(String.format(Locale.ROOT, "%d:%02d:%02d.%09d", parts.toArray()), Type.of(kind)),
                        kind);
            case DECIMAL_TEXT ->
                parts.get(0).equals("")
                        ? null
                        : column.fromValue(TextForm.parse((String) parts.get(0), Type.NUMERIC), kind);
            case DECIMAL_DIGITS ->
                ((ByteString) parts.get(0)).isEmpty()
                        ? null
                        : column.fromDigits(((ByteString) parts.get(0)).toByteArray(), (int) number.applyAsLong(2));
        };
    }

    static long timestamp(long seconds, long nanos) {
        return Times.timestamp(0, micros(seconds, nanos));
    }

    /** Nanoseconds are rounded. */
    private static long micros(long seconds, long nanos) {
        long most = Long.MAX_VALUE / Times.MICROS_PER_SECOND - 1;
        if (seconds > most || seconds < -most || Math.abs(nanos) >= NANOS_PER_SECOND) {
            throw SqlState.DATETIME_FIELD_OVERFLOW.error(
                    "%s seconds and %s nanoseconds are out of range", seconds, nanos);
        }
        return seconds * Times.MICROS_PER_SECOND + Math.floorDiv(nanos + NANOS_PER_MICRO / 2, NANOS_PER_MICRO);
    }
}
