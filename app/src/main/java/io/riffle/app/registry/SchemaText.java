package io.riffle.app.registry;

import io.riffle.core.batch.ByteWriter;
import io.riffle.serdes.registry.Registry;
import java.util.List;
import java.util.UUID;

/** A schema as a client sends it. */
record SchemaText(String type, String schema, List<Reference> references) {
    static final List<String> TYPES =
            List.of(Registry.Registered.AVRO, Registry.Registered.JSON, Registry.Registered.PROTOBUF);

    /** Another schema that this one uses under a name. */
    record Reference(String name, String subject, int version) {}

    /** The name by which a header may give it. It must never change, since messages keep it. */
    UUID guid() {
        ByteWriter all = new ByteWriter(schema.length() + 64).writeText(type).writeText(schema);
        references.forEach(
                each -> all.writeText(each.name).writeText(each.subject).writeLong(each.version));
        return UUID.nameUUIDFromBytes(all.toBytes());
    }

    boolean isProtobuf() {
        return type.equals(Registry.Registered.PROTOBUF);
    }

    boolean isAvro() {
        return type.equals(Registry.Registered.AVRO);
    }
}
