package io.riffle.serdes.protobuf;

import static io.riffle.serdes.protobuf.ProtoFiles.localName;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Says why one schema cannot read the messages of another, by the rules of Confluent's registry: fields may come, go and be renamed,
 * but a number keeps its encoding, and no type of message may go.
 */
public final class ProtobufCompatibility {
    private final List<String> conflicts = new ArrayList<>();
    private final Set<Descriptor> compared = new HashSet<>();

    private ProtobufCompatibility() {}

    public static List<String> conflicts(FileDescriptor reader, FileDescriptor writer) {
        ProtobufCompatibility check = new ProtobufCompatibility();
        Map<String, Descriptor> known = new HashMap<>();
        ProtoFiles.withNested(reader.getMessageTypes()).forEach(type -> known.put(localName(type), type));
        ProtoFiles.withNested(writer.getMessageTypes())
                .filter(type -> !type.getOptions().getMapEntry())
                .forEach(type -> Optional.ofNullable(known.get(localName(type)))
                        .ifPresentOrElse(
                                same -> check.compare(same, type),
                                () -> check.conflicts.add("it has no message " + localName(type))));
        return check.conflicts;
    }

    private void compare(Descriptor reader, Descriptor writer) {
        if (!compared.add(writer)) {
            return;
        }
        for (FieldDescriptor written : writer.getFields()) {
            FieldDescriptor read = reader.findFieldByNumber(written.getNumber());
            if (read != null) {
                compare(read, written);
            } else if (written.isRequired()) {
                add(written, "is required, and is gone");
            }
            OneofDescriptor oneof = written.getRealContainingOneof();
            if (oneof != null
                    && (read == null || read.getRealContainingOneof() == null)
                    && reader.getRealOneofs().stream()
                            .anyMatch(kept -> kept.getName().equals(oneof.getName()))) {
                add(written, "is gone from oneof " + oneof.getName());
            }
        }
        reader.getFields().stream()
                .filter(read -> read.isRequired() && writer.findFieldByNumber(read.getNumber()) == null)
                .forEach(read -> add(read, "is required, and is new"));
        reader.getRealOneofs().forEach(oneof -> checkJoined(oneof, writer));
    }

    /** Fields that could be set together cannot come to exclude each other. */
    private void checkJoined(OneofDescriptor oneof, Descriptor writer) {
        long origins = oneof.getFields().stream()
                .flatMap(field -> Stream.ofNullable(writer.findFieldByNumber(field.getNumber())))
                .map(field -> Objects.<Object>requireNonNullElse(field.getRealContainingOneof(), field))
                .distinct()
                .count();
        if (origins > 1) {
            conflicts.add("oneof " + oneof.getFullName() + " joins fields that could be set together");
        }
    }

    private void compare(FieldDescriptor read, FieldDescriptor written) {
        if (!encoding(read).equals(encoding(written))) {
            add(written, "is " + describe(written) + ", and would be read as " + describe(read));
        } else if (read.isRepeated() != written.isRepeated() && (read.isPackable() || written.isPackable())) {
            add(written, "is a number, which cannot start or cease to be repeated");
        } else if (read.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
            compare(read.getMessageType(), written.getMessageType());
        }
    }

    /** The same for the types that can stand for each other. */
    private static String encoding(FieldDescriptor field) {
        return switch (field.getType()) {
            case INT32, INT64, UINT32, UINT64, BOOL, ENUM -> "varint";
            case SINT32, SINT64 -> "zigzag";
            case STRING, BYTES -> "bytes";
            case FIXED32, SFIXED32 -> "fixed32";
            case FIXED64, SFIXED64 -> "fixed64";
            case FLOAT, DOUBLE, MESSAGE, GROUP -> field.getType() + " " + describe(field);
        };
    }

    private static String describe(FieldDescriptor field) {
        if (field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
            return field.isMapField() ? "a map" : localName(field.getMessageType());
        }
        return field.getType().name().toLowerCase(Locale.ROOT);
    }

    private void add(FieldDescriptor field, String why) {
        conflicts.add("field " + field.getNumber() + " of " + localName(field.getContainingType()) + " " + why);
    }
}
