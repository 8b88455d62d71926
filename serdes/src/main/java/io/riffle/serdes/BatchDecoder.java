package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Conversion;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.List;

/** Each message of one of Riffle's own tables is a batch of diffs. */
final class BatchDecoder implements Decoder {
    private final Node.Source source;
    private final List<Conversion> conversions;

    BatchDecoder(Node.Source source) {
        this.source = source;
        this.conversions = source.table().past().conversions();
    }

    @Override
    public Decoded decode(Messages messages) {
        List<Batch> batches = new ArrayList<>();
        List<Batch> unconverted = new ArrayList<>();
        ErrorRows errors = new ErrorRows();
        for (int message = 0; message < messages.size(); message++) {
            TableMessage found =
                    TableMessage.decode(messages.data(), messages.valueStart(message), messages.valueEnd(message));
            if (found != null && fits(found)) {
                Batch rows = converted(found, unconverted);
                batches.add(rows.isEmpty() ? rows : rows.project(source.columns()));
            } else {
                SqlException error = SqlState.DATA_CORRUPTED.error(
                        "Riffle did not write this message; table \"%s\" takes rows by INSERT only",
                        source.table().name());
                errors.addMessage(error, messages.atFault(message));
            }
        }
        unconverted.add(errors.build());
        return new Decoded(Batch.concat(batches), Batch.concat(unconverted));
    }

    /** A plan that meets rows of a later layout is about to be replaced, and must not go past them meanwhile. */
    private boolean fits(TableMessage message) {
        if (message.layout() > conversions.size()) {
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "table \"%s\" has been altered", source.table().name());
        }
        List<Type> types = message.layout() < conversions.size()
                ? conversions.get(message.layout()).from()
                : source.table().fields().stream().map(Field::type).toList();
        return message.diffs().columns().stream()
                .map(Column::storage)
                .toList()
                .equals(types.stream().map(Type::storage).toList());
    }

    /** A row that cannot be converted had been deleted by then, so its errors cancel. */
    private Batch converted(TableMessage message, List<Batch> failures) {
        Batch rows = message.diffs();
        for (int step = message.layout(); step < conversions.size() && !rows.isEmpty(); step++) {
            RowErrors errors = new RowErrors(rows.size());
            rows = conversions.get(step).apply(rows, errors);
            if (!errors.isEmpty()) {
                failures.add(ErrorRows.of(errors, rows.diffs()));
                rows = rows.filter(row -> errors.get(row) == null);
            }
        }
        return rows;
    }
}
