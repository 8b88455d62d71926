package io.riffle.serdes.avro;

import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.Field;
import io.riffle.serdes.registry.Registry;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.avro.Schema;

/** Finds the columns of a topic in the latest schemas of the subjects {@code TOPIC-value} and {@code TOPIC-key}. */
public final class AvroColumns {
    private AvroColumns() {}

    /** Nothing if the registry has no schema for the topic's values, or that has no row where the envelope puts it. */
    public static Optional<TopicSchema> of(String topic, Table.Envelope envelope, Registry registry) {
        return registry.latest(topic + "-value")
                .flatMap(value -> AvroTypes.rowOf(AvroSchemas.parse(value), envelope))
                .map(row -> new TopicSchema(row.toString(), fields(row), keyFields(topic, registry)));
    }

    private static List<Field> keyFields(String topic, Registry registry) {
        return registry.latest(topic + "-key")
                .filter(key -> key.type().equals(Registry.Registered.AVRO))
                .flatMap(key -> AvroTypes.rowOf(AvroSchemas.parse(key), Table.Envelope.APPEND))
                .map(AvroColumns::fields)
                .orElse(List.of());
    }

    /** Names are put in lower case, so that they need no quotes, unless two would then be the same. */
    private static List<Field> fields(Schema record) {
        List<String> names = AvroTypes.names(record);
        return record.getFields().stream()
                .map(field -> {
                    String name = names.get(field.pos());
                    boolean alone =
                            names.stream().filter(name::equalsIgnoreCase).count() == 1;
                    return new Field(
                            alone ? name.toLowerCase(Locale.ROOT) : name, AvroTypes.columnType(field.schema()));
                })
                .toList();
    }
}
