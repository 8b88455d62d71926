package io.riffle.serdes;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicLook;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.Field;
import io.riffle.serdes.avro.AvroColumns;
import io.riffle.serdes.json.JsonSample;
import io.riffle.serdes.json.JsonSchemaColumns;
import io.riffle.serdes.protobuf.ProtobufColumns;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.SchemaId;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.Utf8;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Works out from a registry and from some messages how a topic is written, and what its columns are.
 *
 * @param topics those that the table reads. The first that has a subject stands for all
 */
public record Survey(List<String> topics, Supplier<List<Messages>> sample, Registry registry) {
    private static final int JUDGED_MESSAGES = 50;
    private static final String DELIMITERS = ",;\t|";

    /** What most of the sample looks like, or for a topic with no values what its subject says. */
    public Optional<TopicLook> look() {
        Map<TopicLook, Integer> votes = new LinkedHashMap<>();
        Map<SchemaId, Optional<TopicLook>> bySchema = new HashMap<>();
        int judged = 0;
        for (Messages messages : sample.get()) {
            Payloads values = messages.values();
            for (int message = values.size() - 1; message >= 0 && judged < JUDGED_MESSAGES; message--) {
                if (values.end(message) >= 0) {
                    votes.merge(look(values, message, bySchema), 1, Integer::sum);
                    judged++;
                }
            }
        }
        return votes.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .or(() -> latestIfAny("-value").map(schema -> look(schema, "")));
    }

    private TopicLook look(Payloads values, int message, Map<SchemaId, Optional<TopicLook>> bySchema) {
        byte[] value = Arrays.copyOfRange(values.data(), values.start(message), values.end(message));
        SchemaId id = Framing.idOf(values, message);
        Optional<TopicLook> registered = id == null || registry == Registry.NONE
                ? Optional.empty()
                : bySchema.computeIfAbsent(
                        id,
                        unused -> Optional.ofNullable(registry.find(Set.of(id)).get(id))
                                .filter(schema -> !schema.type().equals(Registry.Registered.JSON))
                                .map(schema -> look(schema, typeOf(schema, values, message))));
        return registered
                .or(() -> JsonSample.namesIn(value).map(names -> new TopicLook(Reading.Format.JSON, envelopeOf(names))))
                .orElseGet(() -> new TopicLook(
                        isDelimited(value) ? Reading.Format.CSV : Reading.Format.RAW, Table.Envelope.APPEND));
    }

    private static TopicLook look(Registry.Registered schema, String message) {
        List<String> names = columns(schema, message, Table.Envelope.APPEND).stream()
                .flatMap(found -> found.columns().stream())
                .map(Field::name)
                .toList();
        return new TopicLook(Reading.Format.valueOf(schema.type()), envelopeOf(names));
    }

    private static Table.Envelope envelopeOf(Collection<String> names) {
        if (names.containsAll(List.of("op", "after")) && (names.contains("before") || names.contains("source"))) {
            return Table.Envelope.DEBEZIUM;
        }
        boolean isDiff = names.containsAll(List.of("diff", "row"))
                || names.containsAll(List.of("epoch", "complete", "partitions"));
        return isDiff ? Table.Envelope.DIFF : Table.Envelope.APPEND;
    }

    /** Prose has commas too, but a space after them. */
    private static boolean isDelimited(byte[] value) {
        return Utf8.asText(value)
                .filter(text -> IntStream.range(0, text.length() - 1)
                        .anyMatch(at -> DELIMITERS.indexOf(text.charAt(at)) >= 0 && text.charAt(at + 1) != ' '))
                .filter(text -> text.chars().allMatch(each -> each >= ' ' || Character.isWhitespace(each)))
                .isPresent();
    }

    /** Nothing for a format that has no names, and where neither a schema nor a message has a row where the envelope puts it. */
    public Optional<TopicSchema> schema(Reading reading, Table.Envelope envelope) {
        Reading.Unframed own = reading.unframed();
        if (!own.descriptors().isEmpty()) {
            return ProtobufColumns.of(own, envelope);
        }
        return switch (reading.format()) {
            case AVRO, PROTOBUF ->
                latest("-value")
                        .map(schema -> schema.expect(reading.format().name()))
                        .flatMap(schema -> columns(
                                schema,
                                own.message().isEmpty() ? newestType(schema, Messages::values) : own.message(),
                                envelope))
                        .map(found -> new TopicSchema(
                                found.text(),
                                found.columns(),
                                latest("-key").map(this::keyColumns).orElse(List.of())));
            case JSON -> json(envelope);
            case CSV, RAW, KAFKA, NONE -> Optional.empty();
        };
    }

    private Optional<TopicSchema> json(Table.Envelope envelope) {
        JsonSample sampled = new JsonSample(envelope);
        sample.get()
                .forEach(messages -> messages.plain().forEach(message -> sampled.add(message.key(), message.value())));
        List<Field> key = latestIfAny("-key").map(this::keyColumns).orElseGet(sampled::key);
        return latestIfAny("-value")
                .filter(schema -> schema.type().equals(Registry.Registered.JSON))
                .flatMap(schema -> JsonSchemaColumns.of(schema, envelope))
                .map(TopicSchema::columns)
                .or(() -> Optional.of(sampled.columns()))
                .filter(columns -> !columns.isEmpty())
                .map(columns -> new TopicSchema("", columns, key));
    }

    private List<Field> keyColumns(Registry.Registered key) {
        return switch (key.type()) {
            case Registry.Registered.AVRO -> AvroColumns.ofKey(key);
            case Registry.Registered.PROTOBUF -> ProtobufColumns.ofKey(key, newestType(key, Messages::keys));
            default ->
                JsonSchemaColumns.of(key, Table.Envelope.APPEND)
                        .map(TopicSchema::columns)
                        .orElse(List.of());
        };
    }

    private static Optional<TopicSchema> columns(Registry.Registered schema, String message, Table.Envelope envelope) {
        return switch (schema.type()) {
            case Registry.Registered.AVRO -> AvroColumns.of(schema, envelope);
            case Registry.Registered.PROTOBUF -> ProtobufColumns.of(schema, message, envelope);
            case Registry.Registered.JSON -> JsonSchemaColumns.of(schema, envelope);
            default ->
                throw SqlState.FEATURE_NOT_SUPPORTED.error("schemas of type %s are not supported", schema.type());
        };
    }

    /** A Protobuf schema may have several types, and only messages say which the topic has. */
    private String newestType(Registry.Registered schema, Function<Messages, Payloads> side) {
        if (schema.type().equals(Registry.Registered.PROTOBUF)) {
            for (Messages messages : sample.get()) {
                Payloads payloads = side.apply(messages);
                for (int message = payloads.size() - 1; message >= 0; message--) {
                    if (payloads.end(message) >= 0 && Framing.idOf(payloads, message) != null) {
                        return typeOf(schema, payloads, message);
                    }
                }
            }
        }
        return "";
    }

    private String typeOf(Registry.Registered schema, Payloads payloads, int message) {
        return schema.type().equals(Registry.Registered.PROTOBUF)
                ? ProtobufColumns.nameOfType(payloads, message, registry, schema)
                : "";
    }

    private Optional<Registry.Registered> latest(String suffix) {
        return topics.stream()
                .flatMap(topic -> registry.latest(topic + suffix).stream())
                .findFirst();
    }

    /** For what needs no registry. */
    private Optional<Registry.Registered> latestIfAny(String suffix) {
        return registry == Registry.NONE ? Optional.empty() : latest(suffix);
    }
}
