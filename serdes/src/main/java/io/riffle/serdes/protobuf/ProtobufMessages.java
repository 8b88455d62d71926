package io.riffle.serdes.protobuf;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Table;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registrar;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.Marker;
import io.riffle.serdes.row.MessageWriter;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes the keys, or the values in one envelope, of a sink's topic. */
public final class ProtobufMessages implements MessageWriter {
    private static final String DIFF = """
            message Diff {
              int64 epoch = 1;
              int64 diff = 2;
              Row row = 3;
              optional int32 partitions = 4;
            }

            """;
    private static final String ENVELOPE = """
            message Envelope {
              Row before = 1;
              Row after = 2;
              Source source = 3;
              string op = 4;
              int64 ts_ms = 5;

              message Source {
                string connector = 1;
                int64 epoch = 2;
              }
            }

            """;

    private static final String ENVELOPE_IN_TRANSACTION = """
            message Envelope {
              Row before = 1;
              Row after = 2;
              Source source = 3;
              string op = 4;
              int64 ts_ms = 5;
              Transaction transaction = 6;

              message Source {
                string connector = 1;
                int64 epoch = 2;
                string table = 3;
              }

              message Transaction {
                string id = 1;
                int64 total_order = 2;
                int64 data_collection_order = 3;
              }
            }

            """;

    private final ProtobufRow record;
    private final byte[] framing;

    /** Registers the schema. */
    public ProtobufMessages(
            ProtobufRow record, Table.Envelope envelope, boolean hasTransactions, String subject, Registrar registry) {
        this.record = record;
        String event = hasTransactions ? ENVELOPE_IN_TRANSACTION : ENVELOPE;
        String schema = "syntax = \"proto3\";\npackage io.riffle;\n\n"
                + record.imports().stream()
                        .map(file -> "import \"" + file + "\";\n")
                        .collect(Collectors.joining())
                + (record.imports().isEmpty() ? "" : "\n")
                + (envelope == Table.Envelope.DIFF ? DIFF : envelope == Table.Envelope.DEBEZIUM ? event : "")
                + record.definition();
        this.framing = register(subject, schema, registry);
    }

    /** Returns the schema's id, and the zero that names its first type. */
    static byte[] register(String subject, String schema, Registrar registry) {
        return Arrays.copyOf(
                Framing.of(registry.register(subject, Registry.Registered.PROTOBUF, schema)), Framing.BYTES + 1);
    }

    @Override
    public byte[] row(Batch rows, int row) {
        return record.write(start(), rows, row).toBytes();
    }

    @Override
    public byte[] diff(long epoch, long diff, Batch rows, int row) {
        return optional(start().varint(1, epoch).varint(2, diff), 3, rows, row).toBytes();
    }

    @Override
    public byte[] progress(long epoch, int partitions) {
        return start().varint(1, epoch).varint(4, partitions).toBytes();
    }

    @Override
    public byte[] change(
            long epoch, char operation, Batch rows, int beforeRow, int afterRow, Marker.@Nullable Place place) {
        ProtoOutput source = new ProtoOutput().text(1, "riffle").varint(2, epoch);
        ProtoOutput out = optional(optional(start(), 1, rows, beforeRow), 2, rows, afterRow)
                .message(3, place == null ? source : source.text(3, place.table()))
                .text(4, String.valueOf(operation))
                .varint(5, System.currentTimeMillis());
        if (place != null) {
            out.message(
                    6,
                    new ProtoOutput()
                            .text(1, place.id())
                            .varint(2, place.order())
                            .varint(3, place.order()));
        }
        return out.toBytes();
    }

    private ProtoOutput optional(ProtoOutput out, int number, Batch rows, int row) {
        return row == NO_ROW ? out : out.message(number, record.write(new ProtoOutput(), rows, row));
    }

    private ProtoOutput start() {
        return new ProtoOutput().raw(framing);
    }
}
