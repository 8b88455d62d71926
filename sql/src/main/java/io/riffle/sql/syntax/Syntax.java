package io.riffle.sql.syntax;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlBasicCall;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlLiteral;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlSpecialOperator;
import org.apache.calcite.sql.SqlUnknownLiteral;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.jspecify.annotations.Nullable;

/**
 * Makes and recognizes the nodes of expressions. A <em>function</em> is a call or an operator that is looked up by name
 * and argument types. A <em>form</em> is a construct of the language, such as CASE. A literal keeps its text.
 */
public final class Syntax {
    /** The form around a query that has EMIT FINAL. */
    public static final String EMIT_FINAL = "emit final";

    /** The form around the name of a table that is read FOR SYSTEM_TIME AS OF now(). */
    public static final String CURRENT = "as of now";

    private static final class Named extends SqlSpecialOperator {
        private final boolean isFunction;

        Named(String name, boolean isFunction) {
            super(name, SqlKind.OTHER);
            this.isFunction = isFunction;
        }
    }

    private Syntax() {}

    public static SqlNode form(String name, SqlParserPos pos, SqlNode... operands) {
        return form(name, pos, List.of(operands));
    }

    public static SqlNode form(String name, SqlParserPos pos, List<SqlNode> operands) {
        return new SqlBasicCall(new Named(name, false), operands, pos);
    }

    public static SqlNode function(String name, SqlParserPos pos, SqlNode... arguments) {
        return new SqlBasicCall(new Named(name, true), List.of(arguments), pos);
    }

    /** The tag is {@code string}, {@code number} or {@code boolean}. */
    public static SqlNode literal(String tag, String text, SqlParserPos pos) {
        return SqlLiteral.createUnknown(tag, text, pos);
    }

    public static SqlNode string(String quoted, SqlParserPos pos) {
        if (quoted.startsWith("'")) {
            return literal("string", quoted.substring(1, quoted.length() - 1).replace("''", "'"), pos);
        }
        try {
            return literal("string", EscapeString.unescape(quoted.substring(2, quoted.length() - 1)), pos);
        } catch (SqlException e) {
            throw new PlacedException(e, pos);
        }
    }

    /** A minus is part of its number, so that the least integer is an integer. */
    public static SqlNode signed(String sign, SqlParserPos pos, SqlNode operand) {
        if (sign.equals("-") && isLiteral(operand, "number") && !text(operand).startsWith("-")) {
            return literal("number", "-" + text(operand), pos);
        }
        return function(sign, pos, operand);
    }

    /** A call as it was written. ROW and the names of types only look like functions. */
    public static SqlNode call(SqlIdentifier written, String name, List<SqlNode> arguments) {
        SqlParserPos pos = written.getParserPosition();
        if (!written.isSimple()
                && !(written.names.size() == 2
                        && isOneOf(written.names.get(0), "pg_catalog", "information_schema", "public"))) {
            throw PlacedException.at(written, SqlState.UNDEFINED_FUNCTION, "function %s does not exist", written);
        }
        if (name.equals("row") && !arguments.isEmpty()) {
            return form(name, pos, arguments);
        }
        return arguments.size() == 1
                        && isOneOf(name, "date", "text", "bool", "int2", "int4", "int8", "float4", "float8")
                ? form("cast", pos, arguments.get(0), form("type", pos, literal("string", name, pos)))
                : function(name, pos, arguments.toArray(SqlNode[]::new));
    }

    /** The amount of {@code interval '3' day}. PostgreSQL drops a fraction of anything but seconds there. */
    public static SqlNode withUnit(SqlNode amount, String unit) {
        if (!text(amount).matches(isOneOf(unit, "second") ? " *[+-]?[0-9.]+ *" : " *[+-]?[0-9]+ *")) {
            throw PlacedException.unsupported(amount, "a unit after an interval that is not a whole number");
        }
        return literal("string", text(amount) + " " + unit, amount.getParserPosition());
    }

    /** In {@code char 'abc'}, the type has no length. */
    public static SqlNode typeOfLiteral(SqlNode type) {
        boolean isBareChar =
                operands(type).size() == 1 && isOneOf(text(operands(type).get(0)), "char", "character");
        return isBareChar
                ? form("type", type.getParserPosition(), literal("string", "bpchar", type.getParserPosition()))
                : type;
    }

    /** Takes {@code any} or {@code all}. */
    public static SqlNode quantified(
            String quantifier, SqlParserPos pos, SqlNode left, String operator, SqlNode right) {
        if (!operator.matches("=|<>|[<>]=?|!?~~?\\*?")) {
            throw unsupported("the operator " + operator + " with ANY or ALL", pos);
        }
        return form(quantifier, pos, left, right, literal("string", operator, pos));
    }

    public static boolean isInterval(SqlNode type) {
        return text(operands(type).get(0)).equals("interval");
    }

    public static boolean startsTypedLiteral(String word, String next) {
        return next.startsWith("'")
                || next.regionMatches(true, 0, "E'", 0, 2)
                || (isOneOf(word, "time", "timestamp") && isOneOf(next, "with", "without"))
                || (isOneOf(word, "double") && isOneOf(next, "precision"));
    }

    public static boolean isOneOf(String word, String... words) {
        for (String each : words) {
            if (each.equalsIgnoreCase(word)) {
                return true;
            }
        }
        return false;
    }

    public static boolean isLiteral(SqlNode node, String tag) {
        return node instanceof SqlUnknownLiteral literal && literal.tag.equals(tag);
    }

    public static String text(SqlNode literal) {
        if (literal instanceof SqlUnknownLiteral known) {
            return known.getValue();
        }
        throw PlacedException.at(literal, SqlState.SYNTAX_ERROR, "expected a string or a number");
    }

    /** The name of a form, or the empty string for any other node. */
    public static String formName(SqlNode node) {
        return node instanceof SqlCall call && call.getOperator() instanceof Named named && !named.isFunction
                ? named.getName()
                : "";
    }

    /** The name of a function, or the empty string for any other node. */
    public static String functionName(SqlNode node) {
        return node instanceof SqlCall call && call.getOperator() instanceof Named named && named.isFunction
                ? named.getName()
                : "";
    }

    public static List<SqlNode> operands(SqlNode call) {
        return ((SqlCall) call).getOperandList();
    }

    /** A node and all that lie within it. */
    public static Stream<SqlNode> walk(@Nullable SqlNode node) {
        List<SqlNode> inner = node instanceof SqlNodeList list
                ? list
                : node instanceof SqlCall call ? call.getOperandList() : List.of();
        return node == null
                ? Stream.of()
                : Stream.concat(Stream.of(node), inner.stream().flatMap(Syntax::walk));
    }

    /** What the catalog calls a relation: its own name in the schema public, and else that after its schema's and a dot. */
    public static String objectName(SqlIdentifier name) {
        int parts = name.names.size();
        if (name.isStar() || parts > 3) {
            throw PlacedException.at(name, SqlState.UNDEFINED_TABLE, "relation \"%s\" does not exist", name);
        }
        return parts == 1 ? name.getSimple() : inSchema(name.names.get(parts - 2), name.names.get(parts - 1));
    }

    public static String inSchema(String schema, String name) {
        return schema.equals("public") ? name : schema + "." + name;
    }

    /** What the catalog calls a schema. */
    public static String schemaName(SqlIdentifier name) {
        if (!name.isSimple() || name.getSimple().contains(".")) {
            throw PlacedException.at(name, SqlState.INVALID_SCHEMA_NAME, "the name of a schema may have no dot");
        }
        return name.getSimple() + ".";
    }

    public static String quoted(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** A query for some columns of a relation, or for all. */
    public static SqlNode selectFrom(SqlIdentifier relation, @Nullable SqlNodeList columns) {
        SqlParserPos pos = relation.getParserPosition();
        SqlNodeList items = columns == null ? SqlNodeList.of(SqlIdentifier.star(pos)) : columns;
        return new SqlSelect(
                pos, null, items, relation, null, null, null, null, null, null, null, null, new SqlNodeList(pos));
    }

    public static PlacedException unsupported(String what, SqlParserPos pos) {
        return new PlacedException(SqlState.FEATURE_NOT_SUPPORTED.error("%s is not supported", what), pos);
    }

    public static PlacedException unexpected(String word, SqlParserPos pos) {
        return unexpected(word, "", pos);
    }

    public static PlacedException unexpected(String word, String hint, SqlParserPos pos) {
        String where = word.isEmpty() ? "at end of input" : "at or near " + TextForm.quote(word);
        return new PlacedException(SqlState.SYNTAX_ERROR.error("syntax error %s%s", where, hint), pos);
    }
}
