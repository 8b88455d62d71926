package io.riffle.serdes.json;

import io.riffle.core.error.SqlException;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.serdes.row.LogPosition;
import io.riffle.serdes.row.RowReader;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Takes Debezium and {@code diff} messages apart. */
final class JsonEvents {
    private JsonEvents() {}

    static RowReader.Event<JsonFormat.Part> read(byte[] data, JsonFormat.Part event) {
        String operation = null;
        JsonFormat.Part before = null;
        JsonFormat.Part after = null;
        JsonFormat.Part row = null;
        long position = LogPosition.UNKNOWN;
        Long epoch = null;
        Long diff = null;
        try (Span span = new Span(data, event.from(), event.to())) {
            JsonParser parser = span.parser();
            span.expectObject();
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                JsonToken token = parser.nextToken();
                switch (token == JsonToken.VALUE_NULL ? "" : name) {
                    case "op" -> operation = parser.getString();
                    case "before" -> before = part(span, event.schema().field(name));
                    case "after" -> after = part(span, event.schema().field(name));
                    case "source" -> position = position(parser);
                    case "row" -> row = part(span, event.schema().field(name));
                    case "epoch" -> epoch = number(parser, name);
                    case "diff" -> diff = number(parser, name);
                    default -> {}
                }
                parser.skipChildren();
            }
            span.expectEnd();
        } catch (JacksonException e) {
            throw Span.malformed(e);
        }
        return new RowReader.Event<>(operation, before, after, position, epoch, diff, row);
    }

    private static JsonFormat.Part part(Span span, ConnectSchema schema) {
        return new JsonFormat.Part(span.tokenStart(), span.skipValue(), schema);
    }

    private static long position(JsonParser parser) {
        LogPosition position = new LogPosition();
        if (parser.hasToken(JsonToken.START_OBJECT)) {
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                parser.nextToken();
                if (LogPosition.FIELDS.contains(name)) {
                    position.add(name, parser.getString());
                }
                parser.skipChildren();
            }
        }
        return position.get();
    }

    private static long number(JsonParser parser, String name) {
        try {
            return (Long) TextForm.parse(parser.getString(), Type.BIGINT);
        } catch (SqlException e) {
            throw e.within("property \"" + name + "\"");
        }
    }
}
