package io.riffle.serdes.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.plan.Table;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registrar;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.Marker;
import io.riffle.serdes.row.MessageWriter;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Writes the keys, or the values in one envelope, of a sink's topic. */
public final class AvroMessages implements MessageWriter {
    static final Schema NUMBER = Schema.create(Schema.Type.LONG);
    static final Schema TEXT = Schema.create(Schema.Type.STRING);
    private static final byte[] CONNECTOR = "riffle".getBytes(UTF_8);

    private final AvroRecord record;
    private final byte[] framing;
    private int lastLength;

    /** Registers the schema. */
    public AvroMessages(
            AvroRecord record, Table.Envelope envelope, boolean hasTransactions, String subject, Registrar registry) {
        this.record = record;
        this.framing = Framing.of(registry.register(
                subject,
                Registry.Registered.AVRO,
                schema(record.schema(), envelope, hasTransactions).toString()));
    }

    private static Schema schema(Schema row, Table.Envelope envelope, boolean hasTransactions) {
        return switch (envelope) {
            case DIFF ->
                record(
                        "Diff",
                        new Schema.Field("epoch", NUMBER),
                        new Schema.Field("diff", NUMBER),
                        AvroRecord.optional("row", row),
                        AvroRecord.optional("partitions", Schema.create(Schema.Type.INT)));
            case DEBEZIUM -> envelope(row, hasTransactions);
            default -> row;
        };
    }

    private static Schema envelope(Schema row, boolean hasTransactions) {
        List<Schema.Field> source =
                new ArrayList<>(List.of(new Schema.Field("connector", TEXT), new Schema.Field("epoch", NUMBER)));
        List<Schema.Field> fields =
                new ArrayList<>(List.of(AvroRecord.optional("before", row), AvroRecord.optional("after", row)));
        if (hasTransactions) {
            source.add(AvroRecord.optional("table", TEXT));
        }
        fields.add(new Schema.Field("source", record("Source", source.toArray(Schema.Field[]::new))));
        fields.addAll(List.of(new Schema.Field("op", TEXT), new Schema.Field("ts_ms", NUMBER)));
        if (hasTransactions) {
            Schema place = record(
                    "Transaction",
                    new Schema.Field("id", TEXT),
                    new Schema.Field("total_order", NUMBER),
                    new Schema.Field("data_collection_order", NUMBER));
            fields.add(AvroRecord.optional("transaction", place));
        }
        return record("Envelope", fields.toArray(Schema.Field[]::new));
    }

    static Schema record(String name, Schema.Field... fields) {
        return Schema.createRecord(name, null, AvroRecord.NAMESPACE, false, List.of(fields));
    }

    @Override
    public byte[] row(Batch rows, int row) {
        return end(record.write(start(), rows, row));
    }

    @Override
    public byte[] diff(long epoch, long diff, Batch rows, int row) {
        return end(optional(start().writeLong(epoch).writeLong(diff), rows, row).writeLong(0));
    }

    @Override
    public byte[] progress(long epoch, int partitions) {
        return end(
                start().writeLong(epoch).writeLong(0).writeLong(0).writeLong(1).writeLong(partitions));
    }

    @Override
    public byte[] change(
            long epoch, char operation, Batch rows, int beforeRow, int afterRow, Marker.@Nullable Place place) {
        ByteWriter out = optional(optional(start(), rows, beforeRow), rows, afterRow);
        out.writeBytes(CONNECTOR).writeLong(epoch);
        if (place != null) {
            out.writeLong(1).writeBytes(place.table().getBytes(UTF_8));
        }
        out.writeLong(1).writeByte(operation).writeLong(System.currentTimeMillis());
        if (place != null) {
            out.writeLong(1).writeBytes(place.id().getBytes(UTF_8));
            out.writeLong(place.order()).writeLong(place.order());
        }
        return end(out);
    }

    private ByteWriter optional(ByteWriter out, Batch rows, int row) {
        return row == NO_ROW ? out.writeLong(0) : record.write(out.writeLong(1), rows, row);
    }

    private ByteWriter start() {
        return new ByteWriter(lastLength + 32).writeRaw(framing, 0, framing.length);
    }

    private byte[] end(ByteWriter out) {
        lastLength = out.length();
        return out.toBytes();
    }
}
