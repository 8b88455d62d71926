package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import java.util.List;
import java.util.stream.Stream;

/** Each message is a new row, some of whose columns are in its key. Where the value has them too, they must agree. */
final class KeyedAppendDecoder implements Decoder {
    private final Table table;
    private final Placements placements;
    private final JsonFields keyFields;
    /** The key's columns come first. */
    private final JsonFields valueFields;

    private final List<Integer> shown;

    KeyedAppendDecoder(Node.Source source) {
        table = source.table();
        List<Integer> key = table.placement().key();
        List<Integer> read = Stream.concat(key.stream(), source.columns().stream())
                .distinct()
                .toList();
        placements = new Placements(table);
        keyFields = new JsonFields(table, key);
        valueFields = new JsonFields(
                table,
                read,
                table.required().stream()
                        .filter(column -> !key.contains(column))
                        .toList());
        shown = source.columns().stream().map(read::indexOf).toList();
    }

    @Override
    public Decoded decode(Messages messages) {
        int size = messages.size();
        ErrorRows errors = new ErrorRows();
        boolean[] failed = new boolean[size];
        try (JsonRows keyRows = new JsonRows(keyFields, messages.data(), size);
                JsonRows valueRows = new JsonRows(valueFields, messages.data(), size)) {
            for (int message = 0; message < size; message++) {
                try {
                    read(messages, message, keyRows, valueRows);
                } catch (SqlException e) {
                    errors.addMessage(e, messages.topic(), messages.partition(), messages.offset(message));
                    failed[message] = true;
                    valueRows.addNulls();
                }
            }
            Batch keys = keyRows.build();
            Batch values = valueRows.build();
            int keyWidth = keys.columns().size();
            List<Column> columns = shown.stream()
                    .map(place -> (place < keyWidth ? keys : values).column(place))
                    .toList();
            Batch rows = Batch.inserts(columns, size)
                    .filter(row -> !failed[row]
                            && agree(messages, row, keys, values, errors)
                            && placements.holds(messages, row, keys, row, errors));
            return new Decoded(rows, errors.build());
        }
    }

    /** Adds a key even if it fails, so that rows are numbered as messages are. */
    private static void read(Messages messages, int message, JsonRows keys, JsonRows values) {
        try {
            if (messages.keyEnd(message) < 0) {
                throw SqlState.NOT_NULL_VIOLATION.error("the message has no key, but its table declares one");
            }
            keys.readKey(messages.keyStart(message), messages.keyEnd(message));
        } catch (SqlException e) {
            keys.addNulls();
            throw e.within("bad key");
        }
        AppendDecoder.readValue(messages, message, values);
    }

    private boolean agree(Messages messages, int row, Batch keys, Batch values, ErrorRows errors) {
        for (int place = 0; place < keys.columns().size(); place++) {
            Column key = keys.column(place);
            Column value = values.column(place);
            if (!value.isNull(row) && (key.isNull(row) || key.compare(row, value, row) != 0)) {
                SqlException error = SqlState.DATA_EXCEPTION.error(
                        "table \"%s\" declares that the message key holds column \"%s\", but key and value differ in it",
                        table.name(), keyFields.fields().get(place).name());
                errors.addMessage(error, messages.topic(), messages.partition(), messages.offset(row));
                return false;
            }
        }
        return true;
    }
}
