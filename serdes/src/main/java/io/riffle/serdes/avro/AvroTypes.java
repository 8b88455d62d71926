package io.riffle.serdes.avro;

import io.riffle.core.plan.Conventions;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.serdes.row.Meaning;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.avro.Schema;

/** What Avro's types mean in SQL. */
final class AvroTypes {
    static final String CONNECT_NAME = "connect.name";
    static final String CONNECT_TYPE = "connect.type";

    /** Marks a string that holds a numeric. */
    static final String SQL_TYPE = "riffle.type";

    /** On a field, the name of a column that is no Avro name. */
    static final String SQL_NAME = "riffle.name";

    private static final int UUID_BYTES = 16;
    private static final int DURATION_BYTES = 12;

    private AvroTypes() {}

    /** The type of the column that a schema gives. */
    static Type columnType(Schema schema) {
        Schema value = withoutNull(schema);
        if (value.getType() == Schema.Type.ARRAY) {
            Schema items = withoutNull(value.getElementType());
            boolean nested = items.getType() == Schema.Type.ARRAY
                    || (columnType(items).kind() == Kind.JSONB && items.getType() != Schema.Type.STRING);
            return nested ? Type.JSONB : columnType(items).array();
        }
        Type type = meaning(value).type();
        return type.precision() == Type.ANY ? Type.of(type.kind()) : type;
    }

    /** The other branch of a union with null, or else the schema itself. */
    static Schema withoutNull(Schema schema) {
        List<Schema> branches = schema.isUnion()
                ? schema.getTypes().stream()
                        .filter(branch -> branch.getType() != Schema.Type.NULL)
                        .toList()
                : List.of();
        return branches.size() == 1 ? branches.get(0) : schema;
    }

    static Meaning meaning(Schema schema) {
        String logical = Objects.requireNonNullElse(schema.getProp("logicalType"), "");
        Optional<Meaning> connect = Meaning.ofConnectName(Objects.requireNonNullElse(schema.getProp(CONNECT_NAME), ""));
        return switch (schema.getType()) {
            case BOOLEAN -> Meaning.of(Kind.BOOLEAN);
            case INT, LONG ->
                time(logical)
                        .or(() -> connect.filter(named -> named.unit() != null))
                        .orElseGet(() -> integer(schema));
            case FLOAT -> Meaning.of(Kind.REAL);
            case DOUBLE -> Meaning.of(Kind.DOUBLE);
            case STRING ->
                connect.filter(named -> named.unit() == null)
                        .orElseGet(() -> Meaning.of(
                                logical.equals("uuid")
                                        ? Kind.UUID
                                        : "numeric".equals(schema.getProp(SQL_TYPE)) ? Kind.NUMERIC : Kind.TEXT));
            case ENUM, NULL -> Meaning.of(Kind.TEXT);
            case BYTES, FIXED -> bytes(schema, logical);
            case RECORD -> Meaning.of(isVariableDecimal(schema) ? Kind.NUMERIC : Kind.JSONB);
            case ARRAY, MAP, UNION -> Meaning.of(Kind.JSONB);
        };
    }

    private static Meaning integer(Schema schema) {
        boolean small = "int16".equals(schema.getProp(CONNECT_TYPE)) || "int8".equals(schema.getProp(CONNECT_TYPE));
        return Meaning.of(schema.getType() == Schema.Type.LONG ? Kind.BIGINT : small ? Kind.SMALLINT : Kind.INTEGER);
    }

    private static Optional<Meaning> time(String logical) {
        Conventions.Unit unit = logical.endsWith("-millis")
                ? Conventions.Unit.MILLISECONDS
                : logical.endsWith("-micros") ? Conventions.Unit.MICROSECONDS : Conventions.Unit.NANOSECONDS;
        return Optional.ofNullable(
                switch (logical) {
                    case "date" -> Meaning.counting(Kind.DATE, Conventions.Unit.DAYS);
                    case "time-millis", "time-micros" -> Meaning.counting(Kind.TIME, unit);
                    case "timestamp-millis", "timestamp-micros", "timestamp-nanos" ->
                        Meaning.counting(Kind.TIMESTAMPTZ, unit);
                    case "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos" ->
                        Meaning.counting(Kind.TIMESTAMP, unit);
                    default -> null;
                });
    }

    private static Meaning bytes(Schema schema, String logical) {
        int size = schema.getType() == Schema.Type.FIXED ? schema.getFixedSize() : -1;
        return switch (logical) {
            case "decimal" -> Meaning.decimal(number(schema, "precision"), number(schema, "scale"));
            case "big-decimal" -> Meaning.of(size < 0 ? Kind.NUMERIC : Kind.BYTEA);
            case "uuid" -> Meaning.of(size == UUID_BYTES ? Kind.UUID : Kind.BYTEA);
            case "duration" -> Meaning.of(size == DURATION_BYTES ? Kind.INTERVAL : Kind.BYTEA);
            default -> Meaning.of(Kind.BYTEA);
        };
    }

    private static int number(Schema schema, String property) {
        String text = String.valueOf(schema.getObjectProp(property));
        return text.matches("-?[0-9]{1,9}") ? Integer.parseInt(text) : 0;
    }

    /** Debezium's form of a numeric that declares no scale. */
    static boolean isVariableDecimal(Schema record) {
        return record.getName().equals("VariableScaleDecimal")
                && record.getFields().stream()
                        .map(field -> field.schema().getType())
                        .toList()
                        .equals(List.of(Schema.Type.INT, Schema.Type.BYTES));
    }

    /** The names by which columns meet the fields of a record. */
    static List<String> names(Schema record) {
        return record.getFields().stream()
                .map(field -> Objects.requireNonNullElse(field.getProp(SQL_NAME), field.name()))
                .toList();
    }

    /** The record that holds the columns: the value itself or its elements, or the row within its envelope. */
    static Optional<Schema> rowOf(Schema value, Table.Envelope envelope) {
        Optional<Schema> record = Optional.of(withoutNull(value)).filter(AvroTypes::isRecord);
        if (envelope != Table.Envelope.DEBEZIUM && envelope != Table.Envelope.DIFF) {
            return holdsRecords(withoutNull(value))
                    ? Optional.of(withoutNull(withoutNull(value).getElementType()))
                    : record;
        }
        return record.map(event -> event.getField(envelope == Table.Envelope.DIFF ? "row" : "after"))
                .map(field -> withoutNull(field.schema()))
                .filter(AvroTypes::isRecord);
    }

    /** A schema of bytes, for a value that has so many and does not say so. */
    static Schema asFixed(Schema bytes, int length) {
        Schema fixed = Schema.createFixed("Bytes", null, null, length);
        bytes.getObjectProps().forEach(fixed::addProp);
        return fixed;
    }

    /** Whether it is an array of records. */
    static boolean holdsRecords(Schema schema) {
        return schema.getType() == Schema.Type.ARRAY && isRecord(withoutNull(schema.getElementType()));
    }

    static boolean isRecord(Schema schema) {
        return schema.getType() == Schema.Type.RECORD;
    }
}
