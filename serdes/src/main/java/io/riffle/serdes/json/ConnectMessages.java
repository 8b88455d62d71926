package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Table;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Field;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Dialect;
import io.riffle.serdes.row.IsoIntervals;
import io.riffle.serdes.row.Marker;
import io.riffle.serdes.row.MessageWriter;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Writes a sink's keys or values as Kafka Connect's JSON converter does by default: each beside its schema. */
public final class ConnectMessages implements MessageWriter {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private final JsonMessages payloads;
    private final byte[] lead;

    public ConnectMessages(
            String name, List<Field> fields, List<Integer> columns, Table.Envelope envelope, boolean hasTransactions) {
        this.payloads = new JsonMessages(fields, columns, ConnectMessages::write);
        ObjectNode row = struct(
                name, columns.stream().map(fields::get).map(field -> field(field.name(), schemaOf(field.type()))));
        ObjectNode schema = switch (envelope) {
            case DIFF ->
                struct(
                        "Diff",
                        Stream.of(
                                field("epoch", "int64"),
                                field("diff", "int64"),
                                field("row", row),
                                field("complete", "boolean"),
                                field("partitions", "int32")));
            case DEBEZIUM -> envelope(row, hasTransactions);
            case APPEND, UPSERT, BATCHES, STORED -> row;
        };
        this.lead = ("{\"schema\":" + schema.put("optional", false) + ",\"payload\":").getBytes(UTF_8);
    }

    private static ObjectNode envelope(ObjectNode row, boolean hasTransactions) {
        List<ObjectNode> source = new ArrayList<>(List.of(field("connector", "string"), field("epoch", "int64")));
        List<ObjectNode> last = new ArrayList<>(List.of(field("op", "string"), field("ts_ms", "int64")));
        if (hasTransactions) {
            source.add(field("table", "string"));
            Stream<ObjectNode> place = Stream.of(
                    field("id", "string"), field("total_order", "int64"), field("data_collection_order", "int64"));
            last.add(field("transaction", struct("Transaction", place)));
        }
        Stream<ObjectNode> first = Stream.of(
                field("before", row), field("after", row), field("source", struct("Source", source.stream())));
        return struct("Envelope", Stream.concat(first, last.stream()));
    }

    static ObjectNode struct(String name, Stream<ObjectNode> fields) {
        ObjectNode struct = named("struct", "io.riffle." + name);
        struct.putArray("fields").addAll(fields.toList());
        return struct;
    }

    static ObjectNode field(String name, String type) {
        return field(name, plain(type));
    }

    static ObjectNode field(String name, ObjectNode schema) {
        return schema.deepCopy().put("field", name);
    }

    static ObjectNode plain(String type) {
        return NODES.objectNode().put("type", type).put("optional", true);
    }

    private static ObjectNode named(String type, String name) {
        return plain(type).put("name", name).put("version", 1);
    }

    /** Connect has no type for the last three, and its sinks take them as strings, but for Debezium's. */
    private static ObjectNode schemaOf(Type type) {
        return switch (type.kind()) {
            case BOOLEAN -> plain("boolean");
            case SMALLINT -> plain("int16");
            case INTEGER -> plain("int32");
            case BIGINT -> plain("int64");
            case REAL -> plain("float");
            case DOUBLE -> plain("double");
            case TEXT, CHAR, UNKNOWN -> plain("string");
            case BYTEA -> plain("bytes");
            case NUMERIC -> type.scale() < 0 ? plain("string") : decimal(type);
            case DATE -> named("int32", "org.apache.kafka.connect.data.Date");
            case TIME -> named("int32", "org.apache.kafka.connect.data.Time");
            case TIMESTAMP, TIMESTAMPTZ -> named("int64", "org.apache.kafka.connect.data.Timestamp");
            case UUID -> named("string", "io.debezium.data.Uuid");
            case JSONB, JSON -> named("string", "io.debezium.data.Json");
            case INTERVAL -> named("string", "io.debezium.time.Interval");
            default -> plain("array").set("items", schemaOf(type.element()));
        };
    }

    private static ObjectNode decimal(Type type) {
        ObjectNode schema = named("bytes", "org.apache.kafka.connect.data.Decimal");
        ObjectNode parameters = schema.putObject("parameters").put("scale", Integer.toString(type.scale()));
        if (type.precision() != Type.ANY) {
            parameters.put("connect.decimal.precision", Integer.toString(type.precision()));
        }
        return schema;
    }

    private static void write(JsonBuffer out, Column column, Field field, int row) {
        Kind kind = field.type().kind();
        if (kind.isInteger() || kind == Kind.TEXT) {
            out.value(column, kind, row);
            return;
        }
        try {
            write(out, Values.get(column, kind, row), field.type());
        } catch (SqlException e) {
            throw e.within("column \"" + field.name() + "\"");
        }
    }

    /** The converter would read a NaN or an infinity as zero. */
    private static void write(JsonBuffer out, @Nullable Object value, Type type) {
        Kind kind = type.kind();
        if (value == null) {
            out.nothing();
        } else if (value instanceof ArrayValue array) {
            out.raw('[');
            for (int element = 0; element < array.elements().size(); element++) {
                write(element == 0 ? out : out.raw(','), array.elements().get(element), type.element());
            }
            out.raw(']');
        } else if (kind.isDocument() || (kind == Kind.NUMERIC && type.scale() < 0)) {
            out.string(TextForm.format(value, kind));
        } else if (value instanceof Double real && !Double.isFinite(real)) {
            throw Dialect.beyondConnect(value, kind);
        } else if (value instanceof BigDecimal decimal) {
            out.string(Base64.getEncoder()
                    .encodeToString(
                            decimal.setScale(type.scale()).unscaledValue().toByteArray()));
        } else if (value instanceof byte[] bytes) {
            out.string(Base64.getEncoder().encodeToString(bytes));
        } else if (value instanceof Interval interval) {
            out.string(IsoIntervals.format(interval));
        } else if (kind.isTemporal()) {
            out.number(Dialect.toConnect((Long) value, kind));
        } else {
            out.boxed(value, kind);
        }
    }

    private byte[] wrap(byte[] payload) {
        return ByteBuffer.allocate(lead.length + payload.length + 1)
                .put(lead)
                .put(payload)
                .put((byte) '}')
                .array();
    }

    @Override
    public byte[] row(Batch rows, int row) {
        return wrap(payloads.row(rows, row));
    }

    @Override
    public byte[] diff(long epoch, long diff, Batch rows, int row) {
        return wrap(payloads.diff(epoch, diff, rows, row));
    }

    @Override
    public byte[] progress(long epoch, int partitions) {
        return wrap(payloads.progress(epoch, partitions));
    }

    @Override
    public byte[] change(
            long epoch, char operation, Batch rows, int beforeRow, int afterRow, Marker.@Nullable Place place) {
        return wrap(payloads.change(epoch, operation, rows, beforeRow, afterRow, place));
    }
}
