package io.riffle.serdes.json;

import io.riffle.serdes.row.Placeholder;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Recognises Debezium's {@link Placeholder} in JSON. */
final class JsonPlaceholder {
    private JsonPlaceholder() {}

    /** Looks at the value that starts at the span's token, and leaves the span there. */
    static boolean isAt(Span span, JsonToken token, byte[] data) {
        if (!token.isStructStart()) {
            return isText(span.parser(), token);
        }
        try (Span ahead = new Span(data, span.tokenStart(), data.length)) {
            JsonParser parser = ahead.parser();
            parser.nextToken();
            JsonToken first = parser.nextToken();
            if (token == JsonToken.START_OBJECT) {
                return first == JsonToken.PROPERTY_NAME && Placeholder.isText(parser.currentName());
            }
            return isText(parser, first) ? parser.nextToken() == JsonToken.END_ARRAY : spellsBytes(parser);
        } catch (JacksonException | IllegalArgumentException e) {
            // It is something else, of which the column's reader gives the verdict.
            return false;
        }
    }

    private static boolean isText(JsonParser parser, JsonToken token) {
        return token == JsonToken.VALUE_STRING
                && Placeholder.mayBeText(parser.getStringLength())
                && Placeholder.isText(parser.getString());
    }

    private static boolean spellsBytes(JsonParser parser) {
        boolean inDigits = parser.hasToken(JsonToken.VALUE_STRING)
                ? parser.getString().matches("95(\\.0++)?")
                : !parser.hasToken(JsonToken.START_OBJECT);
        for (int index = 0; index < Placeholder.LENGTH; index++, parser.nextToken()) {
            if (!Placeholder.isByte(index, number(parser, inDigits))) {
                return false;
            }
        }
        return parser.hasToken(JsonToken.END_ARRAY);
    }

    /** A number in digits, or a decimal's bytes in base64, which may lie in an object beside their scale. Else zero. */
    private static BigDecimal number(JsonParser parser, boolean inDigits) {
        if (parser.hasToken(JsonToken.START_OBJECT)) {
            BigDecimal value = BigDecimal.ZERO;
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                if (parser.nextToken() == JsonToken.VALUE_STRING && name.equals("value")) {
                    value = number(parser, false);
                }
                parser.skipChildren();
            }
            return value;
        }
        if (parser.hasToken(JsonToken.VALUE_STRING) && !inDigits) {
            String text = parser.getString();
            return text.isEmpty() || text.length() % 4 != 0
                    ? BigDecimal.ZERO
                    : new BigDecimal(new BigInteger(Base64.getDecoder().decode(text)));
        }
        return parser.hasToken(JsonToken.VALUE_STRING)
                        || parser.isExpectedNumberIntToken()
                        || parser.hasToken(JsonToken.VALUE_NUMBER_FLOAT)
                ? new BigDecimal(parser.getString())
                : BigDecimal.ZERO;
    }
}
