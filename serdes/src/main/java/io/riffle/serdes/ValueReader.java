package io.riffle.serdes;

import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlException;
import io.riffle.serdes.row.Header;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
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
            return metadata.fill(whole);
        }
        Map<Long, SqlException> refused = new HashMap<>();
        Messages records = split(messages, message -> whole == null || whole.errors()[message] != null, refused);
        splits = records != messages;
        Read read = whole != null && !splits ? whole : readEach(records);
        if (!refused.isEmpty()) {
            Arrays.setAll(read.errors(), record -> refused.getOrDefault(records.offset(record), read.errors()[record]));
        }
        return metadata.fill(read);
    }

    /** Takes messages that are one record each. */
    Read readRecords(Messages records) {
        return metadata.fill(readEach(records));
    }

    /** Puts the error of a message that is too large to be split under its offset. */
    private Messages split(Messages messages, IntPredicate mayHaveSeveral, Map<Long, SqlException> refused) {
        Payloads values = messages.values();
        Map<Integer, List<Messages.Plain>> several = new HashMap<>();
        for (int message = 0; message < messages.size(); message++) {
            try {
                Optional<List<byte[]>> records = values.end(message) >= 0 && mayHaveSeveral.test(message)
                        ? format.split(values, message)
                        : Optional.empty();
                if (records.isPresent()) {
                    several.put(message, copies(messages.plain(message), records.get()));
                }
            } catch (SqlException e) {
                refused.put(messages.offset(message), e);
            }
        }
        return several.isEmpty()
                ? messages
                : messages.replacedBy(IntStream.range(0, messages.size())
                        .mapToObj(message -> Objects.requireNonNullElseGet(
                                several.get(message), () -> List.of(messages.plain(message))))
                        .flatMap(List::stream)
                        .toList());
    }

    private static List<Messages.Plain> copies(Messages.Plain message, List<byte[]> records) {
        long shared = Header.write(message.headers(), new ByteWriter(64)).length()
                + (message.key() == null ? 0 : message.key().length);
        RowReader.checkCopies(shared * records.size());
        return records.stream().map(message::withValue).toList();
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
