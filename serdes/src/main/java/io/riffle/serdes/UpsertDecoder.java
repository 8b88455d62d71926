package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.serdes.row.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** A message's key names a row, and its value replaces that row. A bad value replaces it with an error. */
final class UpsertDecoder implements Decoder {
    private static final SqlException NO_KEY =
            SqlState.NOT_NULL_VIOLATION.error("bad key: the message has no key, which an upsert table needs");

    private final Placements placements;
    private final KeyedRows layout;
    private final KeyReader keyReader;
    private final ValueReader valueReader;

    UpsertDecoder(Node.Source source, Formats formats) {
        Table table = source.table();
        List<Integer> columns = KeyedRows.columns(source);
        placements = new Placements(table);
        layout = new KeyedRows(table);
        keyReader = new KeyReader(table, formats);
        valueReader =
                new ValueReader(new Selection(table, columns.subList(table.key().size(), columns.size())), formats);
    }

    @Override
    public Decoded decode(Messages messages) {
        Read keys = keyReader.read(messages);
        Batch rows = layout.join(layout.canonical(keys.rows()), afterKey(messages), messages, UnaryOperator.identity());
        if (keys.isWhole() && !placements.isClaimed()) {
            return new Decoded(rows, Batch.EMPTY);
        }
        MessageErrors errors = new MessageErrors(messages);
        return errors.beside(rows.filter(
                message -> errors.passes(message, keys.absent()[message] ? NO_KEY : keys.errors()[message])
                        && errors.passes(message, placements.check(messages, message, keys.rows()))));
    }

    private Batch afterKey(Messages messages) {
        int size = messages.size();
        Read values = valueReader.read(messages);
        List<Column> columns = new ArrayList<>(values.rows().columns());
        if (values.isWhole()) {
            columns.addAll(List.of(KeyedRows.nothing(size), KeyedRows.nothing(size)));
            return Batch.inserts(columns, size);
        }
        BytesColumn.Builder errors = new BytesColumn.Builder(size);
        LongColumn.Builder diffs = new LongColumn.Builder(size);
        for (int message = 0; message < size; message++) {
            errors.append(KeyedRows.pack(values.errors()[message], messages, message));
            diffs.append(values.absent()[message] ? 0 : 1);
        }
        columns.addAll(List.of(errors.build(), KeyedRows.nothing(size)));
        return Batch.of(columns, diffs.build());
    }
}
