package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Storage;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Each message of one of Riffle's own tables is a batch of diffs. */
final class BatchDecoder implements Decoder {
    private final Node.Source source;
    private final List<Storage> storages;

    BatchDecoder(Node.Source source) {
        this.source = source;
        this.storages = source.table().fields().stream()
                .map(field -> field.type().storage())
                .toList();
    }

    @Override
    public Decoded decode(Messages messages) {
        List<Batch> batches = new ArrayList<>();
        ErrorRows errors = new ErrorRows();
        for (int message = 0; message < messages.size(); message++) {
            Batch batch = read(messages, message);
            if (batch != null) {
                batches.add(batch.project(source.columns()));
            } else {
                SqlException error = SqlState.DATA_CORRUPTED.error(
                        "Riffle did not write this message; table \"%s\" takes rows by INSERT only",
                        source.table().name());
                errors.addMessage(error, messages.atFault(message));
            }
        }
        return new Decoded(Batch.concat(batches), errors.build());
    }

    private @Nullable Batch read(Messages messages, int message) {
        Batch batch = TableMessage.decode(messages.data(), messages.valueStart(message), messages.valueEnd(message));
        return batch != null
                        && batch.columns().stream()
                                .map(Column::storage)
                                .toList()
                                .equals(storages)
                ? batch
                : null;
    }
}
