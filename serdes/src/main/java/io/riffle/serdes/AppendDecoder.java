package io.riffle.serdes;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;

/** Each message is a new row. */
final class AppendDecoder implements Decoder {
    private final JsonFields fields;

    AppendDecoder(Node.Source source) {
        fields = new JsonFields(source.table(), source.columns());
    }

    @Override
    public Decoded decode(Messages messages) {
        ErrorRows errors = new ErrorRows();
        try (JsonRows rows = new JsonRows(fields, messages.data(), messages.size())) {
            for (int message = 0; message < messages.size(); message++) {
                try {
                    readValue(messages, message, rows);
                } catch (SqlException e) {
                    errors.addMessage(e, messages.topic(), messages.partition(), messages.offset(message));
                }
            }
            return new Decoded(rows.build(), errors.build());
        }
    }

    static void readValue(Messages messages, int message, JsonRows rows) {
        if (messages.valueEnd(message) < 0) {
            throw SqlState.DATA_EXCEPTION.error("the message has no value; only an upsert table takes tombstones");
        }
        rows.readObject(messages.valueStart(message), messages.valueEnd(message));
    }
}
