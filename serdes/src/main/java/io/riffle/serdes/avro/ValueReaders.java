package io.riffle.serdes.avro;

import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Meaning;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Makes readers of any Avro value as the boxed value of any column. */
final class ValueReaders {
    /** Reads the next value. */
    @FunctionalInterface
    interface Reader {
        @Nullable
        Object read(AvroInput in);
    }

    /** The readers of records' trees, so that a record can hold itself. */
    private final Map<Schema, Reader> records = new IdentityHashMap<>();

    private ValueReaders() {}

    static Reader of(Schema schema, Converter column) {
        return new ValueReaders().value(schema, column);
    }

    private Reader value(Schema schema, Converter column) {
        Meaning meaning = AvroTypes.meaning(schema);
        return switch (schema.getType()) {
            case NULL -> in -> null;
            case BOOLEAN -> in -> column.fromValue(in.readBoolean(), Kind.BOOLEAN);
            case INT, LONG -> in -> column.fromInteger(in.readLong(), meaning);
            case FLOAT -> in -> column.fromValue((double) in.readFloat(), Kind.REAL);
            case DOUBLE -> in -> column.fromValue(in.readDouble(), Kind.DOUBLE);
            case STRING -> string(schema, meaning, column);
            case ENUM ->
                in -> column.fromText(
                        schema.getEnumSymbols()
                                .get(in.readIndex(schema.getEnumSymbols().size())),
                        meaning);
            case BYTES, FIXED -> bytes(schema, meaning, column);
            case UNION ->
                union(
                        schema,
                        branch -> keepsName(schema, branch, column)
                                ? asJson(named(branch), column)
                                : value(branch, column));
            case RECORD ->
                AvroTypes.isVariableDecimal(schema)
                        ? variableDecimal(schema, column)
                        : nested(schema, column, "a record");
            case MAP -> nested(schema, column, "a map");
            case ARRAY ->
                column.type().kind().isArray() ? array(schema, column.element()) : nested(schema, column, "an array");
        };
    }

    /** Avro lets a string be read as its bytes, unless it is they that it encodes. */
    private static Reader string(Schema schema, Meaning meaning, Converter column) {
        if (column.decodesStrings()) {
            return in -> column.fromJsonString(in.readString(), Meaning.of(Kind.TEXT));
        }
        return column.type().kind() == Kind.BYTEA
                ? in -> in.readBytes(schema)
                : in -> column.fromText(in.readString(), meaning);
    }

    /** A text column takes an enum's bare symbol. */
    private static boolean keepsName(Schema union, Schema branch, Converter column) {
        Kind kind = column.type().kind();
        return Branches.isNamed(union, branch)
                && (kind.isDocument() || (kind == Kind.TEXT && AvroTypes.isRecord(branch)));
    }

    private static Reader bytes(Schema schema, Meaning meaning, Converter column) {
        if (meaning.kind() == Kind.INTERVAL) {
            return in -> {
                long months = Integer.toUnsignedLong(in.readLittleInt());
                long days = Integer.toUnsignedLong(in.readLittleInt());
                return column.fromValue(
                        Interval.of(months, days, Integer.toUnsignedLong(in.readLittleInt()) * 1000), Kind.INTERVAL);
            };
        }
        if (meaning.kind() == Kind.UUID) {
            return in -> {
                ByteBuffer halves = ByteBuffer.wrap(in.readBytes(schema));
                return column.fromValue(new UUID(halves.getLong(), halves.getLong()), Kind.UUID);
            };
        }
        if (meaning.kind() == Kind.NUMERIC && "big-decimal".equals(schema.getProp("logicalType"))) {
            return in -> {
                int from = in.takeBytes(schema);
                AvroInput parts = new AvroInput(in.data()).over(from, in.position());
                return column.fromDigits(parts.readBytes(schema), scale(parts));
            };
        }
        return in -> column.fromBytes(in.readBytes(schema), meaning);
    }

    private static Reader variableDecimal(Schema schema, Converter column) {
        Schema digits = schema.getFields().get(1).schema();
        return in -> {
            int scale = scale(in);
            return column.fromDigits(in.readBytes(digits), scale);
        };
    }

    private static int scale(AvroInput in) {
        return (int) Values.checkRange(in.readLong(), Kind.INTEGER);
    }

    private static Reader union(Schema schema, Function<Schema, Reader> readerOf) {
        Reader[] branches = schema.getTypes().stream().map(readerOf).toArray(Reader[]::new);
        return in -> branches[in.readIndex(branches.length)].read(in);
    }

    private Reader array(Schema schema, Converter element) {
        Reader item = value(schema.getElementType(), element);
        return in -> new ArrayValue(element.type().kind(), items(in, item));
    }

    private static List<@Nullable Object> items(AvroInput in, Reader item) {
        List<@Nullable Object> items = new ArrayList<>();
        in.forEachItem(() -> items.add(item.read(in)));
        return items;
    }

    private Reader nested(Schema schema, Converter column, String shape) {
        if (!column.type().kind().isDocument() && column.type().kind() != Kind.TEXT) {
            return in -> {
                throw column.unexpected(shape);
            };
        }
        return asJson(tree(schema), column);
    }

    private static Reader asJson(Reader tree, Converter column) {
        return in -> column.fromValue(Jsonb.of(tree.read(in)), Kind.JSONB);
    }

    private Reader named(Schema branch) {
        Reader tree = tree(branch);
        return in -> Branches.withName(branch, tree.read(in));
    }

    /** Reads what {@link Jsonb#of} takes. */
    private Reader tree(Schema schema) {
        return switch (schema.getType()) {
            case UNION -> union(schema, branch -> Branches.isNamed(schema, branch) ? named(branch) : tree(branch));
            case ARRAY -> {
                Reader item = tree(schema.getElementType());
                yield in -> items(in, item);
            }
            case MAP -> {
                Reader value = tree(schema.getValueType());
                yield in -> {
                    Map<String, @Nullable Object> pairs = new HashMap<>();
                    in.forEachItem(() -> pairs.put(in.readString(), value.read(in)));
                    return pairs;
                };
            }
            case RECORD -> AvroTypes.isVariableDecimal(schema) ? value(schema, Converter.JSONB) : record(schema);
            default -> value(schema, Converter.JSONB);
        };
    }

    private Reader record(Schema schema) {
        Reader known = records.get(schema);
        if (known != null) {
            return known;
        }
        Map<String, Reader> fields = new LinkedHashMap<>();
        Reader reader = in -> {
            Map<String, @Nullable Object> pairs = new HashMap<>();
            in.enter();
            fields.forEach((name, field) -> pairs.put(name, field.read(in)));
            in.leave();
            return pairs;
        };
        records.put(schema, reader);
        schema.getFields().forEach(field -> fields.put(field.name(), tree(field.schema())));
        return reader;
    }
}
