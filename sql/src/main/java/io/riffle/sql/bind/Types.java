package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.type.Collation;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Spelling;
import io.riffle.sql.syntax.Syntax;
import io.riffle.sql.system.SystemTypes;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlNode;

/** The types that names and literals stand for. */
final class Types {
    private static final int MAX_NUMERIC_PRECISION = 1000;
    private static final int MAX_TIME_PRECISION = 6;
    private static final int MAX_VARCHAR_LENGTH = 10_485_760;

    /** Every value is padded to its length, and a whole batch of them is in memory at once. */
    private static final int MAX_CHAR_LENGTH = 10_000;

    private static final Map<String, Kind> KINDS = Stream.of(
                    names(Kind.BOOLEAN, "boolean", "bool"),
                    names(Kind.SMALLINT, "smallint", "int2"),
                    names(Kind.INTEGER, "integer", "int", "int4"),
                    names(Kind.BIGINT, "bigint", "int8"),
                    names(Kind.NUMERIC, "numeric", "decimal", "dec"),
                    names(Kind.REAL, "real", "float4"),
                    names(Kind.DOUBLE, "double precision", "float8", "float"),
                    names(Kind.TEXT, "text", "varchar", "character varying", "char varying", "jsonpath"),
                    names(Kind.CHAR, "char", "character", "bpchar"),
                    names(Kind.BYTEA, "bytea"),
                    names(Kind.UUID, "uuid"),
                    names(Kind.DATE, "date"),
                    names(Kind.TIME, "time"),
                    names(Kind.TIMESTAMP, "timestamp"),
                    names(Kind.TIMESTAMPTZ, "timestamptz"),
                    names(Kind.INTERVAL, "interval"),
                    names(Kind.JSON, "json"),
                    names(Kind.JSONB, "jsonb"))
            .flatMap(names -> names)
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

    /** Those of PostgreSQL that Riffle lacks. */
    private static final Pattern LACKING = Pattern.compile(
            "timetz|money|(small|big)?serial[248]?|inet|cidr|macaddr8?|xml|bit( varying)?|varbit|point|line|lseg|box|path|polygon|circle"
                    + "|ts(vector|query)|(int4|int8|num|ts|tstz|date)(multi)?range|oid|reg[a-z]+|name|[ctx]id|xid8|pg_[a-z_]+|record|void|trigger"
                    + "|any[a-z]*|nchar( varying)?");

    private Types() {}

    private static Stream<Map.Entry<String, Kind>> names(Kind kind, String... names) {
        return Stream.of(names).map(name -> Map.entry(name, kind));
    }

    /** Takes a literal. */
    static Collation collation(SqlNode name) {
        return switch (Syntax.text(name)) {
            case "C", "POSIX", "ucs_basic" -> Collation.C;
            case "default", "C.UTF-8", "C.utf8", "pg_c_utf8" -> Collation.DEFAULT;
            default ->
                throw PlacedException.at(
                        name,
                        SqlState.FEATURE_NOT_SUPPORTED,
                        "collation %s is not supported; use \"C.UTF-8\" or \"C\"",
                        TextForm.quote(Syntax.text(name)));
        };
    }

    static Type collated(Type type, Collation collation) {
        if (!type.kind().isCollatable()) {
            throw SqlState.DATATYPE_MISMATCH.error("collations are not supported by type %s", type);
        }
        return type.collated(collation);
    }

    /** The type of a column may have a COLLATE around it. */
    static boolean exists(String name) {
        return KINDS.containsKey(name);
    }

    static String nameOf(SqlNode type) {
        SqlNode first = Syntax.operands(type).get(0);
        return Syntax.formName(type).equals("collate") ? nameOf(first) : Syntax.text(first);
    }

    static Type of(SqlNode type) {
        List<SqlNode> parts = Syntax.operands(type);
        if (Syntax.formName(type).equals("collate")) {
            return PlacedException.placing(type, () -> collated(of(parts.get(0)), collation(parts.get(1))));
        }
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
        boolean isVarchar = kind == Kind.TEXT && name.contains("var");
        if (kind == Kind.CHAR && modifiers.size() <= 1 && !(name.equals("bpchar") && modifiers.isEmpty())) {
            return new Type(
                    kind,
                    modifiers.isEmpty() ? 1 : within(modifiers.get(0), 1, MAX_CHAR_LENGTH, "the length of char"),
                    Type.ANY);
        }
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
        if (kind == Kind.INTERVAL) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("an interval with a precision is not supported");
        }
        throw SqlState.SYNTAX_ERROR.error("type %s does not take these modifiers", name);
    }

    /** The name that PostgreSQL gives a column that is only a cast to this type. */
    static String shortName(SqlNode type) {
        String written = Syntax.text(Syntax.operands(type).get(0)).replace("[]", "");
        if (SystemTypes.named(written).isPresent()) {
            return written;
        }
        Kind kind = of(type).kind();
        return switch (kind.isArray() ? kind.element() : kind) {
            case BOOLEAN -> "bool";
            case SMALLINT -> "int2";
            case INTEGER -> "int4";
            case BIGINT -> "int8";
            case NUMERIC -> "numeric";
            case REAL -> "float4";
            case DOUBLE -> "float8";
            case CHAR -> "bpchar";
            default -> written.endsWith(" varying") ? "varchar" : written;
        };
    }

    private static Kind kind(String name) {
        Kind kind = KINDS.get(name);
        if (kind == null) {
            throw LACKING.matcher(name).matches()
                    ? SqlState.FEATURE_NOT_SUPPORTED.error("type %s is not supported", name)
                    : SqlState.UNDEFINED_OBJECT.error(
                            "type \"%s\" does not exist%s", name, Spelling.hint(name, KINDS.keySet()));
        }
        return kind;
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
