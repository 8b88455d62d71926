package io.riffle.core.plan;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Says of each failure which expression it came from, and on which row. A deleted row takes its error away by making the
 * same one again, so these words are a stored format: they cannot change under a plan.
 */
public final class FailedRows {
    private static final int MAX_EXPRESSION_LENGTH = 200;
    private static final int MAX_VALUE_LENGTH = 40;

    /** So many of a row's columns are shown beside those that the expression reads. */
    private static final int OTHER_COLUMNS = 6;

    private FailedRows() {}

    /** Takes the columns of the rows, or null to leave the failures as they are. */
    public static RowErrors described(RowErrors errors, Batch rows, @Nullable List<Field> fields) {
        if (errors.isEmpty() || fields == null) {
            return errors;
        }
        ExprText text = new ExprText(fields.stream().map(Field::name).toList());
        RowErrors described = new RowErrors(rows.size());
        for (int row = 0; row < rows.size(); row++) {
            SqlException error = errors.get(row);
            Expr.Call call = errors.callOf(row).orElse(null);
            if (error != null && (call == null || call.function().equals(Forms.FAIL))) {
                described.add(row, error);
            } else if (error != null && call != null) {
                String values = values(rows, row, fields, call.columns());
                described.add(
                        row,
                        error.state()
                                .error(
                                        "%s, in %s%s",
                                        error.detail(),
                                        ExprText.cut(text.of(call), MAX_EXPRESSION_LENGTH),
                                        values.isEmpty() ? "" : " for the row with " + values));
            }
        }
        return described;
    }

    private static String values(Batch rows, int row, List<Field> fields, Set<Integer> read) {
        IntStream others = IntStream.range(0, fields.size())
                .filter(place ->
                        !read.contains(place) && !fields.get(place).name().startsWith("?"))
                .limit(OTHER_COLUMNS);
        return IntStream.concat(others, read.stream().mapToInt(Integer::intValue))
                .sorted()
                .mapToObj(place -> {
                    Kind kind = fields.get(place).type().kind();
                    Object value = Values.get(rows.column(place), kind, row);
                    return fields.get(place).name() + " = "
                            + ExprText.literal(
                                    value == null ? null : ExprText.cut(TextForm.format(value, kind), MAX_VALUE_LENGTH),
                                    kind);
                })
                .distinct()
                .collect(Collectors.joining(", "));
    }
}
