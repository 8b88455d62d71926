package io.riffle.serdes.avro;

import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.plan.Conventions;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Counts;
import io.riffle.serdes.row.Meaning;
import io.riffle.serdes.row.Utf8;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Optional;
import org.apache.avro.Schema;

/** Reads the next value into a column. For a null it appends nothing. */
@FunctionalInterface
interface FieldReader {
    void read(AvroInput in, ColumnBuilder column);

    /** The usual pairs of types go straight in, and all others as boxed values. */
    static FieldReader of(Schema schema, Converter column) {
        if (schema.isUnion() && !Branches.anyNamed(schema)) {
            FieldReader[] branches =
                    schema.getTypes().stream().map(branch -> of(branch, column)).toArray(FieldReader[]::new);
            return (in, builder) -> branches[in.readIndex(branches.length)].read(in, builder);
        }
        return direct(schema, column).orElseGet(() -> {
            ValueReaders.Reader reader = ValueReaders.of(schema, column);
            return (in, builder) -> {
                Object value = reader.read(in);
                if (value != null) {
                    Values.append(builder, value);
                }
            };
        });
    }

    private static Optional<FieldReader> direct(Schema schema, Converter column) {
        Type type = column.type();
        Kind kind = type.kind();
        Meaning meaning = AvroTypes.meaning(schema);
        Conventions.Unit unit = meaning.unit();
        boolean whole = schema.getType() == Schema.Type.INT || schema.getType() == Schema.Type.LONG;
        if (whole && kind.isInteger()) {
            return Optional.of(
                    (in, builder) -> ((LongColumn.Builder) builder).append(Values.checkRange(in.readLong(), kind)));
        }
        if (unit != null
                && type.precision() == Type.ANY
                && kind != Kind.INTERVAL
                && (kind == meaning.kind()
                        || (kind.isTimestamp() && meaning.kind().isTimestamp()))) {
            return Optional.of(
                    (in, builder) -> ((LongColumn.Builder) builder).append(Counts.toStored(in.readLong(), unit, kind)));
        }
        if (schema.getType() == Schema.Type.DOUBLE && kind == Kind.DOUBLE) {
            return Optional.of((in, builder) -> ((LongColumn.Builder) builder).append(Floats.encode(in.readDouble())));
        }
        if (schema.getType() == Schema.Type.STRING && kind == Kind.TEXT) {
            return Optional.of(text(column));
        }
        boolean sameScale = kind == Kind.NUMERIC
                && type.precision() != Type.ANY
                && meaning.kind() == Kind.NUMERIC
                && meaning.type().scale() == type.scale();
        return sameScale ? Optional.of(decimal(schema, column)) : Optional.empty();
    }

    private static FieldReader text(Converter column) {
        int limit = column.type().precision() == Type.ANY
                ? Type.UNLIMITED
                : column.type().precision();
        return (in, builder) -> {
            int from = in.take(in.readLong());
            if (in.position() - from <= limit && Utf8.isAscii(in.data(), from, in.position())) {
                ((BytesColumn.Builder) builder).append(in.data(), from, in.position());
            } else {
                Values.append(builder, column.fromValue(Utf8.decode(in.data(), from, in.position()), Kind.TEXT));
            }
        };
    }

    private static FieldReader decimal(Schema schema, Converter column) {
        int scale = column.type().scale();
        long bound = BigInteger.TEN.pow(Math.min(column.type().precision(), 18)).longValueExact();
        return (in, builder) -> {
            int from = in.takeBytes(schema);
            int to = in.position();
            long digits = bound;
            if (to > from && to - from <= Long.BYTES) {
                digits = in.data()[from];
                for (int at = from + 1; at < to; at++) {
                    digits = digits << Byte.SIZE | (in.data()[at] & 0xFF);
                }
            }
            if (digits < bound && digits > -bound) {
                ((NumericColumn.Builder) builder).append(digits, scale);
            } else {
                Values.append(builder, column.fromDigits(Arrays.copyOfRange(in.data(), from, to), scale));
            }
        };
    }
}
