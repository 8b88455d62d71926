package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Values;
import java.util.List;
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
            List<ColumnBuilder> columns = node.types().stream()
                    .map(type -> type.storage().builder(node.rows().size()))
                    .toList();
            for (List<Expr.Literal> row : node.rows()) {
                for (int column = 0; column < columns.size(); column++) {
                    Values.append(columns.get(column), row.get(column).value());
                }
            }
            wiring.emit(
                    epoch,
                    Batch.inserts(
                            columns.stream().map(ColumnBuilder::build).toList(),
                            node.rows().size()));
        }
        return null;
    }
}
