package io.riffle.core.type;

import io.riffle.core.error.SqlState;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/** JSON text to and from the trees that {@link Jsonb} describes. */
final class JsonText {
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Jsonb.MAX_DEPTH)
                    .maxNumberLength(TextForm.MAX_NUMBER_LENGTH)
                    .build())
            .build();

    private JsonText() {}

    static @Nullable Object parse(String json) {
        return parse(json, Kind.JSONB, JsonText::read);
    }

    /** Throws unless a text is JSON. */
    static void check(String json) {
        parse(json, Kind.JSON, JsonParser::skipChildren);
    }

    private static @Nullable Object parse(String json, Kind kind, Function<JsonParser, @Nullable Object> reader) {
        try (JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), json)) {
            if (parser.nextToken() != null) {
                Object tree = reader.apply(parser);
                if (parser.nextToken() == null) {
                    return tree;
                }
            }
            throw TextForm.invalid(json, kind);
        } catch (StreamConstraintsException e) {
            throw SqlState.STATEMENT_TOO_COMPLEX.error(
                    "JSON is too large: %s", e.getOriginalMessage().replaceFirst(", from `.*", ")"));
        } catch (JacksonException e) {
            throw TextForm.invalid(json, kind);
        }
    }

    static @Nullable Object read(JsonParser parser) {
        return switch (parser.currentToken()) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> fields = new HashMap<>();
                for (String key = parser.nextName(); key != null; key = parser.nextName()) {
                    parser.nextToken();
                    fields.put(key, read(parser));
                }
                yield fields;
            }
            case START_ARRAY -> {
                List<@Nullable Object> elements = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    elements.add(read(parser));
                }
                yield elements;
            }
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> {
                // A lenient parser lets NaN through, which becomes a string as it does in to_jsonb.
                Object number = TextForm.parse(parser.getString(), Type.NUMERIC);
                yield number instanceof BigDecimal ? number : number.toString();
            }
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            case VALUE_NULL -> null;
            default -> parser.getString();
        };
    }

    static String format(@Nullable Object tree) {
        StringBuilder text = new StringBuilder();
        write(tree, text);
        return text.toString();
    }

    private static void write(@Nullable Object tree, StringBuilder out) {
        String separator = "";
        if (tree instanceof List<?> elements) {
            out.append('[');
            for (Object element : elements) {
                write(element, out.append(separator));
                separator = ", ";
            }
            out.append(']');
        } else if (tree instanceof Map<?, ?> fields) {
            out.append('{');
            for (Map.Entry<?, ?> field : fields.entrySet()) {
                write(field.getKey(), out.append(separator));
                write(field.getValue(), out.append(": "));
                separator = ", ";
            }
            out.append('}');
        } else if (tree instanceof String text) {
            quote(text, out);
        } else {
            out.append(tree instanceof BigDecimal number ? number.toPlainString() : tree);
        }
    }

    private static void quote(String text, StringBuilder out) {
        out.append('"');
        for (int at = 0; at < text.length(); at++) {
            char next = text.charAt(at);
            int escape = "\"\\\b\f\n\r\t".indexOf(next);
            if (escape >= 0) {
                out.append('\\').append("\"\\bfnrt".charAt(escape));
            } else if (next < ' ') {
                out.append("\\u").append(HexFormat.of().toHexDigits(next));
            } else {
                out.append(next);
            }
        }
        out.append('"');
    }
}
