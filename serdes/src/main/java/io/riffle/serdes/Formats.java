package io.riffle.serdes;

import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.serdes.avro.AvroFormat;
import io.riffle.serdes.avro.AvroSchemas;
import io.riffle.serdes.json.JsonFormat;
import io.riffle.serdes.protobuf.ProtobufFormat;
import io.riffle.serdes.protobuf.ProtobufTypes;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.WriterSchemas;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import io.riffle.serdes.text.CsvFormat;
import io.riffle.serdes.text.RawFormat;
import java.util.function.Function;
import org.apache.avro.Schema;

/** The formats of one table, and the schemas of its messages. */
final class Formats {
    private final Reading reading;
    private final boolean readsKeys;
    private final WriterSchemas<Schema> avro;
    private final ProtobufTypes protobuf;

    Formats(Table table, Registry registry) {
        this.reading = table.reading();
        this.readsKeys = !table.placement().key().isEmpty();
        this.avro = AvroSchemas.ofWriters(registry);
        this.protobuf = new ProtobufTypes(reading.unframed(), registry);
    }

    RowReader.Format<?> ofValues(Selection selection) {
        return of(reading.format(), selection);
    }

    RowReader.Format<?> of(Reading.Format format, Selection selection) {
        return switch (format) {
            case JSON -> new JsonFormat(selection);
            case AVRO -> avro(selection);
            case PROTOBUF -> protobuf(selection);
            case CSV -> new CsvFormat(selection);
            case RAW -> new RawFormat(selection);
            case KAFKA, NONE -> throw new IllegalArgumentException(format + " has no reader of rows");
        };
    }

    /** Makes something of the values' format, if that has envelopes. */
    interface OfEvents {
        <P> Decoder decoder(Function<Selection, RowReader.Format<P>> format);
    }

    Decoder ofEvents(OfEvents maker) {
        return switch (reading.format()) {
            case JSON -> maker.decoder(JsonFormat::new);
            case AVRO -> maker.decoder(this::avro);
            case PROTOBUF -> maker.decoder(this::protobuf);
            case CSV, RAW, KAFKA, NONE -> throw new IllegalArgumentException(reading.format() + " has no envelopes");
        };
    }

    private AvroFormat avro(Selection selection) {
        return new AvroFormat(selection, avro);
    }

    private ProtobufFormat protobuf(Selection selection) {
        return new ProtobufFormat(selection, protobuf);
    }

    /** Whether a key is in the table's key format, and not plain text beside values that have a schema. */
    boolean isInKeyFormat(Payloads keys, int message) {
        return !reading.keyFormat().hasSchemas()
                || !reading.unframed().keyMessage().isEmpty()
                || Framing.idOf(keys, message) != null;
    }

    /** Fetches the schemas that some messages need, or throws if the registry cannot say. */
    void prepare(Messages messages) {
        if (readsKeys) {
            load(
                    reading.keyFormat(),
                    messages.keys(),
                    reading.unframed().keyMessage().isEmpty());
        }
        load(
                reading.format(),
                messages.values(),
                reading.unframed().descriptors().isEmpty());
    }

    private void load(Reading.Format format, Payloads payloads, boolean protobufIsRegistered) {
        if (format == Reading.Format.AVRO) {
            avro.load(payloads);
        } else if (format == Reading.Format.PROTOBUF && protobufIsRegistered) {
            protobuf.load(payloads);
        }
    }
}
