package io.riffle.core.expr;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.List;

/** An expression made ready to run on batches. */
@FunctionalInterface
public interface Evaluator {
    Column evaluate(Batch input, RowErrors errors);

    /** For an expression that calls none of the {@link HostFunctions}. */
    static Evaluator of(Expr expr) {
        return of(expr, HostFunctions.NONE);
    }

    /** @throws SqlException if it calls a function that the host lacks */
    static Evaluator of(Expr expr, HostFunctions host) {
        if (expr instanceof Expr.Ref ref) {
            return (input, errors) -> input.column(ref.column());
        }
        if (expr instanceof Expr.Literal literal) {
            Column value = literal.column();
            return (input, errors) -> value.repeat(0, input.size());
        }
        Expr.Call call = (Expr.Call) expr;
        // The list of an IN is part of its kernel.
        List<Evaluator> arguments = call.arguments().stream()
                .limit(call.function().equals(Forms.IN) ? 1 : Long.MAX_VALUE)
                .map(argument -> of(argument, host))
                .toList();
        return switch (call.function()) {
            case Forms.AND -> Branches.decidedBy(0, arguments);
            case Forms.OR -> Branches.decidedBy(1, arguments);
            case Forms.CASE -> Branches.firstThatHolds(arguments);
            case Forms.COALESCE -> Branches.firstNotNull(arguments);
            default -> {
                Kernel kernel = HostFunctions.isCall(call) ? host.kernel(call) : Functions.kernel(call);
                yield (input, errors) -> {
                    List<Column> columns = new ArrayList<>(arguments.size());
                    for (Evaluator argument : arguments) {
                        columns.add(argument.evaluate(input, errors));
                    }
                    Column values = kernel.apply(columns, input.size(), errors);
                    errors.blame(call);
                    return values;
                };
            }
        };
    }

    /**
     * The value of an expression that reads no column.
     *
     * @throws SqlException if it fails
     */
    static Expr.Literal constant(Expr expr) {
        if (expr instanceof Expr.Literal literal) {
            return literal;
        }
        RowErrors errors = new RowErrors(1);
        Column value = of(expr).evaluate(Batch.inserts(List.of(), 1), errors);
        errors.throwFirst();
        return Expr.Literal.of(Values.get(value, expr.type().kind(), 0), expr.type());
    }
}
