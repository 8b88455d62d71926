package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The {@code ?column=value} conditions of a read.
 *
 * @param key the values that they give the view's first columns, which are looked up and not scanned for
 */
record RowFilter(Expr condition, Batch key) {
    static final RowFilter NONE = of(List.of(), 0, Map.of());

    /** Takes the text of a value for some of the stored columns, by place. */
    static RowFilter of(List<Field> stored, int keyWidth, Map<Integer, String> texts) {
        List<Expr> conditions = new ArrayList<>();
        List<Column> key = new ArrayList<>();
        new TreeMap<>(texts).forEach((place, text) -> {
            Field field = stored.get(place);
            Type type = Type.of(field.type().kind());
            try {
                Expr.Literal value = Expr.Literal.of(TextForm.parse(text, type), type);
                conditions.add(Expr.test(Forms.EQUALS, new Expr.Ref(place, field.type()), value));
                if (place == key.size() && place < keyWidth) {
                    key.add(value.asKeyOf(field.type()).column());
                }
            } catch (SqlException e) {
                throw e.within("column \"" + field.name() + "\"");
            }
        });
        return new RowFilter(Expr.and(conditions), Batch.inserts(key, 1));
    }

    Batch apply(Batch rows) {
        if (rows.isEmpty()) {
            return rows;
        }
        LongColumn holds = (LongColumn) Evaluator.of(condition).evaluate(rows, new RowErrors(rows.size()));
        return rows.filter(row -> holds.get(row) != 0);
    }
}
