package io.riffle.serdes.row;

import io.riffle.core.plan.Conventions;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a schema says that a value is.
 *
 * @param unit for a time that is written as a number, what that counts
 */
public record Meaning(Type type, Conventions.@Nullable Unit unit) {
    /** Where there is no schema. */
    public static final Meaning UNKNOWN = of(Kind.UNKNOWN);

    private static final int MAX_PRECISION = 1000;

    public static Meaning of(Kind kind) {
        return new Meaning(Type.of(kind), null);
    }

    public static Meaning counting(Kind kind, Conventions.Unit unit) {
        return new Meaning(Type.of(kind), unit);
    }

    /** Digits in two's complement. The precision is 0 if it is not known. */
    public static Meaning decimal(int precision, int scale) {
        boolean declarable = precision > 0 && precision <= MAX_PRECISION && scale >= 0 && scale <= precision;
        return new Meaning(Type.numeric(declarable ? precision : Type.ANY, scale), null);
    }

    /** The meaning of a logical type of Kafka Connect or Debezium, but for decimals, which have parameters. */
    public static Optional<Meaning> ofConnectName(String name) {
        return Optional.ofNullable(
                switch (name) {
                    case "org.apache.kafka.connect.data.Date", "io.debezium.time.Date" ->
                        counting(Kind.DATE, Conventions.Unit.DAYS);
                    case "org.apache.kafka.connect.data.Time", "io.debezium.time.Time" ->
                        counting(Kind.TIME, Conventions.Unit.MILLISECONDS);
                    case "io.debezium.time.MicroTime" -> counting(Kind.TIME, Conventions.Unit.MICROSECONDS);
                    case "io.debezium.time.NanoTime" -> counting(Kind.TIME, Conventions.Unit.NANOSECONDS);
                    case "org.apache.kafka.connect.data.Timestamp" ->
                        counting(Kind.TIMESTAMPTZ, Conventions.Unit.MILLISECONDS);
                    case "io.debezium.time.Timestamp" -> counting(Kind.TIMESTAMP, Conventions.Unit.MILLISECONDS);
                    case "io.debezium.time.MicroTimestamp" -> counting(Kind.TIMESTAMP, Conventions.Unit.MICROSECONDS);
                    case "io.debezium.time.NanoTimestamp" -> counting(Kind.TIMESTAMP, Conventions.Unit.NANOSECONDS);
                    case "io.debezium.time.MicroDuration" -> counting(Kind.INTERVAL, Conventions.Unit.MICROSECONDS);
                    case "io.debezium.time.NanoDuration" -> counting(Kind.INTERVAL, Conventions.Unit.NANOSECONDS);
                    case "io.debezium.time.IsoDate" -> of(Kind.DATE);
                    case "io.debezium.time.IsoTime" -> of(Kind.TIME);
                    case "io.debezium.time.IsoTimestamp" -> of(Kind.TIMESTAMP);
                    case "io.debezium.time.ZonedTimestamp" -> of(Kind.TIMESTAMPTZ);
                    case "io.debezium.time.Interval" -> of(Kind.INTERVAL);
                    case "io.debezium.data.Json" -> of(Kind.JSONB);
                    case "io.debezium.data.Uuid" -> of(Kind.UUID);
                    default -> null;
                });
    }

    public Kind kind() {
        return type.kind();
    }
}
