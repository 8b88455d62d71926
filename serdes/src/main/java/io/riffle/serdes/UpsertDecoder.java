package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import java.util.ArrayList;
import java.util.List;

/** A message's key names a row, and its value replaces that row. A bad value replaces it with an error. */
final class UpsertDecoder implements Decoder {
    private static final byte[] NO_ERROR = new byte[0];

    private final Placements placements;
    private final JsonFields keyFields;
    private final JsonFields valueFields;
    private final List<Evaluator> canonicalKey = new ArrayList<>();

    UpsertDecoder(Node.Source source) {
        Table table = source.table();
        List<Integer> columns = Decoder.upsertColumns(source);
        placements = new Placements(table);
        keyFields = new JsonFields(table, table.key());
        valueFields = new JsonFields(table, columns.subList(table.key().size(), columns.size()));
        for (int column : table.key()) {
            canonicalKey.add(Evaluator.of(
                    new Expr.Ref(canonicalKey.size(), table.fields().get(column).type()).canonical()));
        }
    }

    @Override
    public Decoded decode(Messages messages) {
        int size = messages.size();
        ErrorRows keyErrors = new ErrorRows();
        int[] messageOfRow = new int[size];
        BytesColumn.Builder valueErrors = new BytesColumn.Builder(size);
        LongColumn.Builder diffs = new LongColumn.Builder(size);
        try (JsonRows keys = new JsonRows(keyFields, messages.data(), size);
                JsonRows values = new JsonRows(valueFields, messages.data(), size)) {
            for (int message = 0; message < size; message++) {
                try {
                    readKey(messages, message, keys);
                } catch (SqlException e) {
                    keyErrors.addMessage(
                            e.within("bad key"), messages.topic(), messages.partition(), messages.offset(message));
                    continue;
                }
                messageOfRow[diffs.size()] = message;
                valueErrors.append(readValue(messages, message, values));
                diffs.append(messages.valueEnd(message) < 0 ? 0 : 1);
            }
            Batch keyRows = keys.build();
            List<Column> columns = new ArrayList<>();
            canonicalKey.forEach(key -> columns.add(key.evaluate(keyRows, new RowErrors(keyRows.size()))));
            columns.addAll(values.build().columns());
            columns.add(valueErrors.build());
            Batch rows = Batch.of(columns, diffs.build())
                    .filter(row -> placements.holds(messages, messageOfRow[row], keyRows, row, keyErrors));
            return new Decoded(rows, keyErrors.build());
        }
    }

    private static void readKey(Messages messages, int message, JsonRows keys) {
        if (messages.keyEnd(message) < 0) {
            throw SqlState.NOT_NULL_VIOLATION.error("the message has no key, which an upsert table needs");
        }
        keys.readKey(messages.keyStart(message), messages.keyEnd(message));
    }

    private static byte[] readValue(Messages messages, int message, JsonRows values) {
        try {
            if (messages.valueEnd(message) < 0) {
                values.addNulls();
            } else {
                values.readObject(messages.valueStart(message), messages.valueEnd(message));
            }
            return NO_ERROR;
        } catch (SqlException e) {
            values.addNulls();
            return ErrorRows.pack(e, messages.topic(), messages.partition(), messages.offset(message));
        }
    }
}
