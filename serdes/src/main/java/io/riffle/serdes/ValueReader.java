package io.riffle.serdes;

import io.riffle.core.error.SqlException;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import org.jspecify.annotations.Nullable;

/** Reads the values of messages that have no envelope. */
final class ValueReader {
    private final Selection selection;
    private final RowReader.Format<?> format;

    ValueReader(Selection selection, Formats formats) {
        this.selection = selection;
        this.format = formats.ofValues(selection);
    }

    Read read(Messages messages) {
        RowBuffer rows = new RowBuffer(selection, messages.size());
        boolean[] absent = new boolean[messages.size()];
        @Nullable SqlException[] errors = new SqlException[messages.size()];
        boolean whole = true;
        try (RowReader<?> reader = format.open(rows, messages.data())) {
            for (int message = 0; message < absent.length; message++) {
                int to = messages.valueEnd(message);
                try {
                    if (to < 0 || !reader.addValue(messages.valueStart(message), to)) {
                        absent[message] = true;
                        whole = false;
                        rows.addNulls();
                    }
                } catch (SqlException e) {
                    errors[message] = e;
                    whole = false;
                    rows.addNulls();
                }
            }
        }
        return new Read(MetadataColumns.fill(rows.build(), selection, messages), absent, errors, whole, rows.leftOut());
    }
}
