package io.riffle.serdes.avro;

import static io.riffle.serdes.avro.AvroMessages.NUMBER;
import static io.riffle.serdes.avro.AvroMessages.TEXT;
import static io.riffle.serdes.avro.AvroMessages.record;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.ByteWriter;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.Marker;
import org.apache.avro.Schema;

/** Writes the markers of transactions as Avro. */
public final class AvroMarkers implements Marker.Writer {
    private final byte[] framing;

    /** Registers the schema. */
    public AvroMarkers(String subject, Registry registry) {
        Schema count =
                record("Count", new Schema.Field("data_collection", TEXT), new Schema.Field("event_count", NUMBER));
        Schema schema = record(
                "Marker",
                new Schema.Field("status", TEXT),
                new Schema.Field("id", TEXT),
                AvroRecord.optional("event_count", NUMBER),
                AvroRecord.optional("data_collections", Schema.createArray(count)),
                new Schema.Field("ts_ms", NUMBER));
        this.framing = Framing.of(registry.register(subject, Registry.Registered.AVRO, schema.toString()));
    }

    @Override
    public byte[] write(Marker marker) {
        ByteWriter out = new ByteWriter(128).writeRaw(framing, 0, framing.length);
        out.writeBytes(marker.status().getBytes(UTF_8)).writeBytes(marker.id().getBytes(UTF_8));
        if (marker.events().isPresent()) {
            long events = marker.events().getAsLong();
            out.writeLong(1).writeLong(events);
            // The branch that is not null, a block of one element, and the end of the array.
            out.writeLong(1).writeLong(1);
            out.writeBytes(marker.table().getBytes(UTF_8)).writeLong(events).writeLong(0);
        } else {
            out.writeLong(0).writeLong(0);
        }
        return out.writeLong(System.currentTimeMillis()).toBytes();
    }
}
