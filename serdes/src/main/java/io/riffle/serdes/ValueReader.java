package io.riffle.serdes;

import io.riffle.core.error.SqlException;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Reads the values of messages that have no envelope. */
final class ValueReader {
    private final Selection selection;
    private final RowReader.Format<?> format;
    private final MetadataColumns metadata;

    /** Whether the last messages had to be split. Most topics never have such a one, and are not searched for it. */
    private boolean splits;

    ValueReader(Selection selection, Formats formats) {
        this.selection = selection;
        this.format = formats.ofValues(selection);
        this.metadata = new MetadataColumns(selection, formats);
    }

    /** A row for each record. */
    Read read(Messages messages) {
        Read whole = splits ? null : readEach(messages);
        if (whole != null && !whole.hasErrors()) {
            return metadata.fill(whole, messages);
        }
        Messages records = split(messages, message -> whole == null || whole.errors()[message] != null);
        splits = records != messages;
        return metadata.fill(whole != null && !splits ? whole : readEach(records), messages);
    }

    /** Takes messages that are one record each. */
    Read readRecords(Messages records) {
        return metadata.fill(readEach(records), records);
    }

    private Messages split(Messages messages, IntPredicate mayHaveSeveral) {
        Payloads values = messages.values();
        Map<Integer, List<byte[]>> several = new HashMap<>();
        for (int message = 0; message < messages.size(); message++) {
            int place = message;
            if (values.end(message) >= 0 && mayHaveSeveral.test(message)) {
                format.split(values, message).ifPresent(records -> several.put(place, records));
            }
        }
        if (several.isEmpty()) {
            return messages;
        }
        List<Messages.Plain> records = new ArrayList<>();
        for (int message = 0; message < messages.size(); message++) {
            Messages.Plain plain = messages.plain(message);
            Optional.ofNullable(several.get(message))
                    .ifPresentOrElse(
                            each -> each.forEach(value -> records.add(plain.withValue(value))),
                            () -> records.add(plain));
        }
        return messages.replacedBy(records);
    }

    private Read readEach(Messages messages) {
        RowBuffer rows = new RowBuffer(selection, messages.size());
        boolean[] absent = new boolean[messages.size()];
        @Nullable SqlException[] errors = new SqlException[messages.size()];
        boolean whole = true;
        try (RowReader<?> reader = format.open(rows, messages.values())) {
            for (int message = 0; message < absent.length; message++) {
                try {
                    if (messages.valueEnd(message) < 0 || !reader.addValue(message)) {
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
        return new Read(messages, rows.build(), absent, errors, whole, rows.leftOut());
    }
}
