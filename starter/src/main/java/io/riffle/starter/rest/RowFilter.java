package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import org.springframework.util.MultiValueMap;

/**
 * The {@code ?column=value} conditions of a read.
 *
 * @param given the text of each column's value, as the request had it
 * @param key the values that they give the view's first columns, which are looked up and not scanned for
 */
record RowFilter(Map<String, String> given, Expr condition, Batch key) {
    static final RowFilter NONE = of(Map.of(), List.of(), 0, Map.of());

    /** A request's parameters, none of which may be given twice. */
    static Map<String, String> single(MultiValueMap<String, String> query) {
        query.forEach((parameter, values) -> {
            if (values.size() > 1) {
                throw SqlState.INVALID_PARAMETER_VALUE.error(
                        "parameter %s is given more than once", TextForm.quote(parameter));
            }
        });
        return query.toSingleValueMap();
    }

    /** For rows as a view stores them. */
    static RowFilter ofStored(Node.View view, Map<String, String> given) {
        return of(given, view.stored(), view.keyWidth(), byPlace(view, given, view.shown()::get));
    }

    /** For rows as a view shows them. */
    static RowFilter ofShown(Node.View view, Map<String, String> given) {
        return of(given, view.fields(), 0, byPlace(view, given, IntUnaryOperator.identity()));
    }

    private static Map<Integer, String> byPlace(Node.View view, Map<String, String> given, IntUnaryOperator place) {
        List<String> names = view.fields().stream().map(Field::name).toList();
        Map<Integer, String> texts = new HashMap<>();
        given.forEach((name, text) -> {
            if (!names.contains(name)) {
                throw SqlState.UNDEFINED_COLUMN.error(
                        "column %s does not exist; the view has %s", TextForm.quote(name), String.join(", ", names));
            }
            // Two shown columns can be one stored column.
            String other = texts.put(place.applyAsInt(names.indexOf(name)), text);
            if (other != null && !other.equals(text)) {
                throw SqlState.INVALID_PARAMETER_VALUE.error(
                        "column %s repeats another, which is given a different value", TextForm.quote(name));
            }
        });
        return texts;
    }

    private static RowFilter of(
            Map<String, String> given, List<Field> fields, int keyWidth, Map<Integer, String> texts) {

        List<Expr> conditions = new ArrayList<>();
        List<Column> key = new ArrayList<>();
        new TreeMap<>(texts).forEach((place, text) -> {
            Field field = fields.get(place);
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
        return new RowFilter(given, Expr.and(conditions), Batch.inserts(key, 1));
    }

    Batch apply(Batch rows) {
        if (rows.isEmpty()) {
            return rows;
        }
        LongColumn holds = (LongColumn) Evaluator.of(condition).evaluate(rows, new RowErrors(rows.size()));
        return rows.filter(row -> !holds.isNull(row) && holds.get(row) != 0);
    }
}
