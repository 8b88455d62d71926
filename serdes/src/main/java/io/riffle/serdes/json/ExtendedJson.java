package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Conventions;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Counts;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** MongoDB's Extended JSON, which wraps what JSON has no type for, as in {@code {"$oid": "65e0..."}}. */
public final class ExtendedJson {
    private static final JsonMapper MAPPER = JsonMapper.builder(
                    JsonFormat.FACTORY.rebuild().build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();
    private static final JsonNodeFactory NODES = MAPPER.getNodeFactory();
    private static final Pattern NUMBER = Pattern.compile("-?[0-9]{1,400}(\\.[0-9]{1,400})?([eE][+-]?[0-9]{1,4})?");
    private static final int UUID_BYTES = 16;

    private ExtendedJson() {}

    /** The same value in plain JSON: ids and times are strings, numbers are numbers, and bytes are in base64. */
    public static byte[] toPlain(String text) {
        return MAPPER.writeValueAsBytes(plain(tree(text.getBytes(UTF_8))));
    }

    /** A document's id as a JSON value. Flattening leaves an id that is text without its quotes. */
    public static byte[] idToPlain(String text) {
        try {
            return toPlain(text);
        } catch (SqlException e) {
            return MAPPER.writeValueAsBytes(text);
        }
    }

    /** Numbers keep all their digits. */
    static JsonNode tree(byte[] json) {
        try {
            return MAPPER.readTree(json);
        } catch (JacksonException e) {
            throw Span.malformed(e);
        }
    }

    private static JsonNode plain(JsonNode value) {
        if (value.isArray()) {
            return NODES.arrayNode()
                    .addAll(value.valueStream().map(ExtendedJson::plain).toList());
        }
        if (!value.isObject()) {
            return value;
        }
        return unwrapped(value).orElseGet(() -> {
            ObjectNode object = NODES.objectNode();
            value.forEachEntry((name, member) -> object.set(name, plain(member)));
            return object;
        });
    }

    private static Optional<JsonNode> unwrapped(JsonNode object) {
        if (object.size() == 2 && object.has("$binary") && object.has("$type")) {
            return binary(object.path("$binary"), object.path("$type"));
        }
        if (object.size() != 1) {
            return Optional.empty();
        }
        String name = object.propertyNames().iterator().next();
        JsonNode inner = object.path(name);
        return switch (name) {
            case "$oid", "$uuid", "$symbol" -> Optional.of(inner);
            case "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal" ->
                Optional.of(
                        inner.isString() && NUMBER.matcher(inner.asString()).matches()
                                ? NODES.numberNode(new BigDecimal(inner.asString()))
                                : inner);
            case "$date" -> Optional.of(time(plain(inner)));
            case "$binary" -> binary(inner.path("base64"), inner.path("subType"));
            case "$undefined" -> Optional.of(NODES.nullNode());
            default -> Optional.empty();
        };
    }

    /** A count that no timestamp can hold stays a number, and so fails only the column that reads it. */
    private static JsonNode time(JsonNode millis) {
        try {
            return millis.isNumber()
                    ? NODES.stringNode(TextForm.formatForJson(
                            Counts.toValue(millis.decimalValue(), Conventions.Unit.MILLISECONDS, Kind.TIMESTAMPTZ),
                            Kind.TIMESTAMPTZ))
                    : millis;
        } catch (SqlException e) {
            return millis;
        }
    }

    private static Optional<JsonNode> binary(JsonNode base64, JsonNode subtype) {
        if (!base64.isString()) {
            return Optional.empty();
        }
        ByteBuffer bytes = ByteBuffer.wrap(
                subtype.asString("").matches("0?4") ? Converter.base64(base64.asString()) : new byte[0]);
        return Optional.of(
                bytes.remaining() == UUID_BYTES
                        ? NODES.stringNode(new UUID(bytes.getLong(), bytes.getLong()).toString())
                        : base64);
    }
}
