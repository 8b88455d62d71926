package io.riffle.serdes.protobuf;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Field.Label;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.GroupElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.OptionElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes a descriptor of the text of a {@code .proto} file. It leaves out what does not bear on messages: services, extensions and most options. */
final class ProtoText {
    private static final Pattern MAP = Pattern.compile("map<\\s*+([^,\\s]++)\\s*+,\\s*+([^>\\s]++)\\s*+>");
    private static final Set<String> SCALARS = Set.of(
            "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string bytes"
                    .split(" ", -1));

    private final boolean isProto3;

    private ProtoText(boolean isProto3) {
        this.isProto3 = isProto3;
    }

    /** Throws what the parser does. */
    static FileDescriptorProto describe(String name, String text) {
        ProtoFileElement parsed = ProtoParser.Companion.parse(Location.get(name), text.replaceFirst("^\uFEFF", ""));
        ProtoText maker = new ProtoText(parsed.getSyntax() == Syntax.PROTO_3);
        FileDescriptorProto.Builder file = FileDescriptorProto.newBuilder()
                .setName(name)
                .setSyntax(maker.isProto3 ? "proto3" : "proto2")
                .addAllDependency(parsed.getImports())
                .addAllDependency(parsed.getWeakImports());
        for (String imported : parsed.getPublicImports()) {
            file.addPublicDependency(file.getDependencyCount()).addDependency(imported);
        }
        if (parsed.getPackageName() != null) {
            file.setPackage(parsed.getPackageName());
        }
        maker.addTypes(parsed.getTypes(), file::addMessageType, file::addEnumType);
        return file.build();
    }

    private void addTypes(
            List<TypeElement> types, Consumer<DescriptorProto> messages, Consumer<EnumDescriptorProto> enums) {
        for (TypeElement type : types) {
            if (type instanceof MessageElement message) {
                messages.accept(message(message));
            } else if (type instanceof EnumElement constants) {
                EnumDescriptorProto.Builder described =
                        EnumDescriptorProto.newBuilder().setName(type.getName());
                constants
                        .getConstants()
                        .forEach(each -> described
                                .addValueBuilder()
                                .setName(each.getName())
                                .setNumber(each.getTag()));
                if (option(type.getOptions(), "allow_alias").isPresent()) {
                    described.getOptionsBuilder().setAllowAlias(true);
                }
                enums.accept(described.build());
            }
        }
    }

    /** The types that maps and groups imply come after those that are written, since a message's indexes count only the latter. */
    private DescriptorProto message(MessageElement element) {
        DescriptorProto.Builder message = DescriptorProto.newBuilder().setName(element.getName());
        if (option(element.getOptions(), "map_entry").filter("true"::equals).isPresent()) {
            message.getOptionsBuilder().setMapEntry(true);
        }
        addTypes(element.getNestedTypes(), message::addNestedType, message::addEnumType);
        element.getFields().forEach(field -> addField(message, field));
        element.getGroups().forEach(group -> addGroup(message, group));
        for (OneOfElement oneof : element.getOneOfs()) {
            int index = message.getOneofDeclCount();
            message.addOneofDeclBuilder().setName(oneof.getName());
            oneof.getFields().forEach(field -> addField(message, field).setOneofIndex(index));
            oneof.getGroups().forEach(group -> addGroup(message, group).setOneofIndex(index));
        }
        for (FieldDescriptorProto.Builder field : message.getFieldBuilderList()) {
            if (field.getProto3Optional()) {
                field.setOneofIndex(message.getOneofDeclCount());
                message.addOneofDeclBuilder().setName("_" + field.getName());
            }
        }
        return message.build();
    }

    private FieldDescriptorProto.Builder addField(DescriptorProto.Builder message, FieldElement element) {
        FieldDescriptorProto.Builder field = labelled(message, element.getName(), element.getTag(), element.getLabel());
        Matcher map = MAP.matcher(element.getType());
        if (map.matches()) {
            DescriptorProto.Builder entry = message.addNestedTypeBuilder().setName(entryName(element.getName()));
            entry.getOptionsBuilder().setMapEntry(true);
            typed(labelled(entry, "key", 1, null), map.group(1));
            typed(labelled(entry, "value", 2, null), map.group(2));
            return field.setLabel(FieldDescriptorProto.Label.LABEL_REPEATED).setTypeName(entry.getName());
        }
        if (isProto3 && element.getLabel() == Label.OPTIONAL) {
            field.setProto3Optional(true);
        }
        if (element.getJsonName() != null) {
            field.setJsonName(element.getJsonName());
        }
        if (element.getDefaultValue() != null) {
            field.setDefaultValue(element.getDefaultValue());
        }
        option(element.getOptions(), "packed")
                .ifPresent(packed -> field.getOptionsBuilder().setPacked(packed.equals("true")));
        return typed(field, element.getType());
    }

    private FieldDescriptorProto.Builder addGroup(DescriptorProto.Builder message, GroupElement group) {
        DescriptorProto.Builder type = message.addNestedTypeBuilder().setName(group.getName());
        group.getFields().forEach(field -> addField(type, field));
        return labelled(message, group.getName().toLowerCase(Locale.ROOT), group.getTag(), group.getLabel())
                .setType(FieldDescriptorProto.Type.TYPE_GROUP)
                .setTypeName(group.getName());
    }

    private static FieldDescriptorProto.Builder labelled(
            DescriptorProto.Builder message, String name, int number, @Nullable Label label) {
        return message.addFieldBuilder()
                .setName(name)
                .setNumber(number)
                .setLabel(
                        label == Label.REPEATED
                                ? FieldDescriptorProto.Label.LABEL_REPEATED
                                : label == Label.REQUIRED
                                        ? FieldDescriptorProto.Label.LABEL_REQUIRED
                                        : FieldDescriptorProto.Label.LABEL_OPTIONAL);
    }

    /** Whether a name is a message's or an enum's is settled when the file is linked. */
    private static FieldDescriptorProto.Builder typed(FieldDescriptorProto.Builder field, String type) {
        return SCALARS.contains(type)
                ? field.setType(FieldDescriptorProto.Type.valueOf("TYPE_" + type.toUpperCase(Locale.ROOT)))
                : field.setTypeName(type);
    }

    private static String entryName(String field) {
        return Pattern.compile("(?:^|_++)(.)")
                        .matcher(field)
                        .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT)) + "Entry";
    }

    private static Optional<String> option(List<OptionElement> options, String name) {
        return options.stream()
                .filter(option -> !option.isParenthesized() && option.getName().equals(name))
                .map(option -> option.getValue() instanceof OptionElement.OptionPrimitive primitive
                        ? primitive.getValue().toString()
                        : option.getValue().toString())
                .findFirst();
    }
}
