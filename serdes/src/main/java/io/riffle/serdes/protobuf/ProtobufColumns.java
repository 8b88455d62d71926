package io.riffle.serdes.protobuf;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.Field;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.Payloads;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The columns that a Protobuf schema gives. */
public final class ProtobufColumns {
    private ProtobufColumns() {}

    /** Takes the name of the values' type, or nothing for the first. Nothing if that has no row where the envelope puts it. */
    public static Optional<TopicSchema> of(Registry.Registered value, String message, Table.Envelope envelope) {
        return type(value, message).flatMap(type -> of(type, List.of(), envelope));
    }

    public static List<Field> ofKey(Registry.Registered key, String message) {
        return type(key, message).map(ProtobufColumns::fields).orElse(List.of());
    }

    /** Throws unless the descriptors have the types that are named. */
    public static Optional<TopicSchema> of(Reading.Unframed own, Table.Envelope envelope) {
        List<FileDescriptor> files = ProtoFiles.unpack(own.descriptors());
        List<Field> key = own.keyMessage().isEmpty() ? List.of() : fields(ProtoFiles.type(files, own.keyMessage()));
        return of(ProtoFiles.type(files, own.message()), key, envelope);
    }

    /** The full name that a message's type has in a schema, whose package may be another. It is empty if there is none. */
    public static String nameOfType(Payloads payloads, int message, Registry registry, Registry.Registered schema) {
        ProtobufTypes types = new ProtobufTypes(Reading.Unframed.NONE, registry);
        types.load(payloads);
        try {
            Descriptor written = requireNonNull(types.ofValue(payloads, message, new ProtoInput(payloads.data()))
                    .type());
            return ProtoFiles.withNested(ProtobufTypes.parse(schema).getMessageTypes())
                    .filter(type -> ProtoFiles.localName(type).equals(ProtoFiles.localName(written)))
                    .map(Descriptor::getFullName)
                    .findFirst()
                    .orElse("");
        } catch (SqlException e) {
            return "";
        }
    }

    private static Optional<Descriptor> type(Registry.Registered schema, String message) {
        FileDescriptor file = ProtobufTypes.parse(schema);
        return message.isEmpty()
                ? file.getMessageTypes().stream().findFirst()
                : Optional.of(ProtoFiles.type(ProtoFiles.withImports(file), message));
    }

    private static Optional<TopicSchema> of(Descriptor value, List<Field> key, Table.Envelope envelope) {
        Optional<Descriptor> row = envelope != Table.Envelope.DEBEZIUM && envelope != Table.Envelope.DIFF
                ? Optional.of(value)
                : Optional.ofNullable(value.findFieldByName(envelope == Table.Envelope.DIFF ? "row" : "after"))
                        .filter(field -> field.getType() == FieldDescriptor.Type.MESSAGE
                                && !WellKnown.isWrapper(field.getMessageType()))
                        .map(FieldDescriptor::getMessageType);
        return row.map(type -> new TopicSchema(
                type.getFullName() + " " + ProtoFiles.pack(List.of(type.getFile())), fields(type), key));
    }

    /** The type that a {@link TopicSchema#text} holds: its name, a space, and its file as {@link ProtoFiles#pack} gives it. */
    static Descriptor stored(String text) {
        int space = text.indexOf(' ');
        return ProtoFiles.type(ProtoFiles.unpack(text.substring(space + 1)), text.substring(0, space));
    }

    private static List<Field> fields(Descriptor type) {
        return TopicSchema.asColumns(type.getFields().stream()
                .sorted(Comparator.comparingInt(FieldDescriptor::getNumber))
                .map(field -> new Field(FieldNames.of(field), ProtoValues.columnType(field)))
                .toList());
    }
}
