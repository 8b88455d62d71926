package io.riffle.app.registry;

import io.riffle.serdes.registry.Registry;
import java.util.List;

/** A schema as a client sends it. */
record SchemaText(String type, String schema, List<Reference> references) {
    static final List<String> TYPES = List.of(Registry.Registered.AVRO, "JSON", "PROTOBUF");

    /** Another schema that this one uses under a name. */
    record Reference(String name, String subject, int version) {}

    boolean isAvro() {
        return type.equals(Registry.Registered.AVRO);
    }
}
