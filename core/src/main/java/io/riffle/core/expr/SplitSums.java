package io.riffle.core.expr;

import static java.util.Objects.requireNonNull;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.aggregate.StoredSums;
import java.util.Locale;

/** {@link Forms#SUM_OF_PARTS}. Its arguments are the aggregate's name, a NULL of the type that that takes, and the parts. */
final class SplitSums {
    private static final int FIRST_PART = 2;

    private SplitSums() {}

    static Kernel kernel(Expr.Call call) {
        String name = requireNonNull(((Expr.Literal) call.arguments().get(0)).text());
        Aggregate.Function function = Aggregate.Function.valueOf(name.toUpperCase(Locale.ROOT));
        StoredSums sums = new StoredSums(
                function == Aggregate.Function.COUNT_ROWS
                        ? Aggregate.COUNT_ROWS
                        : new Aggregate(function, 0, call.arguments().get(1).type()));
        return (columns, size, errors) -> sums.finishBytes(columns.subList(FIRST_PART, columns.size()), size, errors);
    }
}
