package io.riffle.bench.host;

import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.springframework.asm.ClassReader;
import org.springframework.asm.Type;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/** Fails if any class of Riffle's names a class, field or method that the libraries here lack. A run reaches only some of them. */
public final class Linkage {
    private static final int CLASS = 7;
    private static final int FIELD = 9;
    private static final int INTERFACE_METHOD = 11;

    /** What Riffle uses only with the version of Kafka that it is built with, or calls only if Streams does. */
    private static final String GUARDED = "io/riffle/kafka/(ClientTap|Decompression|WholeFetches|WholeSends).*"
            + "|io/riffle/state/streams/EntryStore: .* (commit|committedOffset|managesOffsets|approximateNumUncommittedBytes|readOnly)\\(.*";

    private Linkage() {}

    public static void main(String[] arguments) throws IOException {
        Set<String> missing = new TreeSet<>();
        Resource[] classes = new PathMatchingResourcePatternResolver().getResources("classpath*:io/riffle/**/*.class");
        for (Resource resource : classes) {
            ClassReader reader = new ClassReader(resource.getContentAsByteArray());
            for (int item = 1; item < reader.getItemCount(); item++) {
                check(reader, reader.getItem(item), missing);
            }
        }
        missing.removeIf(reference -> reference.matches(GUARDED));
        missing.forEach(reference -> System.out.println("Missing for " + reference));
        System.out.println(classes.length + " classes lack " + missing.size() + " references");
        System.exit(missing.isEmpty() ? 0 : 1);
    }

    /** Takes where a constant starts, after its tag. */
    private static void check(ClassReader reader, int at, Set<String> missing) {
        int tag = at == 0 ? 0 : reader.readByte(at - 1);
        if (tag != CLASS && (tag < FIELD || tag > INTERFACE_METHOD)) {
            return;
        }
        char[] buffer = new char[reader.getMaxStringLength()];
        String owner = tag == CLASS ? reader.readUTF8(at, buffer) : reader.readClass(at, buffer);
        if (owner.matches("(java/|io/riffle/|\\[).*")) {
            return;
        }
        int nameAndType = tag == CLASS ? 0 : reader.getItem(reader.readUnsignedShort(at + 2));
        String member = tag == CLASS ? "" : reader.readUTF8(nameAndType, buffer) + reader.readUTF8(nameAndType + 2, buffer);
        try {
            Class<?> type = Class.forName(owner.replace('/', '.'), false, Linkage.class.getClassLoader());
            if (tag == CLASS || Stream.concat(members(type), members(Object.class)).anyMatch(member::equals)) {
                return;
            }
        } catch (ClassNotFoundException | LinkageError e) {
            // It is reported below.
        }
        missing.add(reader.getClassName() + ": " + owner + " " + member);
    }

    private static Stream<String> members(Class<?> type) {
        return Stream.of(
                        Arrays.stream(type.getDeclaredFields()).map(field -> field.getName() + Type.getDescriptor(field.getType())),
                        Arrays.stream(type.getDeclaredMethods()).map(method -> method.getName() + Type.getMethodDescriptor(method)),
                        Arrays.stream(type.getDeclaredConstructors()).map(each -> "<init>" + Type.getConstructorDescriptor(each)),
                        Stream.concat(Stream.of(type.getSuperclass()), Arrays.stream(type.getInterfaces()))
                                .filter(Objects::nonNull)
                                .flatMap(Linkage::members))
                .flatMap(some -> some);
    }
}
