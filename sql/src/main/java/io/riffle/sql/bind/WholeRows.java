package io.riffle.sql.bind;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.parser.SqlParserPos;

/**
 * A row as a value: {@code (a, b)}, or the name of an item of FROM. No plan holds one. It becomes what the function that
 * takes it needs: a document, its text, or something by which equal rows can be counted.
 */
record WholeRows(ExprBinder binder, Scope scope) {
    /** What a row becomes. */
    enum Use {
        JSONB,
        JSON,
        TEXT,
        KEY
    }

    private record Part(String name, Expr value) {}

    boolean isRow(SqlNode node) {
        return Syntax.formName(node).equals("row") || !columnsOf(node).isEmpty();
    }

    /** Those of the item that a node names, unless that is the name of a value too. */
    private List<Scope.Name> columnsOf(SqlNode node) {
        if (!(node instanceof SqlIdentifier name) || name.names.size() != (name.isStar() ? 2 : 1)) {
            return List.of();
        }
        List<Scope.Name> columns = scope.table(name.names.get(0));
        return columns.isEmpty() || (!name.isStar() && binder.isValue(name)) ? List.of() : columns;
    }

    Expr argumentOf(String function, SqlNode node) {
        if (function.equals("row_to_json") && !isRow(node)) {
            throw Coercions.undefined(function, List.of(binder.bind(node).type().kind()), false);
        }
        return switch (function) {
            case "to_jsonb", "jsonb_build_array", "jsonb_build_object", "jsonb_agg", "jsonb_object_agg" ->
                as(Use.JSONB, withDocuments("to_jsonb", node));
            case "to_json",
                    "array_to_json",
                    "row_to_json",
                    "json_build_array",
                    "json_build_object",
                    "json_agg",
                    "json_object_agg" -> as(Use.JSON, withDocuments("to_json", node));
            case "concat", "concat_ws", "format" -> as(Use.TEXT, node);
            case "count", "approx_count_distinct" -> as(Use.KEY, node);
            default -> binder.bind(node);
        };
    }

    /** Makes an {@code array_agg} of rows one of documents, whatever clauses wrap it. */
    private SqlNode withDocuments(String conversion, SqlNode node) {
        SqlParserPos pos = node.getParserPosition();
        if (Set.of("order", "filter", "distinct", "over").contains(Syntax.formName(node))) {
            List<SqlNode> operands = new ArrayList<>(Syntax.operands(node));
            SqlNode call = operands.set(0, withDocuments(conversion, operands.get(0)));
            return call.equals(operands.get(0)) ? node : Syntax.form(Syntax.formName(node), pos, operands);
        }
        return Syntax.functionName(node).equals("array_agg")
                        && Syntax.operands(node).size() == 1
                        && isRow(Syntax.operands(node).get(0))
                ? Syntax.function(
                        "array_agg",
                        pos,
                        Syntax.function(conversion, pos, Syntax.operands(node).get(0)))
                : node;
    }

    /** Anything but a row is bound as it is. */
    Expr as(Use use, SqlNode node) {
        if (!isRow(node)) {
            return binder.bind(node);
        }
        List<Part> parts = parts(node, inner -> as(use, inner));
        List<Expr> names = parts.stream()
                .<Expr>map(part -> new Expr.Literal(part.name(), Type.TEXT))
                .toList();
        List<Expr> values =
                parts.stream().map(part -> Coercions.typed(part.value())).toList();
        Expr row = switch (use) {
            case JSONB -> Constructors.object(Kind.JSONB, names, values, "", "");
            case JSON -> Constructors.object(Kind.JSON, names, values, ":", ",");
            case TEXT ->
                Coercions.call(
                        "text of row",
                        Constructors.array(
                                values.stream().map(Concatenation::text).toList(), Type.TEXT));
            case KEY -> Constructors.array(values.stream().map(Expr::canonical).toList(), Type.TEXT);
        };
        return columnsOf(node).stream()
                .filter(Scope.Name::isMark)
                .findFirst()
                .map(mark -> Expr.call(Forms.CASE, row.type(), mark.column(), row, new Expr.Literal(null, row.type())))
                .orElse(row);
    }

    /** The values of a row, or the one value of anything else. */
    List<Expr> values(SqlNode node) {
        return isRow(node) ? parts(node, binder::bind).stream().map(Part::value).toList() : List.of(binder.bind(node));
    }

    private List<Part> parts(SqlNode row, Function<SqlNode, Expr> bind) {
        if (row instanceof SqlIdentifier) {
            List<Scope.Name> columns =
                    columnsOf(row).stream().filter(name -> !name.isMark()).toList();
            columns.forEach(name -> binder.binding().namedColumns().add(name.column()));
            return columns.stream()
                    .map(name -> new Part(name.name(), name.column()))
                    .toList();
        }
        List<Expr> values = Syntax.operands(row).stream()
                .flatMap(node -> node instanceof SqlIdentifier star && star.isStar()
                        ? values(node).stream()
                        : Stream.of(bind.apply(node)))
                .toList();
        return IntStream.range(0, values.size())
                .mapToObj(place -> new Part("f" + (place + 1), values.get(place)))
                .toList();
    }

    /**
     * A side of an outer join. An item whose columns that fills with nulls has no row there, which is not the same as a row
     * of nulls. So each item that the statement may use as a whole gets a column that is true in its own rows.
     */
    static FromBinder.Bound marked(FromBinder.Bound side, Binding binding) {
        Scope own = Scope.EMPTY.inner(side.names());
        FromBinder.Bound marked = side;
        for (String table :
                side.names().stream().map(Scope.Name::table).distinct().toList()) {
            List<Scope.Name> columns = own.table(table);
            boolean isValue = columns.size() == 1
                    && Set.of(table, "value").contains(columns.get(0).name());
            if (binding.mayUseWhole(table) && !isValue && columns.stream().noneMatch(Scope.Name::isMark)) {
                Ref mark = binding.columns().fresh(Type.BOOLEAN);
                marked = new FromBinder.Bound(
                        marked.rel().extend(List.of(mark), List.of(Expr.TRUE)),
                        Columns.concat(
                                marked.names(),
                                List.of(new Scope.Name(
                                        table,
                                        Scope.Name.MARK,
                                        mark,
                                        true,
                                        columns.get(0).tableKey()))),
                        side.sequence());
            }
        }
        return marked;
    }

    /** The names in a query that stand where a whole row can. */
    static Stream<String> namedIn(SqlNode query) {
        return Syntax.walk(query)
                .filter(node -> !Syntax.functionName(node).isEmpty()
                        || Set.of("row", Forms.CAST).contains(Syntax.formName(node)))
                .flatMap(call -> Syntax.operands(call).stream())
                .filter(node -> node instanceof SqlIdentifier name && (name.isSimple() || name.isStar()))
                .map(name -> ((SqlIdentifier) name).names.get(0))
                .filter(name -> !name.isEmpty());
    }
}
