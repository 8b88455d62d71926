package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.serdes.row.Selection;
import org.jspecify.annotations.Nullable;

/** Each record is a new row. */
final class AppendDecoder implements Decoder {
    private static final SqlException NO_VALUE =
            SqlState.DATA_EXCEPTION.error("the message has no value; only an upsert table takes tombstones");

    private final ValueReader values;

    AppendDecoder(Node.Source source, Formats formats) {
        values = new ValueReader(new Selection(source.table(), source.columns()), formats);
    }

    @Override
    public Decoded decode(Messages messages) {
        Read read = values.read(messages);
        if (read.isWhole()) {
            return new Decoded(read.rows(), Batch.EMPTY);
        }
        MessageErrors errors = new MessageErrors(read.messages());
        return errors.beside(read.rows().filter(message -> errors.passes(message, errorOf(read, message))));
    }

    static @Nullable SqlException errorOf(Read values, int message) {
        return values.absent()[message] ? NO_VALUE : values.errors()[message];
    }
}
