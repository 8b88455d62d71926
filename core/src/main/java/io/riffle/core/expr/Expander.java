package io.riffle.core.expr;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.type.Collation;
import io.riffle.core.type.Field;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;

/** A call of a function that gives rows, made ready to run on batches. */
public final class Expander {
    private final Expr.Call call;
    private final List<Evaluator> arguments;
    private final Function<Kernels.Arguments, Expansion> function;
    private final int strict;

    public Expander(Expr.Call call, HostFunctions host) {
        this.call = call;
        this.arguments = call.arguments().stream()
                .map(argument -> Evaluator.of(argument, host))
                .toList();
        this.function = Functions.definition(call).expansion(call);
        this.strict = Functions.definition(call).strictArguments();
    }

    /** The columns that a call gives. */
    public static List<Field> columns(Expr.Call call) {
        List<Field> named = Functions.definition(call).columns();
        return named.isEmpty() ? List.of(new Field(Collation.withoutSuffix(call.function()), call.type())) : named;
    }

    /** The rows for each row of a batch. One that fails has none, and its failure goes to the errors. */
    public IntFunction<Expansion> expand(Batch input, RowErrors errors) {
        List<Column> columns = arguments.stream()
                .map(argument -> argument.evaluate(input, errors))
                .toList();
        boolean[] nulls = Kernels.anyNull(columns.subList(0, strict), input.size());
        Kernels.Arguments values = new Kernels.Arguments(columns, call.argumentTypes());
        return row -> {
            try {
                return errors.get(row) != null || (nulls != null && nulls[row])
                        ? Expansion.NONE
                        : function.apply(values.at(row));
            } catch (SqlException e) {
                errors.add(row, e);
                errors.blame(call);
                return Expansion.NONE;
            }
        };
    }
}
