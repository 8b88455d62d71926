package io.riffle.serdes.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Reading;
import io.riffle.serdes.protobuf.ProtobufTypes.Part;
import io.riffle.serdes.row.LogPosition;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import io.riffle.serdes.row.Utf8;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads Protobuf messages, each with its writer's type, which {@link ProtobufTypes} must have loaded. */
public final class ProtobufFormat implements RowReader.Format<Part> {
    private final Selection selection;
    private final ProtobufTypes types;
    private final List<Descriptor> tableTypes;
    private final Map<Descriptor, MessageReader> readers = new IdentityHashMap<>();

    public ProtobufFormat(Selection selection, ProtobufTypes types) {
        Reading reading = selection.table().reading();
        this.selection = selection;
        this.types = types;
        this.tableTypes = reading.format() == Reading.Format.PROTOBUF
                ? reading.schemas().stream().map(ProtobufColumns::stored).toList()
                : List.of();
    }

    @Override
    public RowReader<Part> open(RowBuffer rows, Payloads payloads) {
        return new Reader(rows, payloads, new ProtoInput(payloads.data()));
    }

    private final class Reader implements RowReader<Part> {
        private final RowBuffer rows;
        private final Payloads payloads;
        private final ProtoInput in;

        Reader(RowBuffer rows, Payloads payloads, ProtoInput in) {
            this.rows = rows;
            this.payloads = payloads;
            this.in = in;
        }

        @Override
        public boolean addValue(int message) {
            add(types.ofValue(payloads, message, in));
            return true;
        }

        @Override
        public void addKey(int message) {
            add(types.ofKey(payloads, message, in));
        }

        @Override
        public Event<Part> readEvent(int message) {
            Map<String, Object> parts = fields(types.ofValue(payloads, message, in));
            LogPosition position = new LogPosition();
            if (parts.get("source") instanceof Part source) {
                fields(source).forEach((name, value) -> {
                    if (LogPosition.FIELDS.contains(name)) {
                        position.add(name, String.valueOf(value instanceof Part part ? text(part) : value));
                    }
                });
            }
            return new Event<>(
                    parts.get("op") instanceof Part operation ? text(operation) : null,
                    parts.get("before") instanceof Part before ? before : null,
                    parts.get("after") instanceof Part after ? after : null,
                    position.get(),
                    parts.get("epoch") instanceof Long epoch ? epoch : null,
                    parts.get("diff") instanceof Long diff ? diff : null,
                    parts.get("row") instanceof Part row ? row : null);
        }

        /** The messages and strings that a message has, as parts, and its whole numbers. */
        private Map<String, Object> fields(Part message) {
            Map<String, Object> found = new HashMap<>();
            in.over(message.from(), message.to());
            while (message.type() != null && in.hasMore()) {
                int tag = in.readTag();
                long value = in.readValue(tag);
                FieldDescriptor field = message.type().findFieldByNumber(tag >>> 3);
                if (field == null || field.isRepeated()) {
                    continue;
                }
                if ((tag & 7) != field.getLiteType().getWireType()) {
                    throw ProtoInput.mistyped(field);
                }
                switch (field.getType()) {
                    case MESSAGE ->
                        found.put(field.getName(), new Part(field.getMessageType(), (int) value, in.position()));
                    case STRING -> found.put(field.getName(), new Part(null, (int) value, in.position()));
                    case SINT32, SINT64 -> found.put(field.getName(), CodedInputStream.decodeZigZag64(value));
                    case INT32, INT64, UINT32, UINT64 -> found.put(field.getName(), value);
                    default -> {}
                }
            }
            return found;
        }

        /** A string, or the value of a wrapper. */
        private @Nullable String text(Part part) {
            if (part.type() == null) {
                return Utf8.decode(in.data(), part.from(), part.to());
            }
            return WellKnown.isWrapper(part.type())
                    ? String.valueOf(ProtoValues.parse(part.type(), in.data(), part.from(), part.to())
                            .getField(part.type().getFields().get(0)))
                    : null;
        }

        @Override
        public @Nullable String document(Part row) {
            return row.type() == null || row.type().getName().equals("StringValue") ? text(row) : null;
        }

        @Override
        public void add(Part row) {
            if (row.type() == null) {
                throw SqlState.DATA_EXCEPTION.error("expected a Protobuf message but found a string");
            }
            MessageReader reader = readers.get(row.type());
            if (reader == null) {
                reader = new MessageReader(row.type(), selection, tableTypes);
                readers.put(row.type(), reader);
            }
            reader.read(in.over(row.from(), row.to()), rows);
        }

        @Override
        public void close() {
            // It holds nothing but memory.
        }
    }
}
