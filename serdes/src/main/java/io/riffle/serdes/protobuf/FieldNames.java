package io.riffle.serdes.protobuf;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import java.util.List;

/** Gives a column's name to a field, and takes it back. A name that no field can have is kept as its {@code json_name}. */
final class FieldNames {
    private FieldNames() {}

    static String legal(String column) {
        return column.replaceAll("[^A-Za-z0-9_]", "_").replaceFirst("^(?![A-Za-z_])", "_");
    }

    /** The option that keeps a column's name. */
    static String option(String column) {
        return "json_name = \""
                + column.replaceAll("[\"\\\\]", "\\\\$0").replace("\n", "\\n").replace("\r", "\\r") + "\"";
    }

    static String of(FieldDescriptor field) {
        String kept = field.toProto().getJsonName();
        return !kept.isEmpty() && field.getName().matches(legal(kept) + "(_\\d+)*") ? kept : field.getName();
    }

    static List<String> of(Descriptor type) {
        return type.getFields().stream().map(FieldNames::of).toList();
    }

    static FieldDescriptor field(Descriptor type, String name) {
        return type.getFields().get(of(type).indexOf(name));
    }
}
