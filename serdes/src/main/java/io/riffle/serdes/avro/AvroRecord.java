package io.riffle.serdes.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Field;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Dialect;
import io.riffle.serdes.row.IsoIntervals;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.avro.JsonProperties;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Some columns of a view as an Avro record: its schema, and its bytes. Every field may be null. */
public final class AvroRecord {
    static final String NAMESPACE = "io.riffle";

    /** What the systems that read Avro mostly take at most, for a numeric that has a scale but no declared precision. */
    private static final int USUAL_PRECISION = 38;

    private final Schema schema;
    private final Field[] fields;
    private final int[] columns;
    private final Dialect dialect;

    public AvroRecord(String name, List<Field> all, List<Integer> places, Dialect dialect) {
        this.dialect = dialect;
        fields = places.stream().map(all::get).toArray(Field[]::new);
        columns = places.stream().mapToInt(Integer::intValue).toArray();
        Set<String> taken = new HashSet<>();
        List<Schema.Field> written = new ArrayList<>();
        for (Field field : fields) {
            String legal = field.name().replaceAll("[^A-Za-z0-9_]", "_").replaceFirst("^(?![A-Za-z_])", "_");
            while (!taken.add(legal)) {
                legal += "_";
            }
            Schema.Field avro = optional(legal, schemaOf(field.type()));
            if (!legal.equals(field.name())) {
                avro.addProp(AvroTypes.SQL_NAME, field.name());
            }
            written.add(avro);
        }
        schema = Schema.createRecord(name, null, NAMESPACE, false, written);
    }

    public Schema schema() {
        return schema;
    }

    /** A field that is a union of null and a schema, in this order. */
    static Schema.Field optional(String name, Schema schema) {
        return new Schema.Field(name, nullable(schema), null, JsonProperties.NULL_VALUE);
    }

    private static Schema nullable(Schema schema) {
        return Schema.createUnion(Schema.create(Schema.Type.NULL), schema);
    }

    private Schema schemaOf(Type type) {
        if (isCountedByConnect(type.kind())) {
            return connectTime(type.kind());
        }
        return switch (type.kind()) {
            case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
            case SMALLINT -> marked(Schema.Type.INT, AvroTypes.CONNECT_TYPE, "int16");
            case INTEGER -> Schema.create(Schema.Type.INT);
            case BIGINT -> Schema.create(Schema.Type.LONG);
            case REAL -> Schema.create(Schema.Type.FLOAT);
            case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
            case NUMERIC ->
                type.scale() < 0 ? marked(Schema.Type.STRING, AvroTypes.SQL_TYPE, "numeric") : decimal(type);
            case TEXT, CHAR, UNKNOWN -> Schema.create(Schema.Type.STRING);
            case BYTEA -> Schema.create(Schema.Type.BYTES);
            case UUID ->
                dialect == Dialect.CONNECT
                        ? marked(Schema.Type.STRING, AvroTypes.CONNECT_NAME, "io.debezium.data.Uuid")
                        : marked(Schema.Type.STRING, "logicalType", "uuid");
            case DATE -> marked(Schema.Type.INT, "logicalType", "date");
            case TIME -> marked(Schema.Type.LONG, "logicalType", "time-micros");
            case TIMESTAMP -> marked(Schema.Type.LONG, "logicalType", "local-timestamp-micros");
            case TIMESTAMPTZ -> marked(Schema.Type.LONG, "logicalType", "timestamp-micros");
            case INTERVAL -> marked(Schema.Type.STRING, AvroTypes.CONNECT_NAME, "io.debezium.time.Interval");
            case JSONB, JSON -> marked(Schema.Type.STRING, AvroTypes.CONNECT_NAME, "io.debezium.data.Json");
            default -> Schema.createArray(nullable(schemaOf(type.element())));
        };
    }

    private boolean isCountedByConnect(Kind kind) {
        return dialect == Dialect.CONNECT && kind.isTemporal() && kind != Kind.INTERVAL;
    }

    /** Confluent's converter knows no other logical types of time, and leaves those as numbers. */
    private static Schema connectTime(Kind kind) {
        Schema schema = marked(
                kind.isTimestamp() ? Schema.Type.LONG : Schema.Type.INT,
                "logicalType",
                kind == Kind.DATE ? "date" : kind == Kind.TIME ? "time-millis" : "timestamp-millis");
        schema.addProp(
                AvroTypes.CONNECT_NAME,
                "org.apache.kafka.connect.data."
                        + (kind == Kind.DATE ? "Date" : kind == Kind.TIME ? "Time" : "Timestamp"));
        schema.addProp("connect.version", 1);
        return schema;
    }

    private static Schema marked(Schema.Type base, String property, String value) {
        Schema schema = Schema.create(base);
        schema.addProp(property, value);
        return schema;
    }

    private static Schema decimal(Type type) {
        Schema schema = marked(Schema.Type.BYTES, "logicalType", "decimal");
        schema.addProp("precision", precision(type));
        schema.addProp("scale", type.scale());
        return schema;
    }

    private static int precision(Type type) {
        return Math.max(type.scale(), type.precision() == Type.ANY ? USUAL_PRECISION : type.precision());
    }

    /** {@link ByteWriter} writes longs, booleans and bytes as Avro does. */
    public ByteWriter write(ByteWriter out, Batch rows, int row) {
        for (int place = 0; place < columns.length; place++) {
            Column column = rows.column(columns[place]);
            Kind kind = fields[place].type().kind();
            if (column.isNull(row)) {
                out.writeLong(0);
            } else if (kind.isInteger() || (kind.isTimestamp() && dialect == Dialect.PLAIN)) {
                out.writeLong(1).writeLong(((LongColumn) column).get(row));
            } else if (kind == Kind.TEXT) {
                BytesColumn text = (BytesColumn) column;
                out.writeLong(1).writeLong(text.length(row)).writeRaw(text.data(), text.start(row), text.length(row));
            } else {
                writeNamed(out.writeLong(1), Values.getNonNull(column, kind, row), fields[place]);
            }
        }
        return out;
    }

    private void writeNamed(ByteWriter out, Object value, Field field) {
        try {
            writeValue(out, value, field.type());
        } catch (SqlException e) {
            throw e.within("column \"" + field.name() + "\"");
        }
    }

    private void writeValue(ByteWriter out, Object value, Type type) {
        if (isCountedByConnect(type.kind())) {
            out.writeLong(Dialect.toConnect((Long) value, type.kind()));
            return;
        }
        switch (type.kind()) {
            case BOOLEAN -> out.writeBoolean((Boolean) value);
            case SMALLINT, INTEGER, BIGINT, TIME, TIMESTAMP, TIMESTAMPTZ -> out.writeLong((Long) value);
            case DATE -> out.writeLong(Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, (Long) value)));
            case REAL -> writeLittleEndian(out, Float.floatToIntBits(((Double) value).floatValue()), Float.BYTES);
            case DOUBLE -> writeLittleEndian(out, Double.doubleToLongBits((Double) value), Double.BYTES);
            case NUMERIC -> out.writeBytes(type.scale() < 0 ? text(value, Kind.NUMERIC) : digits(value, type));
            case BYTEA -> out.writeBytes((byte[]) value);
            case INTERVAL ->
                out.writeBytes(IsoIntervals.format((Interval) value).getBytes(UTF_8));
            case TEXT, CHAR, UNKNOWN, UUID, JSONB, JSON -> out.writeBytes(text(value, type.kind()));
            default -> writeArray(out, ((ArrayValue) value).elements(), type.element());
        }
    }

    private void writeArray(ByteWriter out, List<? extends @Nullable Object> elements, Type type) {
        if (!elements.isEmpty()) {
            out.writeLong(elements.size());
        }
        for (Object element : elements) {
            out.writeLong(element == null ? 0 : 1);
            if (element != null) {
                writeValue(out, element, type);
            }
        }
        out.writeLong(0);
    }

    private static void writeLittleEndian(ByteWriter out, long bits, int bytes) {
        for (int shift = 0; shift < bytes * Byte.SIZE; shift += Byte.SIZE) {
            out.writeByte((int) (bits >>> shift));
        }
    }

    private static byte[] text(Object value, Kind kind) {
        return TextForm.format(value, kind).getBytes(UTF_8);
    }

    private static byte[] digits(Object value, Type type) {
        if (value instanceof BigDecimal finite && finite.setScale(type.scale()).precision() <= precision(type)) {
            return finite.setScale(type.scale()).unscaledValue().toByteArray();
        }
        throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error(
                "Avro's decimal(%s,%s) cannot hold %s; cast the column to text in the view",
                precision(type), type.scale(), TextForm.quote(TextForm.format(value, Kind.NUMERIC)));
    }
}
