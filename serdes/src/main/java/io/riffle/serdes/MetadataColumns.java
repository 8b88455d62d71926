package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Reading;
import io.riffle.serdes.row.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The columns that come from what Kafka knows of a message. */
final class MetadataColumns {
    private MetadataColumns() {}

    /** Takes a row for each message, and puts in the selection's metadata columns. */
    static Batch fill(Batch rows, Selection selection, Messages messages) {
        List<Column> columns = new ArrayList<>(rows.columns());
        for (int place = 0; place < columns.size(); place++) {
            Reading.Metadata metadata = selection
                    .table()
                    .reading()
                    .metadata()
                    .get(selection.field(place).name());
            if (metadata != null) {
                columns.set(place, of(metadata, messages));
            }
        }
        return rows.withColumns(columns);
    }

    static LongColumn of(Reading.Metadata metadata, Messages messages) {
        return switch (metadata) {
            case PARTITION -> LongColumn.constant(messages.partition(), messages.size());
            case OFFSET ->
                LongColumn.of(IntStream.range(0, messages.size())
                        .mapToLong(messages::offset)
                        .toArray());
            case TIMESTAMP -> timestamps(messages);
        };
    }

    /** Null for a message that has none, or one that is far beyond any clock. */
    private static LongColumn timestamps(Messages messages) {
        LongColumn.Builder micros = new LongColumn.Builder(messages.size());
        for (int message = 0; message < messages.size(); message++) {
            long millis = messages.timestampMillis(message);
            if (millis < 0 || millis > Long.MAX_VALUE / 2000) {
                micros.appendNull();
            } else {
                micros.append(millis * 1000);
            }
        }
        return micros.build();
    }
}
