package io.riffle.app.shell;

import java.io.StringWriter;
import java.math.BigDecimal;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;

/** A cell, in the very characters that the server wrote, so that a number keeps all its digits. */
@JsonDeserialize(using = Value.Reader.class)
record Value(Kind kind, String text) implements Comparable<Value> {
    static final Value NULL = new Value(Kind.NULL, "null");

    /** In the order in which they sort. */
    enum Kind {
        NUMBER,
        BOOLEAN,
        STRING,
        /** An array or an object. */
        NESTED,
        NULL
    }

    static Value of(long number) {
        return new Value(Kind.NUMBER, Long.toString(number));
    }

    static Value of(String text) {
        return new Value(Kind.STRING, text);
    }

    String json() {
        if (kind != Kind.STRING) {
            return Printable.of(text);
        }
        StringBuilder json = new StringBuilder("\"");
        JsonStringEncoder.getInstance().quoteAsString(text, json);
        return Printable.of(json.append('"').toString());
    }

    /** Only equal values tie: 1.0 and 1.00 are different rows of a view. */
    @Override
    public int compareTo(Value other) {
        int order = kind.compareTo(other.kind);
        if (order == 0 && kind == Kind.NUMBER) {
            order = new BigDecimal(text).compareTo(new BigDecimal(other.text));
        }
        return order != 0 ? order : text.compareTo(other.text);
    }

    static final class Reader extends ValueDeserializer<Value> {
        @Override
        public Value deserialize(JsonParser parser, DeserializationContext context) {
            if (parser.currentToken().isStructStart()) {
                return new Value(Kind.NESTED, nested(parser));
            }
            Kind kind = parser.currentToken().isNumeric()
                    ? Kind.NUMBER
                    : parser.currentToken().isBoolean() ? Kind.BOOLEAN : Kind.STRING;
            return new Value(kind, parser.getString());
        }

        private static String nested(JsonParser parser) {
            StringWriter text = new StringWriter();
            try (JsonGenerator out = Api.JSON.createGenerator(text)) {
                for (int depth = 0; ; parser.nextToken()) {
                    JsonToken token = parser.currentToken();
                    if (token.isNumeric()) {
                        out.writeNumber(parser.getString());
                    } else {
                        out.copyCurrentEvent(parser);
                    }
                    depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
                    if (depth == 0) {
                        break;
                    }
                }
            }
            return text.toString();
        }

        @Override
        public Value getNullValue(DeserializationContext context) {
            return NULL;
        }
    }
}
