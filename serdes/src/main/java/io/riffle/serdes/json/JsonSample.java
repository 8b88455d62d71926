package io.riffle.serdes.json;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.Placeholder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Proposes columns that would take all of some JSON messages. */
public final class JsonSample {
    private static final int MAX_COLUMNS = 500;
    private static final Pattern ISO_TIME =
            Pattern.compile("\\d{4}-\\d\\d-\\d\\d([T ]\\d\\d:\\d\\d[:.\\d]*+(Z|[+-]\\d\\d(?::?\\d\\d)?)?)?");
    private static final Pattern HYPHENATED_UUID =
            Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    /** An array that has shown no element but null. */
    private static final Type EMPTY_ARRAY = new Type(Kind.TEXT_ARRAY, 0, 0);

    private final Table.Envelope envelope;
    private final Wrappers wrappers = new Wrappers(name -> false);
    private final JsonRecords records = new JsonRecords(wrappers, false, false);
    private final Map<String, Type> columns = new LinkedHashMap<>();
    private final Map<String, Type> key = new LinkedHashMap<>();
    private boolean hasDocuments;

    public JsonSample(Table.Envelope envelope) {
        this.envelope = envelope;
    }

    /** The properties of a message's first record. Nothing if it is not JSON. */
    public static Optional<Collection<String>> namesIn(byte[] message) {
        JsonSample sample = new JsonSample(Table.Envelope.APPEND);
        List<Collection<String>> found = new ArrayList<>();
        sample.forEachRecord(message, (record, schema) -> found.add(record.propertyNames()));
        return found.stream().findFirst();
    }

    /** What is not JSON is passed over. */
    public void add(byte @Nullable [] messageKey, byte @Nullable [] value) {
        if (messageKey != null) {
            forEachRecord(messageKey, (record, schema) -> addObject(record, schema, key));
        }
        if (value != null) {
            forEachRecord(value, this::addValue);
        }
        if (columns.size() + key.size() > MAX_COLUMNS) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "the topic's messages have more than %s properties; list the table's columns", MAX_COLUMNS);
        }
    }

    private void addValue(JsonNode record, ConnectSchema schema) {
        if (envelope != Table.Envelope.DEBEZIUM && envelope != Table.Envelope.DIFF) {
            if (!record.isObject()) {
                columns.merge("value", typeOf(record, schema), JsonSample::common);
            }
            addObject(record, schema, columns);
            return;
        }
        String name = envelope == Table.Envelope.DIFF ? "row" : "after";
        JsonNode row = record.path(name);
        hasDocuments |= row.isString();
        addObject(
                row.isString() ? ExtendedJson.tree(ExtendedJson.toPlain(row.asString())) : row,
                schema.field(name),
                columns);
    }

    private void forEachRecord(byte[] message, BiConsumer<JsonNode, ConnectSchema> taker) {
        for (byte[] record :
                records.split(Payloads.of(message).data(), 0, message.length).orElse(List.of(message))) {
            byte[] data = Payloads.of(record).data();
            JsonFormat.Part part = wrappers.unwrap(data, 0, record.length);
            try {
                if (JsonScanner.skipValue(data, part.from(), part.to()) == part.to()) {
                    JsonNode tree = ExtendedJson.tree(Arrays.copyOfRange(data, part.from(), part.to()));
                    taker.accept(tree, part.schema().describing(data[part.from()]));
                }
            } catch (SqlException e) {
                // A table has it as an error.
            }
        }
    }

    private static void addObject(JsonNode object, ConnectSchema schema, Map<String, Type> into) {
        object.forEachEntry((name, value) -> into.merge(name, typeOf(value, schema.field(name)), JsonSample::common));
    }

    private static Type typeOf(JsonNode value, ConnectSchema schema) {
        if (schema.columnType().kind() != Kind.UNKNOWN) {
            return schema.columnType();
        }
        if (value.isArray()) {
            Type element = value.valueStream()
                    .map(each -> typeOf(each, ConnectSchema.NONE))
                    .reduce(Type.UNKNOWN, JsonSample::common);
            return element.kind() == Kind.UNKNOWN
                    ? EMPTY_ARRAY
                    : element.kind() == Kind.JSONB || element.kind().isArray() ? Type.JSONB : element.array();
        }
        if (value.isString()) {
            return Placeholder.isText(value.asString()) ? Type.UNKNOWN : Type.of(kindOf(value.asString()));
        }
        if (value.isNumber()) {
            return value.isIntegralNumber() && value.canConvertToLong() ? Type.BIGINT : Type.NUMERIC;
        }
        return value.isBoolean() ? Type.BOOLEAN : value.isObject() ? Type.JSONB : Type.UNKNOWN;
    }

    private static Kind kindOf(String text) {
        Matcher time = ISO_TIME.matcher(text);
        if (!time.matches()) {
            return HYPHENATED_UUID.matcher(text).matches() ? Kind.UUID : Kind.TEXT;
        }
        Kind kind = time.group(1) == null ? Kind.DATE : time.group(2) == null ? Kind.TIMESTAMP : Kind.TIMESTAMPTZ;
        try {
            TextForm.parse(text, Type.of(kind));
            return kind;
        } catch (SqlException e) {
            return Kind.TEXT;
        }
    }

    /** A type that takes the values of both. */
    private static Type common(Type one, Type other) {
        if (one.equals(other)
                || other.kind() == Kind.UNKNOWN
                || (other.equals(EMPTY_ARRAY) && one.kind().isArray())) {
            return one;
        }
        if (one.kind() == Kind.UNKNOWN
                || (one.equals(EMPTY_ARRAY) && other.kind().isArray())) {
            return other;
        }
        if (one.kind().isArray() && other.kind().isArray()) {
            return common(one.element(), other.element()).array();
        }
        if (Stream.of(one.kind(), other.kind()).anyMatch(kind -> kind.isArray() || kind == Kind.JSONB)) {
            return Type.JSONB;
        }
        return Type.of(
                one.kind().widensTo(other.kind())
                        ? other.kind()
                        : other.kind().widensTo(one.kind()) ? one.kind() : Kind.TEXT);
    }

    public List<Field> columns() {
        return fields(columns);
    }

    /** None unless the keys are objects. */
    public List<Field> key() {
        return hasDocuments
                ? columns().stream().filter(field -> field.name().equals("_id")).toList()
                : fields(key);
    }

    /** What was only ever null is text, which takes any value. */
    private static List<Field> fields(Map<String, Type> types) {
        return TopicSchema.asColumns(types.entrySet().stream()
                .map(each -> new Field(
                        each.getKey(),
                        each.getValue().kind() == Kind.UNKNOWN
                                ? Type.TEXT
                                : each.getValue().equals(EMPTY_ARRAY) ? Type.JSONB : each.getValue()))
                .toList());
    }
}
