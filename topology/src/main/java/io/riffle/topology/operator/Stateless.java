package io.riffle.topology.operator;

import io.riffle.core.aggregate.Accumulators;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.FailedRows;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.List;

/** The operators that work on each row alone. */
final class Stateless {
    private Stateless() {}

    static Operator pass(Wiring wiring) {
        return (port, epoch, batch) -> wiring.emit(epoch, batch);
    }

    static Operator negate(Wiring wiring) {
        return (port, epoch, batch) -> wiring.emit(epoch, batch.negate());
    }

    static Operator project(Node.Project node, Wiring wiring, HostFunctions functions) {
        List<Evaluator> evaluators = node.columns().stream()
                .map(column -> Evaluator.of(column, functions))
                .toList();
        return (port, epoch, batch) -> {
            RowErrors errors = new RowErrors(batch.size());
            List<Column> columns = evaluators.stream()
                    .map(evaluator -> evaluator.evaluate(batch, errors))
                    .toList();
            wiring.emit(epoch, batch.withColumns(columns), FailedRows.described(errors, batch, node.row()));
        };
    }

    static Operator filter(Node.Filter node, Wiring wiring, HostFunctions functions) {
        Evaluator condition = Evaluator.of(node.condition(), functions);
        return (port, epoch, batch) -> {
            RowErrors errors = new RowErrors(batch.size());
            LongColumn holds = (LongColumn) condition.evaluate(batch, errors);
            if (!errors.isEmpty()) {
                wiring.emitErrors(epoch, ErrorRows.of(FailedRows.described(errors, batch, node.row()), batch.diffs()));
            }
            wiring.emit(epoch, batch.filter(row -> holds.get(row) != 0 && errors.get(row) == null));
        };
    }

    static Operator repeat(Wiring wiring) {
        return (port, epoch, batch) -> {
            int last = batch.columns().size() - 1;
            LongColumn diffs = batch.diffs().times((LongColumn) batch.column(last));
            wiring.emit(epoch, Batch.of(batch.columns().subList(0, last), diffs).withoutZeros());
        };
    }

    static Operator accumulate(Node.Accumulate node, Wiring wiring) {
        Accumulators accumulators = new Accumulators(node.aggregates());
        return (port, epoch, batch) -> wiring.emit(epoch, accumulators.accumulate(batch, node.keyWidth()));
    }

    /** The rows, each followed by nulls of some types. */
    static Batch padded(Batch rows, List<Type> types) {
        List<Column> columns = new ArrayList<>(rows.columns());
        types.forEach(type -> columns.add(new Expr.Literal(null, type).column().repeat(0, rows.size())));
        return rows.withColumns(columns);
    }
}
