package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.serdes.registry.Registry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** The columns that a JSON Schema gives. What it leaves open is {@code jsonb}. */
public final class JsonSchemaColumns {
    private static final int MAX_STEPS = 100_000;
    private static final int MAX_DEPTH = 50;

    /** A schema, and the document within which its references are meant. */
    private record Part(JsonNode node, JsonNode root) {
        Part with(JsonNode other) {
            return new Part(other, root);
        }
    }

    private final Map<String, JsonNode> documents = new HashMap<>();
    private int steps;

    private JsonSchemaColumns(Registry.Registered schema) {
        schema.dependencies()
                .forEach(each ->
                        documents.put(each.name(), ExtendedJson.tree(each.text().getBytes(UTF_8))));
    }

    /** Nothing if the schema has no object with properties where the envelope puts the row. */
    public static Optional<TopicSchema> of(Registry.Registered schema, Table.Envelope envelope) {
        JsonSchemaColumns columns = new JsonSchemaColumns(schema);
        JsonNode root = ExtendedJson.tree(schema.text().getBytes(UTF_8));
        Part value = columns.resolve(new Part(root, root), 0);
        Map<String, Part> properties = columns.properties(
                value.node().has("items") ? value.with(value.node().path("items")) : value, 0);
        if (envelope == Table.Envelope.DEBEZIUM || envelope == Table.Envelope.DIFF) {
            Part row = properties.get(envelope == Table.Envelope.DIFF ? "row" : "after");
            properties = row == null ? Map.of() : columns.properties(row, 0);
        }
        List<Field> fields = new ArrayList<>();
        properties.forEach((name, property) -> fields.add(new Field(name, columns.typeOf(property, true))));
        return Optional.of(new TopicSchema("", TopicSchema.asColumns(fields), List.of()))
                .filter(found -> !fields.isEmpty());
    }

    /** Follows references, and goes into a choice between one schema and null. */
    private Part resolve(Part part, int depth) {
        if (depth > MAX_DEPTH || ++steps > MAX_STEPS) {
            throw SqlState.DATA_EXCEPTION.error(
                    "the JSON Schema refers to itself without end; list the table's columns");
        }
        JsonNode node = part.node();
        if (node.path("$ref").isString()) {
            String[] halves = node.path("$ref").asString().split("#", 2);
            JsonNode root =
                    documents.getOrDefault(halves[0], halves[0].isEmpty() ? part.root() : MissingNode.getInstance());
            boolean points = halves.length > 1 && !halves[1].isEmpty();
            return resolve(
                    new Part(
                            !points ? root : halves[1].startsWith("/") ? root.at(halves[1]) : MissingNode.getInstance(),
                            root),
                    depth + 1);
        }
        List<JsonNode> choices = Stream.of("oneOf", "anyOf", "allOf")
                .flatMap(word -> node.path(word).valueStream())
                .filter(choice -> !typesOf(choice).isEmpty() || !choice.has("type"))
                .toList();
        return choices.size() == 1 && !node.has("type") && !node.has("properties")
                ? resolve(part.with(choices.get(0)), depth + 1)
                : part;
    }

    private Map<String, Part> properties(Part unresolved, int depth) {
        Part object = resolve(unresolved, depth);
        Map<String, Part> properties = new LinkedHashMap<>();
        Stream.of("allOf", "oneOf", "anyOf")
                .flatMap(word -> object.node().path(word).valueStream())
                .forEach(each -> properties(object.with(each), depth + 1)
                        .forEach((name, property) -> properties.merge(
                                name,
                                property,
                                (one, other) -> typeOf(one, true).equals(typeOf(other, true))
                                        ? one
                                        : one.with(MissingNode.getInstance()))));
        object.node().path("properties").forEachEntry((name, property) -> properties.put(name, object.with(property)));
        return properties;
    }

    /** But for null. */
    private static List<String> typesOf(JsonNode schema) {
        JsonNode type = schema.path("type");
        return (type.isArray() ? type.valueStream() : Stream.of(type))
                .map(each -> each.asString(""))
                .filter(name -> !name.isEmpty() && !name.equals("null"))
                .toList();
    }

    private Type typeOf(Part unresolved, boolean mayBeArray) {
        Part part = resolve(unresolved, 0);
        JsonNode schema = part.node();
        List<String> types = typesOf(schema);
        boolean listsStrings = schema.has("enum")
                && schema.path("enum").valueStream().allMatch(each -> each.isString() || each.isNull());
        return switch (types.size() == 1 ? types.get(0) : listsStrings ? "string" : "") {
            case "boolean" -> Type.BOOLEAN;
            case "integer" -> Type.BIGINT;
            case "number" -> Type.NUMERIC;
            case "string" ->
                Type.of(
                        switch (schema.path("format").asString("")) {
                            case "date-time" -> Kind.TIMESTAMPTZ;
                            case "date" -> Kind.DATE;
                            case "duration" -> Kind.INTERVAL;
                            case "uuid" -> Kind.UUID;
                            default -> Kind.TEXT;
                        });
            case "array" -> {
                Type element = mayBeArray ? typeOf(part.with(schema.path("items")), false) : Type.JSONB;
                yield element.kind() == Kind.JSONB ? element : element.array();
            }
            default -> Type.JSONB;
        };
    }
}
