package io.riffle.serdes.transaction;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/** The properties of a JSON message that bear on its {@link Mark}. */
final class JsonMarks {
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();
    private static final Set<String> NESTED = Set.of("payload", "transaction", "source");
    private static final byte[] BLOCK = "\"transaction\":{\"id\":\"".getBytes(UTF_8);
    private static final int BRACE = "\"transaction\":".length();
    private static final byte[] WRAPPER = "{\"schema\":".getBytes(UTF_8);
    private static final byte[] ORDER = "\",\"total_order\":".getBytes(UTF_8);

    /** Debezium writes the transaction after the rows and the source, and so within this many bytes of the end. */
    private static final int TAIL_BYTES = 320;

    private final Map<String, String> values = new HashMap<>();
    private final Map<String, Long> counts = new HashMap<>();

    /** A message that is no JSON object has none. Its table lists it as an error. */
    JsonMarks(byte[] data, int from, int to) {
        try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), data, from, to - from)) {
            if (parser.nextToken() == JsonToken.START_OBJECT) {
                readObject(parser, "");
            }
        } catch (JacksonException e) {
            values.clear();
        }
    }

    private void readObject(JsonParser parser, String path) {
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            JsonToken token = parser.nextToken();
            if (token == JsonToken.START_OBJECT && path.isEmpty() && NESTED.contains(name)) {
                readObject(parser, name.equals("payload") ? "" : name + ".");
            } else if (token == JsonToken.START_ARRAY && name.equals("data_collections")) {
                while (parser.nextToken() == JsonToken.START_OBJECT) {
                    readObject(parser, "table.");
                    counts.merge(
                            values.getOrDefault("table.data_collection", ""), number("table.event_count"), Long::sum);
                }
            } else if (token.isScalarValue() && token != JsonToken.VALUE_NULL) {
                values.put(path.isEmpty() ? name : path + name, parser.getString());
            } else {
                parser.skipChildren();
            }
        }
    }

    private long number(String name) {
        try {
            return Long.parseLong(values.getOrDefault(name, "0"));
        } catch (NumberFormatException e) {
            return 0;
        }
    }

    Mark mark() {
        String transaction = values.get("transaction.id");
        if (transaction != null) {
            return new Mark.Change(Mark.transactionOf(transaction), (int) number("transaction.total_order"));
        }
        String id = Mark.transactionOf(values.getOrDefault("id", ""));
        String status = values.getOrDefault("status", "");
        if (status.equals("BEGIN") || status.equals("END")) {
            return status.equals("END")
                    ? new Mark.End(id, number("ts_ms"), counts)
                    : new Mark.Begin(id, number("ts_ms"));
        }
        if (values.containsKey("epoch")) {
            return values.containsKey("partitions")
                    ? new Mark.EpochEnd(number("epoch"), (int) number("partitions"))
                    : new Mark.InEpoch(number("epoch"));
        }
        return switch (values.getOrDefault("source.snapshot", "")) {
            case "first", "first_in_data_collection" -> new Mark.Snapshot(Mark.Snapshot.Place.FIRST);
            case "true" -> new Mark.Snapshot(Mark.Snapshot.Place.MIDDLE);
            case "last_in_data_collection" -> new Mark.Snapshot(Mark.Snapshot.Place.LAST_OF_TABLE);
            case "last" -> new Mark.Snapshot(Mark.Snapshot.Place.LAST);
            default -> Mark.NONE;
        };
    }

    /** A change event's table, with its schema, or else its database. */
    Optional<String> table() {
        Optional<String> space = Stream.of("source.schema", "source.db")
                .map(values::get)
                .filter(name -> name != null && !name.isEmpty())
                .findFirst();
        return Stream.of("source.table", "source.collection")
                .map(values::get)
                .filter(Objects::nonNull)
                .findFirst()
                .map(table -> space.map(name -> name + "." + table).orElse(table));
    }

    /** The mark of a change event as Debezium lays it out, found from its end with no pass over its rows. Null for any other. */
    static @Nullable Mark atEnd(byte[] data, int from, int to) {
        int block = to - BLOCK.length;
        int first = Math.max(from, to - TAIL_BYTES);
        while (block >= first && !(data[block + BRACE] == '{' && isAt(data, block, BLOCK))) {
            block--;
        }
        if (block < first || closings(data, block, to) != (isAt(data, from, WRAPPER) ? 2 : 1)) {
            return null;
        }
        int id = block + BLOCK.length;
        int at = id;
        while (at < to && data[at] != '"' && data[at] != '\\') {
            at++;
        }
        if (at + ORDER.length >= to || !isAt(data, at, ORDER)) {
            return null;
        }
        int order = 0;
        for (int digit = at + ORDER.length; digit < to && data[digit] >= '0' && data[digit] <= '9'; digit++) {
            order = 10 * order + data[digit] - '0';
        }
        return order <= 0 ? null : new Mark.Change(Mark.transactionOf(new String(data, id, at - id, UTF_8)), order);
    }

    private static boolean isAt(byte[] data, int at, byte[] text) {
        return at + text.length <= data.length && Arrays.equals(data, at, at + text.length, text, 0, text.length);
    }

    /** How many more objects end than begin, which tells the event's own property from a column of that name. */
    private static int closings(byte[] data, int from, int to) {
        int depth = 0;
        for (int at = from; at < to; at++) {
            depth += data[at] == '}' ? 1 : data[at] == '{' ? -1 : 0;
        }
        return depth;
    }
}
