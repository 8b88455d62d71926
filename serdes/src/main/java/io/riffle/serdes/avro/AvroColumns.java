package io.riffle.serdes.avro;

import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.Field;
import io.riffle.serdes.registry.Registry;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;

/** The columns that an Avro schema gives. */
public final class AvroColumns {
    private AvroColumns() {}

    /** Nothing if the schema has no row where the envelope puts it. A single value is the column {@code value}. */
    public static Optional<TopicSchema> of(Registry.Registered value, Table.Envelope envelope) {
        Schema schema = AvroSchemas.parse(value);
        return AvroTypes.rowOf(schema, envelope)
                .map(row -> new TopicSchema(row.toString(), fields(row), List.of()))
                .or(() -> Optional.of(new TopicSchema(
                                "", List.of(new Field("value", AvroTypes.columnType(schema))), List.of()))
                        .filter(single -> envelope == Table.Envelope.APPEND || envelope == Table.Envelope.UPSERT));
    }

    /** None unless the key is a record. */
    public static List<Field> ofKey(Registry.Registered key) {
        return AvroTypes.rowOf(AvroSchemas.parse(key), Table.Envelope.APPEND)
                .map(AvroColumns::fields)
                .orElse(List.of());
    }

    private static List<Field> fields(Schema record) {
        List<String> names = AvroTypes.names(record);
        return TopicSchema.asColumns(record.getFields().stream()
                .map(field -> new Field(names.get(field.pos()), AvroTypes.columnType(field.schema())))
                .toList());
    }
}
