package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.ErrorRows;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Sizes;
import org.jspecify.annotations.Nullable;

/** What an operator is connected to. */
interface Wiring {
    /** When an arrangement's runs may merge. */
    enum Merging {
        /** At any time: nobody asks for a past epoch. */
        ALWAYS,
        /** Once their epochs have been stepped. */
        WHEN_STEPPED,
        /** When no reader needs their epochs apart. */
        WHEN_READ,
        /** Never: the operator discards them. */
        NEVER
    }

    int bucket();

    Sizes sizes();

    /** Opens the operator's next arrangement. The order of these calls names them in the store. */
    Arrangement arrange(String role, Layout layout, Merging merging);

    /** The time of the epoch that is being stepped. It is the same in every bucket, and never goes back. */
    long timeMillis();

    /** The value of a frontier in that epoch. It too is the same in every bucket. */
    long valueOf(Expr frontier);

    /** Whether the epoch that is being stepped is the view's first. */
    boolean isFirstEpoch();

    /** The few bytes that the operator last kept beside its arrangements, if any. */
    byte @Nullable [] note();

    void keepNote(byte[] note);

    void emit(long epoch, Batch batch);

    /** Takes {@link ErrorRows}. */
    void emitErrors(long epoch, Batch errors);

    /** Emits the rows that did not fail, and the errors of those that did. */
    default void emit(long epoch, Batch batch, RowErrors errors) {
        emit(epoch, withoutFailed(epoch, batch, errors));
    }

    /** Emits the errors of the rows that failed, and returns the other rows. */
    default Batch withoutFailed(long epoch, Batch batch, RowErrors errors) {
        if (errors.isEmpty()) {
            return batch;
        }
        emitErrors(epoch, ErrorRows.of(errors, batch.diffs()));
        return batch.filter(row -> errors.get(row) == null);
    }
}
