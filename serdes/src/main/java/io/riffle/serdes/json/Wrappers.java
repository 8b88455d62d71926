package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.row.Utf8;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Finds a message's own JSON within what producers put around it: a byte-order mark, a registry's framing, Connect's wrapper. */
final class Wrappers {

    private static final byte[] SCHEMA = "\"schema\"".getBytes(UTF_8);
    private static final byte[] PAYLOAD = "\"payload\"".getBytes(UTF_8);

    private final boolean expectsConnect;
    private final boolean expectsPayloadAlone;

    /** All that came before the last payload. A schema is most of its message and seldom changes, so it is parsed once. */
    private byte @Nullable [] lead;

    private ConnectSchema leadSchema = ConnectSchema.NONE;

    /** Takes whether the table reads a property of a name, which is then no wrapper's. */
    Wrappers(Predicate<String> uses) {
        this.expectsConnect = !(uses.test("schema") && uses.test("payload"));
        this.expectsPayloadAlone = !uses.test("payload");
    }

    /** Whether a message is surely an object with nothing around it. */
    static boolean isBare(byte[] data, int from, int to) {
        return data[from] == '{' && !mayBeConnect(data, from, to);
    }

    private static boolean mayBeConnect(byte[] data, int brace, int to) {
        int name = Span.skipSpace(data, brace + 1, to);
        return name + 1 < to
                && ((data[name + 1] == 's' && Span.startsWith(data, name, to, SCHEMA))
                        || (data[name + 1] == 'p' && Span.startsWith(data, name, to, PAYLOAD)));
    }

    /** What follows any framing and byte-order mark, with no space at either end. */
    static JsonFormat.Part unframe(byte[] data, int from, int to) {
        int start = Framing.schemaId(data, from, to) == Framing.NO_ID ? from : from + Framing.BYTES;
        return trimmed(data, Utf8.skipMark(data, start, to), to, ConnectSchema.NONE);
    }

    /** The value, with no space at either end. */
    JsonFormat.Part unwrap(byte[] data, int from, int to) {
        JsonFormat.Part whole = unframe(data, from, to);
        boolean isObject = whole.to() > whole.from() && data[whole.from()] == '{' && data[whole.to() - 1] == '}';
        if (!expectsConnect || !isObject || !mayBeConnect(data, whole.from(), whole.to())) {
            return whole;
        }
        if (lead != null && Span.startsWith(data, whole.from(), whole.to() - 1, lead)) {
            return trimmed(data, whole.from() + lead.length, whole.to() - 1, leadSchema);
        }
        try (Span span = new Span(data, whole.from(), whole.to())) {
            return payload(span, data, whole).orElse(whole);
        } catch (JacksonException | SqlException e) {
            // The reader of the row gives the verdict.
            return whole;
        }
    }

    /** Nothing unless the object has a payload, perhaps a schema, and no more. */
    private Optional<JsonFormat.Part> payload(Span span, byte[] data, JsonFormat.Part whole) {
        JsonParser parser = span.parser();
        span.expectObject();
        ConnectSchema schema = null;
        JsonFormat.Part payload = null;
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            parser.nextToken();
            int start = span.tokenStart();
            if (name.equals("payload") && schema != null && schema != ConnectSchema.NONE) {
                lead = Arrays.copyOfRange(data, whole.from(), start);
                leadSchema = schema;
                return Optional.of(trimmed(data, start, whole.to() - 1, schema));
            } else if (name.equals("payload")) {
                payload = new JsonFormat.Part(start, span.skipValue(), ConnectSchema.NONE);
            } else if (name.equals("schema")) {
                JsonNode tree = JsonMapper.shared().readTree(data, start, span.skipValue() - start);
                if (!tree.isNull() && !tree.path("type").isString()) {
                    return Optional.empty();
                }
                schema = tree.isNull() ? ConnectSchema.NONE : ConnectSchema.of(tree);
            } else {
                return Optional.empty();
            }
        }
        span.expectEnd();
        return payload == null || (schema == null && !expectsPayloadAlone)
                ? Optional.empty()
                : Optional.of(trimmed(
                        data, payload.from(), payload.to(), Objects.requireNonNullElse(schema, ConnectSchema.NONE)));
    }

    private static JsonFormat.Part trimmed(byte[] data, int from, int to, ConnectSchema schema) {
        int start = Span.skipSpace(data, from, to);
        int end = to;
        while (end > start && Span.isSpace(data[end - 1])) {
            end--;
        }
        return new JsonFormat.Part(start, end, schema);
    }
}
