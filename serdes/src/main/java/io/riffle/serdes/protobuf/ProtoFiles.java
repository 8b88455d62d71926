package io.riffle.serdes.protobuf;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import io.riffle.serdes.registry.Registry;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses Protobuf's schemas, and links them with their imports. */
public final class ProtoFiles {
    private static final String UNNAMED = "default.proto";
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]++={0,2}");

    private final Map<String, Supplier<FileDescriptorProto>> sources = new HashMap<>();
    private final Map<String, FileDescriptor> linked = new HashMap<>();
    private final Set<String> linking = new HashSet<>();

    private ProtoFiles() {}

    /** Takes schemas as Confluent's clients register them: the text of a file, or its descriptor in base64. */
    public static FileDescriptor parse(String text, List<Registry.Dependency> dependencies) {
        ProtoFiles files = new ProtoFiles();
        dependencies.forEach(each -> files.sources.put(
                each.name(),
                () -> describe(each.name(), each.text()).toBuilder()
                        .setName(each.name())
                        .build()));
        return explained(() -> files.link(describe(UNNAMED, text)));
    }

    /** A schema in the form that clients other than Java's ask for. */
    public static String serialized(String text, List<Registry.Dependency> dependencies) {
        return BASE64.matcher(text).matches()
                ? text
                : base64(parse(text, dependencies).toProto().toByteArray());
    }

    private static FileDescriptorProto describe(String name, String text) {
        try {
            return BASE64.matcher(text).matches()
                    ? FileDescriptorProto.parseFrom(Base64.getDecoder().decode(text))
                    : ProtoText.describe(name, text);
        } catch (InvalidProtocolBufferException e) {
            throw invalid("it is neither the text of a .proto file nor its descriptor in base64");
        }
    }

    /** The files of a {@code FileDescriptorSet}, in its order. */
    public static List<FileDescriptor> parseSet(byte[] set) {
        List<FileDescriptorProto> all;
        try {
            all = FileDescriptorSet.parseFrom(set).getFileList();
        } catch (InvalidProtocolBufferException e) {
            all = List.of();
        }
        if (all.isEmpty()) {
            throw invalid("it is no descriptor file; make one with protoc --include_imports --descriptor_set_out");
        }
        ProtoFiles files = new ProtoFiles();
        all.forEach(file -> files.sources.put(file.getName(), () -> file));
        return all.stream()
                .map(file -> explained(() -> files.imported(file.getName())))
                .toList();
    }

    /** Some files after all that they import, as a {@code FileDescriptorSet} in base64. */
    public static String pack(List<FileDescriptor> files) {
        Map<String, FileDescriptorProto> all = new LinkedHashMap<>();
        files.forEach(file -> addWithImports(file, all));
        return base64(
                FileDescriptorSet.newBuilder().addAllFile(all.values()).build().toByteArray());
    }

    static List<FileDescriptor> unpack(String packed) {
        return parseSet(Base64.getDecoder().decode(packed));
    }

    private static void addWithImports(FileDescriptor file, Map<String, FileDescriptorProto> all) {
        if (!all.containsKey(file.getName())) {
            file.getDependencies().stream()
                    .filter(imported -> !BuiltIns.file(imported.getName()).equals(Optional.of(imported)))
                    .forEach(imported -> addWithImports(imported, all));
            all.put(
                    file.getName(),
                    file.toProto().toBuilder().clearSourceCodeInfo().build());
        }
    }

    /** The type of a full name, or of a simple name that only one has. With no name, the only type of the last file. */
    static Descriptor type(List<FileDescriptor> files, String name) {
        List<Descriptor> own = files.get(files.size() - 1).getMessageTypes();
        List<Descriptor> all = files.stream()
                .flatMap(file -> withNested(file.getMessageTypes()))
                .toList();
        List<Descriptor> exact = all.stream()
                .filter(type -> type.getFullName().equals(name))
                .limit(1)
                .toList();
        List<Descriptor> found = name.isEmpty()
                ? own
                : exact.isEmpty()
                        ? all.stream()
                                .filter(type -> type.getName().equals(name))
                                .toList()
                        : exact;
        if (found.size() != 1) {
            throw SqlState.UNDEFINED_OBJECT.error(
                    "%s; set the option message to one of %s",
                    name.isEmpty()
                            ? "the schema does not have just one message"
                            : "no one message is called " + TextForm.quote(name),
                    (found.isEmpty() ? own : found)
                            .stream().limit(20).map(Descriptor::getFullName).toList());
        }
        return found.get(0);
    }

    /** A type's name without its package, which may be renamed. */
    static String localName(Descriptor type) {
        int length = type.getFile().getPackage().length();
        return type.getFullName().substring(length == 0 ? 0 : length + 1);
    }

    static Stream<Descriptor> withNested(List<Descriptor> types) {
        return types.stream().flatMap(type -> Stream.concat(Stream.of(type), withNested(type.getNestedTypes())));
    }

    /** A file and all that it imports, with the file itself last. */
    static List<FileDescriptor> withImports(FileDescriptor file) {
        Set<FileDescriptor> all = new LinkedHashSet<>(List.of(file));
        for (Deque<FileDescriptor> open = new ArrayDeque<>(all); !open.isEmpty(); ) {
            open.remove().getDependencies().stream().filter(all::add).forEach(open::add);
        }
        List<FileDescriptor> ordered = new ArrayList<>(all);
        Collections.reverse(ordered);
        return ordered;
    }

    private FileDescriptor link(FileDescriptorProto file) {
        try {
            return FileDescriptor.buildFrom(
                    file, file.getDependencyList().stream().map(this::imported).toArray(FileDescriptor[]::new));
        } catch (DescriptorValidationException e) {
            throw invalid(String.valueOf(e.getMessage()));
        }
    }

    private FileDescriptor imported(String name) {
        FileDescriptor file = linked.get(name);
        if (file == null) {
            if (!linking.add(name)) {
                throw invalid(TextForm.quote(name) + " imports itself");
            }
            Supplier<FileDescriptorProto> source = sources.get(name);
            file = source != null
                    ? link(source.get())
                    : BuiltIns.file(name)
                            .orElseThrow(() ->
                                    invalid("it imports " + TextForm.quote(name) + ", which does not come with it"));
            linked.put(name, file);
        }
        return file;
    }

    private static FileDescriptor explained(Supplier<FileDescriptor> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            throw e;
        } catch (RuntimeException e) {
            // Neither the parser nor the linker has one exception for a bad schema.
            throw invalid(String.valueOf(e.getMessage()));
        } catch (StackOverflowError e) {
            throw invalid("it is nested too deeply");
        }
    }

    private static SqlException invalid(String why) {
        return SqlState.DATA_EXCEPTION.error("invalid Protobuf schema: %s", Values.truncate(why, 300));
    }

    private static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }
}
