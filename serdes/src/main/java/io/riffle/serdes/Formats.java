package io.riffle.serdes;

import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.serdes.avro.AvroFormat;
import io.riffle.serdes.avro.AvroSchemas;
import io.riffle.serdes.json.JsonFormat;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.IntUnaryOperator;

/** The formats of one table, and the Avro schemas of its messages. */
final class Formats {
    private final Reading reading;
    private final boolean readsKeys;
    private final AvroSchemas schemas;

    Formats(Table table, Registry registry) {
        this.reading = table.reading();
        this.readsKeys = !table.placement().key().isEmpty();
        this.schemas = new AvroSchemas(registry);
    }

    RowReader.Format<?> ofValues(Selection selection) {
        return reading.format() == Reading.Format.AVRO ? avro(selection) : new JsonFormat(selection);
    }

    AvroFormat avro(Selection selection) {
        return new AvroFormat(selection, schemas);
    }

    /** Fetches the schemas that some messages need, or throws if the registry cannot say. */
    void prepare(Messages messages) {
        Set<Integer> ids = new HashSet<>();
        if (readsKeys && reading.keyFormat() == Reading.Format.AVRO) {
            collect(ids, messages, messages::keyStart, messages::keyEnd);
        }
        if (reading.format() == Reading.Format.AVRO) {
            collect(ids, messages, messages::valueStart, messages::valueEnd);
        }
        schemas.load(ids);
    }

    private static void collect(Set<Integer> ids, Messages messages, IntUnaryOperator start, IntUnaryOperator end) {
        int last = Framing.NO_ID;
        for (int message = 0; message < messages.size(); message++) {
            int id = Framing.schemaId(messages.data(), start.applyAsInt(message), end.applyAsInt(message));
            if (id != last) {
                ids.add(id);
                last = id;
            }
        }
    }
}
