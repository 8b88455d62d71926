package io.riffle.sql.bind;

import io.riffle.core.expr.Expr;
import io.riffle.core.type.Field;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What the columns of one of Riffle's own tables are where a statement gives them no value. They are read from its definition. */
final class Defaults {

    private final Binding binding;
    private final List<Field> fields;
    private final Map<String, Statement.Default> written;

    Defaults(Binding binding, List<Field> fields, Map<String, Statement.Default> written) {
        this.binding = binding;
        this.fields = fields;
        this.written = written;
    }

    /** Throws unless each that a new table has can be computed. */
    static void check(Statement.CreateTable create, List<Field> fields, Schema schema) {
        Defaults defaults = new Defaults(Binding.forOneRun(schema, Parameters.NONE), fields, create.defaults());
        IntStream.range(0, fields.size()).forEach(defaults::bind);
    }

    /** What the rows that are there get in a new column. */
    Expr forEarlierRows(int column) {
        Statement.Default given = written.get(fields.get(column).name());
        Expr value = bind(column);
        if (given != null && !(value instanceof Expr.Literal)) {
            throw PlacedException.unsupported(given.value(), "adding a column whose default differs from row to row");
        }
        return value;
    }

    Expr of(int column) {
        try {
            return bind(column);
        } catch (PlacedException e) {
            throw e.error()
                    .within("the default of column \"" + fields.get(column).name() + "\"");
        }
    }

    private Expr bind(int column) {
        Field field = fields.get(column);
        Statement.Default given = written.get(field.name());
        return given == null
                ? new Expr.Literal(null, field.type())
                : PlacedException.placing(
                        given.value(),
                        () -> Coercions.assign(
                                new ExprBinder(binding, Scope.EMPTY, "DEFAULT")
                                        .allowingChance()
                                        .withoutSubqueries(given.value()),
                                field));
    }
}
