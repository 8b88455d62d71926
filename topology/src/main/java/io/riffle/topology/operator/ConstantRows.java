package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Node;
import org.jspecify.annotations.Nullable;

/** Emits its rows once, in the first epoch of the first bucket. */
record ConstantRows(Node.Constant node, Wiring wiring) implements Operator {
    @Override
    public void accept(int port, long epoch, Batch batch) {
        throw new IllegalStateException("a constant has no input");
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        if (wiring.isFirstEpoch() && wiring.bucket() == 0) {
            wiring.emit(epoch, node.batch());
        }
        return null;
    }
}
