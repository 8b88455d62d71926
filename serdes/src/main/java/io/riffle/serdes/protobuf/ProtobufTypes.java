package io.riffle.serdes.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import io.riffle.core.plan.Reading;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.WriterSchemas;
import io.riffle.serdes.row.Payloads;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says of which type each message of a table is: the one that its framing names, or else the table's own. */
public final class ProtobufTypes {
    private static final int MAX_INDEXES = 100;

    /** A message, or a part of one. Only a string has no type. */
    public record Part(@Nullable Descriptor type, int from, int to) {}

    private final WriterSchemas<FileDescriptor> registered;
    private final @Nullable Descriptor ofValues;
    private final @Nullable Descriptor ofKeys;

    /** The first type of the last schema. Most messages are of that. */
    private @Nullable Descriptor first;

    public ProtobufTypes(Reading.Unframed own, Registry registry) {
        registered = new WriterSchemas<>(
                registry,
                ProtobufTypes::parse,
                () -> ProtoInput.malformed(
                        "it does not start with a zero byte and a schema's id; without a registry, set descriptor_file"));
        List<FileDescriptor> files = own.descriptors().isEmpty() ? List.of() : ProtoFiles.unpack(own.descriptors());
        ofValues = files.isEmpty() ? null : ProtoFiles.type(files, own.message());
        ofKeys = own.keyMessage().isEmpty() ? null : ProtoFiles.type(files, own.keyMessage());
    }

    static FileDescriptor parse(Registry.Registered schema) {
        return ProtoFiles.parse(schema.expect(Registry.Registered.PROTOBUF).text(), schema.dependencies());
    }

    /** See {@link WriterSchemas#load}. */
    public void load(Payloads payloads) {
        registered.load(payloads);
    }

    Part ofValue(Payloads values, int message, ProtoInput in) {
        return of(values, message, ofValues, in);
    }

    Part ofKey(Payloads keys, int message, ProtoInput in) {
        return of(keys, message, ofKeys, in);
    }

    /** No message starts with a zero, so framing is known for what it is also where it is not expected. */
    private Part of(Payloads payloads, int message, @Nullable Descriptor own, ProtoInput in) {
        int end = payloads.end(message);
        byte[] header = payloads.schemaHeader(message);
        if (own != null && (header != null || Framing.idOf(payloads, message) == null)) {
            return new Part(own, payloads.start(message), end);
        }
        FileDescriptor file = own == null ? registered.of(payloads, message) : null;
        in.over(Framing.dataStart(payloads, message), end);
        ProtoInput indexes = header == null ? in : new ProtoInput(header).over(Framing.idLength(header), header.length);
        long count = header == null || indexes.hasMore() ? readIndex(indexes) : 0;
        if (count < 0 || count > MAX_INDEXES) {
            throw ProtoInput.malformed("its schema's id is not followed by the indexes of its type");
        }
        if (count == 0 && file != null) {
            // No indexes stand for the first type.
            first = first != null && first.getFile() == file ? first : pick(file.getMessageTypes(), 0);
            return new Part(first, in.position(), end);
        }
        Descriptor type = own;
        for (int level = 0; level < count; level++) {
            long index = readIndex(indexes);
            if (file != null) {
                type = pick(type == null ? file.getMessageTypes() : type.getNestedTypes(), index);
            }
        }
        return new Part(type, in.position(), end);
    }

    private static long readIndex(ProtoInput in) {
        return CodedInputStream.decodeZigZag64(in.readVarint());
    }

    private static Descriptor pick(List<Descriptor> types, long index) {
        if (index < 0 || index >= types.size()) {
            throw ProtoInput.malformed("its schema has no type of index " + index);
        }
        return types.get((int) index);
    }
}
