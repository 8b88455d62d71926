package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Reads what a {@code diff} sink writes. Whether a row is there to be deleted depends on all its columns, so all are
 * read. After them come the message's partition and offset, its diff, and 1 if its row keeps to one partition or else 0.
 */
final class DiffDecoder<P> implements Decoder {
    private final Selection selection;
    private final RowReader.Format<P> format;

    DiffDecoder(Table table, Function<Selection, RowReader.Format<P>> format) {
        this.selection = new Selection(
                table, IntStream.range(0, table.fields().size()).boxed().toList());
        this.format = format.apply(selection);
    }

    @Override
    public Decoded decode(Messages messages) {
        RowBuffer rows = new RowBuffer(selection, messages.size());
        MessageErrors errors = new MessageErrors(messages);
        long[] diffs = new long[messages.size()];
        long[] ordered = new long[messages.size()];
        try (RowReader<P> reader = format.open(rows, messages.values())) {
            for (int message = 0; message < diffs.length; message++) {
                try {
                    diffs[message] = read(messages, message, reader);
                } catch (SqlException e) {
                    errors.add(message, e);
                }
                if (rows.size() == message) {
                    rows.addNulls();
                }
                ordered[message] =
                        messages.keyEnd(message) >= 0 || selection.table().partitions() == 1 ? 1 : 0;
            }
        }
        List<Column> columns = new ArrayList<>(rows.build().columns());
        columns.add(LongColumn.constant(messages.partition(), messages.size()));
        columns.add(MetadataColumns.offsets(messages));
        columns.add(LongColumn.of(diffs));
        columns.add(LongColumn.of(ordered).compact());
        return errors.beside(Batch.inserts(columns, diffs.length).filter(message -> diffs[message] != 0));
    }

    /** Returns zero for a message that only marks progress. */
    private long read(Messages messages, int message, RowReader<P> reader) {
        RowReader.Event<P> event = messages.valueEnd(message) < 0 ? null : reader.readEvent(message);
        if (event == null) {
            throw SqlState.DATA_EXCEPTION.error("the message has no value; only an upsert table takes tombstones");
        }
        long diff = Objects.requireNonNullElse(event.diff(), 0L);
        if (event.row() == null && event.epoch() != null && diff == 0) {
            return 0;
        }
        if (event.row() == null || event.diff() == null) {
            throw SqlState.DATA_EXCEPTION.error(
                    "a diff message needs the property \"%s\"", event.row() == null ? "row" : "diff");
        }
        if (diff != (int) diff) {
            throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error("a diff of %s is out of range", diff);
        }
        reader.add(event.row());
        return diff;
    }
}
