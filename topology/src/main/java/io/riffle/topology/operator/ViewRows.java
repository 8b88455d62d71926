package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.state.Arrangement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The end of a plan. All other operators have finished an epoch, and so added their errors, when this one steps it. */
record ViewRows(Arrangement rows, Arrangement errors, Importer importedErrors) implements Operator {
    @Override
    public void accept(int port, long epoch, Batch batch) {
        rows.append(epoch, batch);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        return importedErrors.step(epoch, cursor);
    }

    @Override
    public List<Arrangement> inputs() {
        return List.of(rows, errors);
    }
}
