package io.riffle.serdes.protobuf;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Field;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Dialect;
import io.riffle.serdes.row.IsoIntervals;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Some columns of a view as a Protobuf message: its schema, and its bytes. A null is a field that is not set. */
public final class ProtobufRow {
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
    private static final int NANOS_PER_MICRO = 1000;

    private final String name;
    private final Field[] fields;
    private final int[] columns;
    private final Dialect dialect;

    public ProtobufRow(String name, List<Field> all, List<Integer> places, Dialect dialect) {
        this.dialect = dialect;
        this.name = name;
        this.fields = places.stream().map(all::get).toArray(Field[]::new);
        this.columns = places.stream().mapToInt(Integer::intValue).toArray();
    }

    /** The files that its schema needs. */
    Set<String> imports() {
        return Stream.of(fields)
                .flatMap(field -> switch (typeName(elementOf(field.type()))) {
                    case "google.protobuf.Timestamp" -> Stream.of("google/protobuf/timestamp.proto");
                    case "google.type.Date" -> Stream.of("google/type/date.proto");
                    case "google.type.TimeOfDay" -> Stream.of("google/type/timeofday.proto");
                    case "confluent.type.Decimal" -> Stream.of("confluent/meta.proto", "confluent/type/decimal.proto");
                    default -> Stream.<String>empty();
                })
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Its definition in a {@code .proto} file. Protobuf refuses two names that differ only in case and underscores. */
    String definition() {
        StringBuilder text = new StringBuilder("message " + name + " {\n");
        Set<String> taken = new HashSet<>();
        for (int place = 0; place < fields.length; place++) {
            String legal = FieldNames.legal(fields[place].name());
            while (!taken.add(legal.replace("_", "").toLowerCase(Locale.ROOT))) {
                legal += "_" + (place + 1);
            }
            Type type = elementOf(fields[place].type());
            List<String> options = new ArrayList<>();
            if (!legal.equals(fields[place].name())) {
                options.add(FieldNames.option(fields[place].name()));
            }
            if (isDecimal(type)) {
                options.add(scaleOption(type));
            }
            text.append(fields[place].type().kind().isArray() ? "  repeated " : "  optional ")
                    .append(typeName(type) + " " + legal + " = " + (place + 1))
                    .append(options.isEmpty() ? "" : " [" + String.join(", ", options) + "]")
                    .append(";\n");
        }
        return text + "}\n";
    }

    /** Connect's converter takes a decimal's scale from here. */
    private static String scaleOption(Type type) {
        return "(confluent.field_meta) = {params: [{key: \"scale\", value: \"" + type.scale() + "\"}]}";
    }

    private static Type elementOf(Type type) {
        return type.kind().isArray() ? type.element() : type;
    }

    /** Confluent's clients do not agree on the file that has its type, so for all but Connect a decimal is a string. */
    private boolean isDecimal(Type type) {
        return dialect == Dialect.CONNECT && type.kind() == Kind.NUMERIC && type.scale() >= 0;
    }

    private String typeName(Type type) {
        return switch (type.kind()) {
            case BOOLEAN -> "bool";
            case SMALLINT, INTEGER -> "int32";
            case BIGINT -> "int64";
            case REAL -> "float";
            case DOUBLE -> "double";
            case BYTEA -> "bytes";
            case DATE -> "google.type.Date";
            case TIME -> "google.type.TimeOfDay";
            case TIMESTAMP, TIMESTAMPTZ -> "google.protobuf.Timestamp";
            default -> isDecimal(type) ? "confluent.type.Decimal" : "string";
        };
    }

    ProtoOutput write(ProtoOutput out, Batch rows, int row) {
        for (int place = 0; place < columns.length; place++) {
            Column column = rows.column(columns[place]);
            Type type = fields[place].type();
            try {
                if (!column.isNull(row)) {
                    write(out, place + 1, Values.getNonNull(column, type.kind(), row), type);
                }
            } catch (SqlException e) {
                throw e.within("column \"" + fields[place].name() + "\"");
            }
        }
        return out;
    }

    private void write(ProtoOutput out, int number, @Nullable Object value, Type type) {
        if (value == null) {
            throw SqlState.DATA_EXCEPTION.error(
                    "Protobuf's arrays cannot hold NULL; remove it in the view, or make the array jsonb");
        }
        switch (type.kind()) {
            case BOOLEAN -> out.varint(number, (Boolean) value ? 1 : 0);
            case SMALLINT, INTEGER, BIGINT -> out.varint(number, (Long) value);
            case REAL -> out.fixed(number, Float.floatToIntBits(((Double) value).floatValue()), Float.BYTES);
            case DOUBLE -> out.fixed(number, Double.doubleToLongBits((Double) value), Double.BYTES);
            case BYTEA -> out.bytes(number, (byte[]) value);
            case DATE -> {
                LocalDate date = LocalDate.ofEpochDay(checked((Long) value, value, type));
                out.message(
                        number,
                        new ProtoOutput()
                                .varint(1, date.getYear())
                                .varint(2, date.getMonthValue())
                                .varint(3, date.getDayOfMonth()));
            }
            case TIME -> {
                long seconds = (Long) value / Times.MICROS_PER_SECOND;
                out.message(
                        number,
                        new ProtoOutput()
                                .varint(1, seconds / 3600)
                                .varint(2, seconds / 60 % 60)
                                .varint(3, seconds % 60)
                                .varint(4, nanos((Long) value)));
            }
            case TIMESTAMP, TIMESTAMPTZ -> {
                checked(Times.dayOf((Long) value), value, type);
                out.message(
                        number,
                        new ProtoOutput()
                                .varint(1, Math.floorDiv((Long) value, Times.MICROS_PER_SECOND))
                                .varint(2, nanos((Long) value)));
            }
            case NUMERIC -> writeNumeric(out, number, value, type);
            case INTERVAL -> out.text(number, IsoIntervals.format((Interval) value));
            case TEXT, CHAR, UNKNOWN, UUID, JSONB, JSON -> out.text(number, TextForm.format(value, type.kind()));
            default -> ((ArrayValue) value).elements().forEach(element -> write(out, number, element, type.element()));
        }
    }

    private void writeNumeric(ProtoOutput out, int number, Object value, Type type) {
        if (!isDecimal(type)) {
            out.text(number, TextForm.format(value, Kind.NUMERIC));
        } else if (value instanceof BigDecimal finite) {
            BigDecimal scaled = finite.setScale(type.scale());
            out.message(
                    number,
                    new ProtoOutput()
                            .bytes(1, scaled.unscaledValue().toByteArray())
                            .varint(2, scaled.precision())
                            .varint(3, type.scale()));
        } else {
            throw unfit(value, type);
        }
    }

    private static long nanos(long micros) {
        return Math.floorMod(micros, Times.MICROS_PER_SECOND) * NANOS_PER_MICRO;
    }

    private long checked(long day, Object value, Type type) {
        if (day < FIRST_DAY || day > LAST_DAY) {
            throw unfit(value, type);
        }
        return day;
    }

    private SqlException unfit(Object value, Type type) {
        return SqlState.DATA_EXCEPTION.error(
                "%s cannot hold %s; cast the column to text in the view",
                typeName(type), TextForm.quote(TextForm.format(value, type.kind())));
    }
}
