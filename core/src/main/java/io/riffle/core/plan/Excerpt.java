package io.riffle.core.plan;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.type.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rows that meet a condition, each as some named values. */
public record Excerpt(List<String> names, List<Expr> values, Expr condition) {

    /** All columns of all rows. */
    public static Excerpt of(List<Field> fields) {
        return new Excerpt(
                fields.stream().map(Field::name).toList(),
                IntStream.range(0, fields.size())
                        .<Expr>mapToObj(
                                place -> new Expr.Ref(place, fields.get(place).type()))
                        .toList(),
                Expr.TRUE);
    }

    public List<Field> fields() {
        return IntStream.range(0, names.size())
                .mapToObj(place -> new Field(names.get(place), values.get(place).type()))
                .toList();
    }

    public Excerpt where(Expr more) {
        return new Excerpt(
                names,
                values,
                Expr.and(Stream.concat(more.conjuncts().stream(), condition.conjuncts().stream())
                        .toList()));
    }

    public Excerpt map(UnaryOperator<Expr> change) {
        return new Excerpt(names, values.stream().map(change).toList(), change.apply(condition));
    }

    /** Throws if an expression fails. */
    public Batch apply(Batch rows, HostFunctions functions) {
        return compute(values, keep(condition, rows, functions), functions);
    }

    /** The rows for which a condition holds. Each of its conjuncts sees only those that the ones before have let through. */
    public static Batch keep(Expr condition, Batch rows, HostFunctions functions) {
        Batch kept = rows;
        for (Expr conjunct : condition.conjuncts()) {
            if (!kept.isEmpty()) {
                LongColumn holds =
                        (LongColumn) compute(List.of(conjunct), kept, functions).column(0);
                kept = kept.filter(row -> !holds.isNull(row) && holds.get(row) != 0);
            }
        }
        return kept;
    }

    public static Batch compute(List<Expr> values, Batch rows, HostFunctions functions) {
        if (rows.isEmpty()) {
            return Batch.EMPTY;
        }
        RowErrors errors = new RowErrors(rows.size());
        List<Column> columns = new ArrayList<>(values.size());
        values.forEach(value -> columns.add(Evaluator.of(value, functions).evaluate(rows, errors)));
        errors.throwFirst();
        return rows.withColumns(columns);
    }
}
