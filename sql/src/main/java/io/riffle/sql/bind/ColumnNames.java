package io.riffle.sql.bind;

import io.riffle.core.expr.Forms;
import io.riffle.sql.syntax.Syntax;
import java.util.List;
import java.util.Optional;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlOrderBy;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlWith;

/** The names that PostgreSQL gives the entries of a select list. */
final class ColumnNames {
    private static final String NAMELESS = "?column?";

    private ColumnNames() {}

    static String of(SqlNode node) {
        return firm(node).orElseGet(() -> switch (Syntax.formName(node)) {
            case Forms.CAST, Forms.TRY_CAST ->
                Types.shortName(Syntax.operands(node).get(1));
            case Forms.CASE -> "case";
            default -> NAMELESS;
        });
    }

    /** A name that shows through a cast, and through a CASE whose ELSE has it. */
    private static Optional<String> firm(SqlNode node) {
        if (node instanceof SqlIdentifier identifier) {
            return Optional.of(identifier.names.get(identifier.names.size() - 1))
                    .filter(name -> !name.isEmpty() && !name.startsWith("$"));
        }
        if (node.getKind() == SqlKind.AS) {
            return Optional.of(((SqlIdentifier) Syntax.operands(node).get(1)).getSimple());
        }
        if (node.isA(SqlKind.QUERY)) {
            return Optional.of(ofQuery(node));
        }
        String form = Syntax.formName(node);
        List<SqlNode> operands = form.isEmpty() ? List.of() : Syntax.operands(node);
        return switch (form) {
            case "array", "array query" -> Optional.of("array");
            case "distinct",
                    "order",
                    "within",
                    "filter",
                    "ignore nulls",
                    "respect nulls",
                    "over",
                    "subscript",
                    "collate",
                    Forms.CAST,
                    Forms.TRY_CAST -> firm(operands.get(0));
            case Forms.CASE -> firm(operands.get(operands.size() - 1));
            case "field" -> Optional.of(Syntax.text(operands.get(1)));
            case "exists", "overlaps" -> Optional.of(form);
            default ->
                Optional.of(Syntax.functionName(node)).filter(name -> name.matches("\\w+") && !name.endsWith("like"));
        };
    }

    private static String ofQuery(SqlNode query) {
        if (query instanceof SqlSelect select) {
            return of(select.getSelectList().get(0));
        }
        if (query instanceof SqlOrderBy ordered) {
            return ofQuery(ordered.query);
        }
        if (query instanceof SqlWith with) {
            return ofQuery(with.body);
        }
        return query.isA(SqlKind.SET_QUERY) ? ofQuery(Syntax.operands(query).get(0)) : "column1";
    }
}
