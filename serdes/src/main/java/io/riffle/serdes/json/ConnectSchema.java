package io.riffle.serdes.json;

import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Meaning;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The {@code schema} that Kafka Connect's JSON converter puts beside a payload.
 *
 * @param meaning of the value, or for an array of its elements
 * @param keys for a map, the schema of its keys
 * @param items the schema of an array's elements, or of a map's values
 * @param isCoded whether the value, or any within it, means something other than its JSON shows
 * @param columnType the type of the column that it gives
 */
public record ConnectSchema(
        Meaning meaning,
        Map<String, ConnectSchema> fields,
        @Nullable ConnectSchema keys,
        @Nullable ConnectSchema items,
        boolean isCoded,
        Type columnType) {
    public static final ConnectSchema NONE =
            new ConnectSchema(Meaning.UNKNOWN, Map.of(), null, null, false, Type.UNKNOWN);

    static ConnectSchema of(JsonNode schema) {
        Map<String, ConnectSchema> fields = new LinkedHashMap<>();
        for (JsonNode field : schema.path("fields")) {
            fields.put(field.path("field").asString(""), of(field));
        }
        ConnectSchema keys = part(schema, "keys");
        ConnectSchema items = part(schema, keys == null ? "items" : "values");
        Meaning meaning = keys == null && items != null ? items.meaning() : meaning(schema);
        boolean coded = (meaning.kind() != Kind.UNKNOWN && meaning.kind() != Kind.TEXT)
                || (keys != null && keys.isCoded())
                || (items != null && items.isCoded())
                || fields.values().stream().anyMatch(ConnectSchema::isCoded);
        return new ConnectSchema(
                meaning, fields, keys, items, coded, columnType(schema, meaning, keys == null ? items : null));
    }

    private static Type columnType(JsonNode schema, Meaning meaning, @Nullable ConnectSchema elements) {
        if (elements != null) {
            Kind kind = elements.columnType().kind();
            return kind == Kind.JSONB || kind == Kind.UNKNOWN || kind.isArray() ? Type.JSONB : Type.of(kind.array());
        }
        return Type.of(
                meaning.kind() != Kind.UNKNOWN
                        ? meaning.kind()
                        : switch (schema.path("type").asString("")) {
                            case "boolean" -> Kind.BOOLEAN;
                            case "int8", "int16" -> Kind.SMALLINT;
                            case "int32" -> Kind.INTEGER;
                            case "int64" -> Kind.BIGINT;
                            case "float" -> Kind.REAL;
                            case "double" -> Kind.DOUBLE;
                            default -> Kind.JSONB;
                        });
    }

    /** The schema of a payload that starts with a character. An array's element is left in the wrapper of its array. */
    ConnectSchema describing(byte first) {
        return first != '[' && items != null && keys == null ? items : this;
    }

    private static @Nullable ConnectSchema part(JsonNode schema, String name) {
        return schema.has(name) ? of(schema.path(name)) : null;
    }

    private static Meaning meaning(JsonNode schema) {
        String name = schema.path("name").asString("");
        if (name.equals("org.apache.kafka.connect.data.Decimal")) {
            String scale = schema.path("parameters").path("scale").asString("");
            return scale.matches("-?[0-9]{1,9}") ? Meaning.decimal(0, Integer.parseInt(scale)) : Meaning.UNKNOWN;
        }
        if (name.equals("io.debezium.data.VariableScaleDecimal")) {
            return Meaning.of(Kind.NUMERIC);
        }
        return Meaning.ofConnectName(name)
                .orElseGet(() -> switch (schema.path("type").asString("")) {
                    case "bytes" -> Meaning.of(Kind.BYTEA);
                    case "string" -> Meaning.of(Kind.TEXT);
                    default -> Meaning.UNKNOWN;
                });
    }

    ConnectSchema field(String name) {
        return fields.getOrDefault(name, NONE);
    }

    ConnectSchema element() {
        return Objects.requireNonNullElse(items, NONE);
    }

    /** Gives each value in the tree of a {@code jsonb} the meaning that this schema has for it. */
    @Nullable
    Object decode(@Nullable Object tree) {
        if (!isCoded) {
            return tree;
        }
        if (tree instanceof List<?> elements) {
            List<@Nullable Object> decoded = new ArrayList<>();
            elements.forEach(each -> decoded.add(decodeElement(each)));
            return decoded;
        }
        if (tree instanceof Map<?, ?> && meaning.kind() == Kind.NUMERIC) {
            return variableDecimal(tree, Converter.JSONB);
        }
        if (tree instanceof Map<?, ?> pairs) {
            Map<String, @Nullable Object> decoded = new HashMap<>();
            pairs.forEach((name, value) ->
                    decoded.put((String) name, (keys == null ? field((String) name) : element()).decode(value)));
            return decoded;
        }
        if (tree instanceof BigDecimal number) {
            return Converter.JSONB.fromNumber(number.toPlainString(), meaning);
        }
        return tree instanceof String text ? Converter.JSONB.fromJsonString(text, meaning) : tree;
    }

    /** A map whose keys are not strings is written as an array of pairs. */
    private @Nullable Object decodeElement(@Nullable Object tree) {
        if (keys == null || !(tree instanceof List<?> pair) || pair.size() != 2) {
            return element().decode(tree);
        }
        List<@Nullable Object> decoded = new ArrayList<>();
        decoded.add(keys.decode(pair.get(0)));
        decoded.add(element().decode(pair.get(1)));
        return decoded;
    }

    /** Debezium writes a numeric that declares no scale as its scale and its digits in base64. */
    static Object variableDecimal(@Nullable Object tree, Converter target) {
        if (tree instanceof Map<?, ?> parts
                && parts.size() == 2
                && parts.get("scale") instanceof BigDecimal scale
                && parts.get("value") instanceof String digits) {
            long exact = (Long) TextForm.parse(scale.toPlainString(), Type.INTEGER);
            return target.fromDigits(Converter.base64(digits), (int) exact);
        }
        throw target.unexpected("an object");
    }
}
