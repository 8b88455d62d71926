package io.riffle.core.plan;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.type.Field;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.Type;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/**
 * How the rows of one of Riffle's own tables became those of its next definition. Its topic keeps the rows as they were written, so
 * every reader converts them. That depends on nothing but the row, so a delete in the new layout cancels an insert in the old one.
 *
 * @param from the types of the columns before
 * @param values one for each column after
 * @param required the columns after that may not be null
 * @param movesRows whether a converted row may belong in another partition
 */
public record Conversion(
        List<Type> from, List<Field> to, List<Expr> values, List<Integer> required, boolean movesRows) {

    /** The rows that fail get their errors, and some values. */
    public Batch apply(Batch rows, RowErrors errors) {
        List<Column> columns = new ArrayList<>();
        for (int place = 0; place < values.size(); place++) {
            String name = to.get(place).name();
            RowErrors own = new RowErrors(rows.size());
            Expr value = values.get(place);
            Column column =
                    SessionZone.during(ZoneOffset.UTC, () -> Evaluator.of(value).evaluate(rows, own));
            boolean isRequired = required.contains(place);
            for (int row = 0; (isRequired || !own.isEmpty()) && row < rows.size(); row++) {
                SqlException error = own.get(row);
                if (error != null) {
                    errors.add(row, error.within("column \"" + name + "\""));
                } else if (isRequired && column.isNull(row)) {
                    errors.add(row, SqlState.NOT_NULL_VIOLATION.error("column \"%s\" contains null values", name));
                }
            }
            columns.add(column);
        }
        return rows.withColumns(columns);
    }

    /** False if it only adds, drops or widens columns. */
    public boolean mayFail() {
        return !required.isEmpty() || !values.stream().allMatch(Conversion::isSafe);
    }

    private static boolean isSafe(Expr value) {
        return !(value instanceof Expr.Call call)
                || (List.of(Forms.ASSIGN, Forms.CAST).contains(call.function())
                        && isSafe(call.arguments().get(0))
                        && call.arguments().get(0).type().fitsIn(call.type()));
    }

    /** Throws if any of some rows cannot be converted. */
    public void check(Batch rows) {
        if (!rows.isEmpty()) {
            RowErrors errors = new RowErrors(rows.size());
            apply(rows, errors);
            errors.throwFirst();
        }
    }
}
