package io.riffle.serdes.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import io.riffle.core.plan.ValuePath;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Meaning;
import io.riffle.serdes.row.Placeholder;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns what Protobuf's library has parsed into the boxed value of any column. */
final class ProtoValues {
    private static final Meaning TEXT = Meaning.of(Kind.TEXT);

    /** What a type of message is in SQL. Finding that out takes longer than reading one. */
    private record Nature(Optional<WellKnown> known, boolean isWrapper, String builtIn) {}

    private final Map<Descriptor, Nature> natures = new IdentityHashMap<>();

    static DynamicMessage parse(Descriptor type, byte[] data, int from, int to) {
        try {
            return DynamicMessage.newBuilder(type)
                    .mergeFrom(data, from, to - from)
                    .buildPartial();
        } catch (InvalidProtocolBufferException e) {
            throw ProtoInput.malformed(Values.truncate(String.valueOf(e.getMessage()), 200));
        }
    }

    /** The type of the column that a field gives. */
    static Type columnType(FieldDescriptor field) {
        Type element = elementType(field);
        return !field.isRepeated() || element.kind() == Kind.JSONB ? element : element.array();
    }

    private static Type elementType(FieldDescriptor field) {
        return switch (field.getType()) {
            case BOOL -> Type.BOOLEAN;
            case INT32, SINT32, SFIXED32 -> Type.INTEGER;
            case INT64, SINT64, SFIXED64, UINT32, FIXED32 -> Type.BIGINT;
            case UINT64, FIXED64 -> Type.numeric(20, 0);
            case FLOAT -> Type.REAL;
            case DOUBLE -> Type.DOUBLE;
            case STRING, ENUM -> Type.TEXT;
            case BYTES -> Type.of(Kind.BYTEA);
            case MESSAGE, GROUP ->
                WellKnown.isWrapper(field.getMessageType())
                        ? elementType(field.getMessageType().getFields().get(0))
                        : Type.of(WellKnown.of(field.getMessageType())
                                .map(WellKnown::kind)
                                .orElse(Kind.JSONB));
        };
    }

    private Nature nature(DynamicMessage message) {
        return natures.computeIfAbsent(
                message.getDescriptorForType(),
                type -> new Nature(WellKnown.of(type), WellKnown.isWrapper(type), BuiltIns.nameOf(type)));
    }

    /** A field's value, or null if it is not set and does not then have a default. */
    static @Nullable Object get(DynamicMessage message, FieldDescriptor field) {
        return field.isRepeated() || message.hasField(field) ? message.getField(field) : whenAbsent(field);
    }

    /** What a field is in a message that does not have it. */
    static @Nullable Object whenAbsent(FieldDescriptor field) {
        if (field.isRepeated()) {
            return List.of();
        }
        boolean isEntry = field.getContainingType().getOptions().getMapEntry()
                && field.getJavaType() != FieldDescriptor.JavaType.MESSAGE;
        return !field.hasPresence() || isEntry || (field.hasDefaultValue() && field.getContainingOneof() == null)
                ? field.getDefaultValue()
                : null;
    }

    /** Follows a path from a message. */
    @Nullable
    Object at(DynamicMessage message, ValuePath path, Converter column) {
        if (path.steps().isEmpty()) {
            return ofMessage(message, column);
        }
        if (isJson(message)) {
            return withinJson(Jsonb.of(tree(message)), path, column);
        }
        FieldDescriptor field =
                path.head().map(message.getDescriptorForType()::findFieldByName).orElse(null);
        return field == null ? null : at(field, get(message, field), path.tail(), column);
    }

    /** Follows a path from a field's value, which is a list if the field is repeated, or from one element of that. */
    @Nullable
    Object at(FieldDescriptor field, @Nullable Object value, ValuePath path, Converter column) {
        if (value instanceof DynamicMessage message) {
            return at(message, path, column);
        }
        if (value == null || path.steps().isEmpty()) {
            return value instanceof List<?> elements
                    ? ofList(field, elements, column)
                    : value == null ? null : ofScalar(field, value, column);
        }
        ValuePath.Step step = path.steps().get(0);
        if (!(value instanceof List<?> elements) || field.isMapField() == (step.name() == null)) {
            return null;
        }
        if (step.name() == null) {
            return step.index() < elements.size() ? at(field, elements.get(step.index()), path.tail(), column) : null;
        }
        DynamicMessage entry = entries(elements).get(step.name());
        FieldDescriptor values = field.getMessageType().findFieldByNumber(2);
        return entry == null ? null : at(values, get(entry, values), path.tail(), column);
    }

    private static @Nullable Object withinJson(Jsonb json, ValuePath path, Converter column) {
        Jsonb part = json;
        for (ValuePath.Step step : path.steps()) {
            part = part == null ? null : step.name() == null ? part.element(step.index()) : part.field(step.name());
        }
        String text = part == null ? null : part.unquoted();
        if (part == null || text == null || column.type().kind().isDocument()) {
            return part == null || text == null ? null : column.fromValue(part, Kind.JSONB);
        }
        return part.shape() == Jsonb.Shape.NUMBER
                ? column.fromNumber(text, Meaning.UNKNOWN)
                : column.fromText(text, TEXT);
    }

    private Object ofList(FieldDescriptor field, List<?> elements, Converter column) {
        if (!column.type().kind().isArray() || field.isMapField()) {
            return asJson(() -> tree(field, elements), column, field.isMapField() ? "a map" : "a repeated field");
        }
        Converter element = column.element();
        List<@Nullable Object> converted = new ArrayList<>(elements.size());
        elements.forEach(each -> converted.add(
                each instanceof DynamicMessage message ? ofMessage(message, element) : ofScalar(field, each, element)));
        return new ArrayValue(element.type().kind(), converted);
    }

    private @Nullable Object ofMessage(DynamicMessage message, Converter column) {
        Nature nature = nature(message);
        if (nature.isWrapper()) {
            FieldDescriptor value = message.getDescriptorForType().getFields().get(0);
            return ofScalar(value, message.getField(value), column);
        }
        return nature.known().isPresent()
                ? nature.known().get().read(message, column)
                : asJson(() -> tree(message), column, "a message");
    }

    private static Object asJson(Supplier<@Nullable Object> tree, Converter column, String shape) {
        if (!column.type().kind().isDocument() && column.type().kind() != Kind.TEXT) {
            throw column.unexpected(shape);
        }
        return column.fromValue(Jsonb.of(tree.get()), Kind.JSONB);
    }

    /** Takes a value as the library boxes it, but an enum's may also be its number. */
    static Object ofScalar(FieldDescriptor field, Object value, Converter column) {
        return switch (field.getType()) {
            case BOOL -> column.fromValue(value, Kind.BOOLEAN);
            case INT32, SINT32, SFIXED32, INT64, SINT64, SFIXED64 ->
                column.fromInteger(((Number) value).longValue(), Meaning.UNKNOWN);
            case UINT32, FIXED32 -> column.fromInteger(Integer.toUnsignedLong((Integer) value), Meaning.UNKNOWN);
            case UINT64, FIXED64 ->
                (Long) value >= 0
                        ? column.fromInteger((Long) value, Meaning.UNKNOWN)
                        : column.fromNumber(Long.toUnsignedString((Long) value), Meaning.UNKNOWN);
            case FLOAT -> column.fromValue((double) (Float) value, Kind.REAL);
            case DOUBLE -> column.fromValue(value, Kind.DOUBLE);
            case STRING -> ofString((String) value, column);
            case BYTES -> column.fromBytes(((ByteString) value).toByteArray(), Meaning.of(Kind.BYTEA));
            case ENUM ->
                ofEnum(
                        field,
                        value instanceof EnumValueDescriptor constant ? constant.getNumber() : (Integer) value,
                        column);
            case MESSAGE, GROUP -> throw new IllegalArgumentException(field + " is no scalar");
        };
    }

    /** Protobuf has no type for JSON, so a string that is read as {@code jsonb} is taken to hold some. Within a message it stays a string. */
    private static Object ofString(String text, Converter column) {
        if (column.type().kind() == Kind.BYTEA) {
            return column.decodesStrings() ? column.fromJsonString(text, TEXT) : text.getBytes(UTF_8);
        }
        return column.fromText(
                text,
                column == Converter.JSONB ? TEXT : Meaning.of(column.type().kind()));
    }

    /** A number that the schema has no name for stays a number. */
    private static Object ofEnum(FieldDescriptor field, int number, Converter column) {
        EnumValueDescriptor constant = field.getEnumType().findValueByNumber(number);
        return constant == null || column.type().kind().isNumber()
                ? column.fromInteger(number, Meaning.UNKNOWN)
                : column.fromText(constant.getName(), TEXT);
    }

    private boolean isJson(DynamicMessage message) {
        return switch (nature(message).builtIn()) {
            case "google.protobuf.Struct", "google.protobuf.ListValue", "google.protobuf.Value" -> true;
            default -> false;
        };
    }

    /** What {@link Jsonb#of} takes. A field that is not set is left out, unless it then has a default. */
    private @Nullable Object tree(DynamicMessage message) {
        Nature nature = nature(message);
        if (nature.isWrapper() || nature.known().isPresent()) {
            return ofMessage(message, Converter.JSONB);
        }
        Map<String, @Nullable Object> pairs = new HashMap<>();
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            Object value = get(message, field);
            if (value != null && !(isJson(message) && field.getType() == FieldDescriptor.Type.ENUM)) {
                pairs.put(field.getName(), tree(field, value));
            }
        }
        // Each of JSON's own types has at most one field set, which is its value.
        return !isJson(message)
                ? pairs
                : pairs.isEmpty() ? null : pairs.values().iterator().next();
    }

    private @Nullable Object tree(FieldDescriptor field, @Nullable Object value) {
        if (value instanceof List<?> elements && field.isMapField()) {
            FieldDescriptor values = field.getMessageType().findFieldByNumber(2);
            Map<String, @Nullable Object> pairs = new HashMap<>();
            entries(elements).forEach((key, entry) -> pairs.put(key, tree(values, get(entry, values))));
            return pairs;
        }
        if (value instanceof List<?> elements) {
            List<@Nullable Object> trees = new ArrayList<>(elements.size());
            elements.forEach(each -> trees.add(tree(field, each)));
            return trees;
        }
        return value instanceof DynamicMessage message
                ? tree(message)
                : value == null ? null : ofScalar(field, value, Converter.JSONB);
    }

    /** A map's entries by their keys as text. */
    private static Map<String, DynamicMessage> entries(List<?> map) {
        Map<String, DynamicMessage> entries = new HashMap<>();
        for (Object element : map) {
            DynamicMessage entry = (DynamicMessage) element;
            FieldDescriptor key = entry.getDescriptorForType().findFieldByNumber(1);
            entries.put(
                    String.valueOf(((Jsonb) ofScalar(key, entry.getField(key), Converter.JSONB)).unquoted()), entry);
        }
        return entries;
    }

    /** Whether a field's value is Debezium's {@link Placeholder}. */
    boolean isPlaceholder(@Nullable Object value) {
        if (value instanceof DynamicMessage message) {
            boolean holdsOne = nature(message).isWrapper()
                    || message.getDescriptorForType().getOptions().getMapEntry();
            return holdsOne
                    && isPlaceholder(message.getField(
                            message.getDescriptorForType().getFields().get(0)));
        }
        if (value instanceof List<?> list) {
            return list.size() == 1
                    ? isPlaceholder(list.get(0))
                    : list.size() == Placeholder.LENGTH
                            && IntStream.range(0, list.size())
                                    .allMatch(index -> list.get(index) instanceof Number number
                                            && Placeholder.isByte(index, BigDecimal.valueOf(number.longValue())));
        }
        if (value instanceof ByteString bytes) {
            return Placeholder.mayBeText(bytes.size()) && Placeholder.isText(bytes.toByteArray(), 0, bytes.size());
        }
        return value instanceof String text && Placeholder.mayBeText(text.length()) && Placeholder.isText(text);
    }
}
