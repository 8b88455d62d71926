package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.ErrorRows;
import org.jspecify.annotations.Nullable;

/** The errors of some messages. */
final class MessageErrors {
    private final Messages messages;
    private final ErrorRows rows = new ErrorRows();

    MessageErrors(Messages messages) {
        this.messages = messages;
    }

    /** Lists a message's error if it has one, and else returns true. */
    boolean passes(int message, @Nullable SqlException error) {
        if (error != null) {
            add(message, error);
        }
        return error == null;
    }

    void add(int message, SqlException error) {
        rows.addMessage(error, messages.atFault(message));
    }

    Decoder.Decoded beside(Batch good) {
        return new Decoder.Decoded(good, rows.build());
    }
}
