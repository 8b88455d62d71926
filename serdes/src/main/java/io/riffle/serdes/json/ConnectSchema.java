package io.riffle.serdes.json;

import io.riffle.core.type.Kind;
import io.riffle.serdes.row.Meaning;
import java.util.LinkedHashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * The {@code schema} that Kafka Connect's JSON converter puts beside a payload.
 *
 * @param meaning of the value, or for an array of its elements
 */
public record ConnectSchema(Meaning meaning, Map<String, ConnectSchema> fields) {
    static final ConnectSchema NONE = new ConnectSchema(Meaning.UNKNOWN, Map.of());

    static ConnectSchema of(JsonNode schema) {
        Map<String, ConnectSchema> fields = new LinkedHashMap<>();
        for (JsonNode field : schema.path("fields")) {
            fields.put(field.path("field").asString(""), of(field));
        }
        return new ConnectSchema(meaning(schema), fields);
    }

    private static Meaning meaning(JsonNode schema) {
        String name = schema.path("name").asString("");
        if (name.equals("org.apache.kafka.connect.data.Decimal")) {
            String scale = schema.path("parameters").path("scale").asString("");
            return scale.matches("-?[0-9]{1,9}") ? Meaning.decimal(0, Integer.parseInt(scale)) : Meaning.UNKNOWN;
        }
        return Meaning.ofConnectName(name)
                .orElseGet(() -> switch (schema.path("type").asString("")) {
                    case "array" -> meaning(schema.path("items"));
                    case "bytes" -> Meaning.of(Kind.BYTEA);
                    case "string" -> Meaning.of(Kind.TEXT);
                    default -> Meaning.UNKNOWN;
                });
    }

    ConnectSchema field(String name) {
        return fields.getOrDefault(name, NONE);
    }
}
