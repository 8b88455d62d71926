package io.riffle.serdes.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.plan.Table;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.MessageWriter;
import java.util.List;
import org.apache.avro.Schema;

/** Writes the keys, or the values in one envelope, of a sink's topic. */
public final class AvroMessages implements MessageWriter {
    private static final byte[] CONNECTOR = "riffle".getBytes(UTF_8);

    private final AvroRecord record;
    private final byte[] framing;
    private int lastLength;

    /** Registers the schema. */
    public AvroMessages(AvroRecord record, Table.Envelope envelope, String subject, Registry registry) {
        this.record = record;
        this.framing = Framing.of(registry.register(
                subject,
                Registry.Registered.AVRO,
                schema(record.schema(), envelope).toString()));
    }

    private static Schema schema(Schema row, Table.Envelope envelope) {
        Schema number = Schema.create(Schema.Type.LONG);
        Schema text = Schema.create(Schema.Type.STRING);
        return switch (envelope) {
            case DIFF ->
                record(
                        "Diff",
                        new Schema.Field("epoch", number),
                        new Schema.Field("diff", number),
                        AvroRecord.optional("row", row),
                        AvroRecord.optional("partitions", Schema.create(Schema.Type.INT)));
            case DEBEZIUM ->
                record(
                        "Envelope",
                        AvroRecord.optional("before", row),
                        AvroRecord.optional("after", row),
                        new Schema.Field(
                                "source",
                                record(
                                        "Source",
                                        new Schema.Field("connector", text),
                                        new Schema.Field("epoch", number))),
                        new Schema.Field("op", text),
                        new Schema.Field("ts_ms", number));
            default -> row;
        };
    }

    private static Schema record(String name, Schema.Field... fields) {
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
    public byte[] change(long epoch, char operation, Batch rows, int beforeRow, int afterRow) {
        ByteWriter out = optional(optional(start(), rows, beforeRow), rows, afterRow);
        out.writeBytes(CONNECTOR).writeLong(epoch).writeLong(1).writeByte(operation);
        return end(out.writeLong(System.currentTimeMillis()));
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
