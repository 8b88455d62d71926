package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.math.BigDecimal;
import java.util.List;
import org.apache.calcite.sql.SqlNode;

/** The types that names and literals stand for. */
final class Types {
    private static final int MAX_NUMERIC_PRECISION = 1000;
    private static final int MAX_TIME_PRECISION = 6;
    private static final int MAX_VARCHAR_LENGTH = 10_485_760;

    private Types() {}

    static Type of(SqlNode type) {
        List<SqlNode> parts = Syntax.operands(type);
        String name = Syntax.text(parts.get(0));
        return PlacedException.placing(type, () -> {
            List<Long> modifiers = parts.stream()
                    .skip(1)
                    .map(part -> (Long) TextForm.parse(Syntax.text(part), Type.INTEGER))
                    .toList();
            return of(name, modifiers);
        });
    }

    private static Type of(String name, List<Long> modifiers) {
        if (name.endsWith("[]")) {
            return of(name.substring(0, name.length() - 2), modifiers).array();
        }
        Kind kind = kind(name);
        boolean isVarchar = kind == Kind.TEXT && !name.equals("text");
        if (modifiers.isEmpty()) {
            return isVarchar ? Type.varchar(Type.UNLIMITED) : Type.of(kind);
        }
        if (kind == Kind.NUMERIC && modifiers.size() <= 2) {
            int precision = within(modifiers.get(0), 1, MAX_NUMERIC_PRECISION, "the precision of numeric");
            return Type.numeric(
                    precision,
                    modifiers.size() == 1 ? 0 : within(modifiers.get(1), 0, precision, "the scale of this numeric"));
        }
        if (modifiers.size() == 1 && isVarchar) {
            return Type.varchar(within(modifiers.get(0), 1, MAX_VARCHAR_LENGTH, "the length of varchar"));
        }
        if (modifiers.size() == 1 && (kind.isTimestamp() || kind == Kind.TIME)) {
            return new Type(
                    kind, within(modifiers.get(0), 0, MAX_TIME_PRECISION, "the precision of " + name), Type.ANY);
        }
        if (modifiers.size() == 1 && name.equals("float")) {
            return within(modifiers.get(0), 1, 53, "the precision of float") <= 24 ? Type.REAL : Type.DOUBLE;
        }
        throw SqlState.SYNTAX_ERROR.error("type %s does not take these modifiers", name);
    }

    /** The name that PostgreSQL gives a column that is only a cast to this type. */
    static String shortName(SqlNode type) {
        String written = Syntax.text(Syntax.operands(type).get(0)).replace("[]", "");
        Kind kind = of(type).kind();
        return switch (kind.isArray() ? kind.element() : kind) {
            case BOOLEAN -> "bool";
            case SMALLINT -> "int2";
            case INTEGER -> "int4";
            case BIGINT -> "int8";
            case NUMERIC -> "numeric";
            case REAL -> "float4";
            case DOUBLE -> "float8";
            default -> written.endsWith(" varying") ? "varchar" : written;
        };
    }

    private static Kind kind(String name) {
        return switch (name) {
            case "boolean", "bool" -> Kind.BOOLEAN;
            case "smallint", "int2" -> Kind.SMALLINT;
            case "integer", "int", "int4" -> Kind.INTEGER;
            case "bigint", "int8" -> Kind.BIGINT;
            case "numeric", "decimal", "dec" -> Kind.NUMERIC;
            case "real", "float4" -> Kind.REAL;
            case "double precision", "float8", "float" -> Kind.DOUBLE;
            case "text", "varchar", "character varying", "char varying" -> Kind.TEXT;
            case "bytea" -> Kind.BYTEA;
            case "uuid" -> Kind.UUID;
            case "date" -> Kind.DATE;
            case "time" -> Kind.TIME;
            case "timestamp" -> Kind.TIMESTAMP;
            case "timestamptz" -> Kind.TIMESTAMPTZ;
            case "interval" -> Kind.INTERVAL;
            case "jsonb" -> Kind.JSONB;
            case "json" -> throw SqlState.FEATURE_NOT_SUPPORTED.error("type json is not supported: use jsonb");
            case "char", "character", "bpchar", "timetz", "money", "serial", "bigserial", "inet", "xml", "bit" ->
                throw SqlState.FEATURE_NOT_SUPPORTED.error("type %s is not supported", name);
            default -> throw SqlState.UNDEFINED_OBJECT.error("type \"%s\" does not exist", name);
        };
    }

    private static int within(long value, int least, int most, String what) {
        if (value < least || value > most) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "%s must be between %s and %s, not %s", what, least, most, value);
        }
        return (int) value;
    }

    /** A number is of the first of integer, bigint and numeric that holds it. */
    static Expr.Literal number(String text) {
        BigDecimal value = (BigDecimal) TextForm.parse(text, Type.NUMERIC);
        int bits = value.unscaledValue().bitLength();
        if (bits < Long.SIZE && text.chars().allMatch(character -> character == '-' || Character.isDigit(character))) {
            return Expr.Literal.of(value.longValue(), bits < Integer.SIZE ? Type.INTEGER : Type.BIGINT);
        }
        return Expr.Literal.of(value, Type.numeric(Type.ANY, value.scale()));
    }
}
