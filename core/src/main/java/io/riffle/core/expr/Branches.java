package io.riffle.core.expr;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The forms that do not need all their arguments. Every branch runs on the whole batch, which spares gathering its
 * inputs, and its failures count only for the rows that reach it.
 */
final class Branches {
    private Branches() {}

    /** AND is decided by any false and OR by any true, in whatever place, and even if another argument fails. */
    static Evaluator decidedBy(long decisive, List<Evaluator> arguments) {
        return (input, errors) -> {
            int size = input.size();
            long[] values = new long[size];
            Arrays.fill(values, 1 - decisive);
            List<Column> columns = new ArrayList<>();
            RowErrors failures = new RowErrors(size);
            for (Evaluator argument : arguments) {
                RowErrors own = new RowErrors(size);
                LongColumn column = (LongColumn) argument.evaluate(input, own);
                for (int row = 0; row < size; row++) {
                    if (column.get(row) == decisive && !column.isNull(row) && own.get(row) == null) {
                        values[row] = decisive;
                    }
                }
                failures.addWhere(own, row -> true);
                columns.add(column);
            }
            errors.addWhere(failures, row -> values[row] != decisive);
            boolean[] nulls = Kernels.anyNull(columns, size);
            for (int row = 0; nulls != null && row < size; row++) {
                nulls[row] &= values[row] != decisive;
                values[row] = nulls[row] ? 0 : values[row];
            }
            return LongColumn.of(values, nulls, size);
        };
    }

    static Evaluator firstThatHolds(List<Evaluator> arguments) {
        int conditions = arguments.size() / 2;
        return (input, errors) -> {
            int[] choices = new int[input.size()];
            List<Column> results = new ArrayList<>();
            for (int branch = 0; branch < conditions; branch++) {
                LongColumn holds = (LongColumn) evaluate(arguments.get(2 * branch), input, errors, choices, branch);
                for (int row = 0; row < choices.length; row++) {
                    choices[row] += choices[row] == branch && holds.get(row) == 0 ? 1 : 0;
                }
                results.add(evaluate(arguments.get(2 * branch + 1), input, errors, choices, branch));
            }
            results.add(evaluate(arguments.get(2 * conditions), input, errors, choices, conditions));
            return Kernels.choose(results, choices);
        };
    }

    static Evaluator firstNotNull(List<Evaluator> arguments) {
        return (input, errors) -> {
            int[] choices = new int[input.size()];
            List<Column> results = new ArrayList<>();
            for (int branch = 0; branch < arguments.size(); branch++) {
                Column result = evaluate(arguments.get(branch), input, errors, choices, branch);
                results.add(result);
                if (!result.mayHaveNulls() || branch == arguments.size() - 1) {
                    break;
                }
                for (int row = 0; row < choices.length; row++) {
                    choices[row] += choices[row] == branch && result.isNull(row) ? 1 : 0;
                }
            }
            return results.size() == 1 ? results.get(0) : Kernels.choose(results, choices);
        };
    }

    private static Column evaluate(Evaluator argument, Batch input, RowErrors errors, int[] choices, int branch) {
        RowErrors own = new RowErrors(input.size());
        Column column = argument.evaluate(input, own);
        errors.addWhere(own, row -> choices[row] == branch);
        return column;
    }
}
