package io.riffle.sql.bind;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Casts;
import io.riffle.core.expr.Definition;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.Functions;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.type.Collation;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.system.SystemTypes;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** PostgreSQL's rules for which type an expression takes and which overload a call means. */
final class Coercions {
    private static final Set<Kind> PREFERRED = Set.of(Kind.DOUBLE, Kind.TEXT, Kind.TIMESTAMPTZ);

    private Coercions() {}

    /**
     * A call, or its value if its arguments are literals. One that fails is left to fail where it is reached. As in
     * PostgreSQL, a NULL that decides the result keeps the other arguments from being computed, and so from failing.
     */
    static Expr fold(String function, List<Expr> arguments, Type type) {
        Expr.Call call = new Expr.Call(function, List.copyOf(arguments), type);
        if (arguments.stream().anyMatch(Expr.Call.class::isInstance) && Functions.isSureToBeNull(call)) {
            return new Expr.Literal(null, type);
        }
        try {
            return arguments.stream().allMatch(Expr.Literal.class::isInstance) ? Evaluator.constant(call) : call;
        } catch (SqlException e) {
            return call;
        }
    }

    /** The expression with text as its type if it has none yet. */
    static Expr typed(Expr expr) {
        return typed(expr, Kind.TEXT);
    }

    static Expr typed(Expr expr, Kind ifUnknown) {
        return expr.type().kind() == Kind.UNKNOWN ? widen(expr, ifUnknown) : expr;
    }

    /** The expression as a value of a kind, with no limits put on it. */
    static Expr widen(Expr expr, Kind kind) {
        return expr.type().kind() == kind ? expr : convert(Forms.CAST, expr, Type.of(kind));
    }

    static Expr cast(Expr expr, Type type) {
        if (!Casts.exists(expr.type().kind(), type.kind())) {
            throw SqlState.CANNOT_COERCE.error("cannot cast type %s to %s", expr.type(), type);
        }
        return convert(Forms.CAST, expr, type);
    }

    static Expr tryCast(Expr expr, Type type) {
        Expr source = typed(expr);
        Expr sample = cast(new Expr.Ref(0, source.type()), type);
        return sample instanceof Expr.Ref ? source : fold(Forms.TRY_CAST, List.of(source), sample.type());
    }

    static Expr collate(Expr expr, Collation collation) {
        Expr text = typed(expr);
        return retype(text, Types.collated(text.type(), collation));
    }

    /** That of a result: "C" if any of the texts that go into it has that. */
    static Collation collationOf(List<Expr> operands) {
        return operands.stream().anyMatch(operand -> operand.type().collation() == Collation.C)
                ? Collation.C
                : Collation.DEFAULT;
    }

    /** The expression as it is stored in a column. */
    static Expr assign(Expr expr, Field column) {
        if (!Casts.isAssignable(expr.type().kind(), column.type().kind())) {
            throw SqlState.DATATYPE_MISMATCH.error(
                    "column \"%s\" is of type %s but expression is of type %s",
                    column.name(), column.type(), expr.type());
        }
        Expr assigned = convert(Forms.ASSIGN, expr, column.type());
        return retype(
                assigned.columns().isEmpty()
                                && !HostFunctions.areCalledIn(assigned)
                                && Placeholders.in(assigned).findAny().isEmpty()
                        ? Evaluator.constant(assigned)
                        : assigned,
                column.type());
    }

    private static Expr convert(String function, Expr expr, Type wanted) {
        Expr source = expr;
        if (Placeholders.isOne(expr) && expr.type().kind() == Kind.UNKNOWN) {
            source = Placeholders.of(Placeholders.number(expr), SystemTypes.unlimited(wanted));
        } else if (expr instanceof Expr.Literal literal && expr.type().kind() == Kind.UNKNOWN) {
            Object value = literal.text() == null ? null : TextForm.parse(literal.text(), Type.of(wanted.kind()));
            source = Expr.Literal.of(
                    value,
                    value instanceof BigDecimal number
                            ? Type.numeric(Type.ANY, number.scale())
                            : Type.of(wanted.kind()));
        }
        // A numeric with no declared scale keeps that of its source, and the type goes on knowing it.
        Type type = wanted.equals(Type.NUMERIC)
                ? Type.numeric(
                        Type.ANY,
                        source.type().kind().isInteger() ? 0 : source.type().scale())
                : function.equals(Forms.CAST) ? wanted.collated(source.type().collation()) : wanted;
        return source.type().equals(type) ? source : fold(function, List.of(source), type);
    }

    /** The same values under a type of their kind that puts no limits on them that they do not meet. */
    private static Expr retype(Expr expr, Type type) {
        if (expr instanceof Expr.Literal literal) {
            return new Expr.Literal(literal.text(), type);
        }
        return expr.type().equals(type) ? expr : Expr.call(Forms.CAST, type, expr);
    }

    static Expr condition(Expr expr, String construct) {
        if (!expr.type().kind().widensTo(Kind.BOOLEAN)) {
            throw SqlState.DATATYPE_MISMATCH.error(
                    "argument of %s must be type boolean, not type %s", construct, expr.type());
        }
        return widen(expr, Kind.BOOLEAN);
    }

    /** The expressions in the one type that all of them widen to, as the branches of a CASE or a UNION are. */
    static List<Expr> unify(List<Expr> expressions, String construct) {
        Kind common = Kind.UNKNOWN;
        for (Expr expr : expressions) {
            Kind kind = expr.type().kind();
            if (!kind.widensTo(common) && !common.widensTo(kind)) {
                throw SqlState.DATATYPE_MISMATCH.error(
                        "%s types %s and %s cannot be matched", construct, common.sqlName(), kind.sqlName());
            }
            // Each of text and char can become the other, so the first one stays.
            common = common.widensTo(kind) && !common.isText() ? kind : common;
        }
        Kind kind = common == Kind.UNKNOWN ? Kind.TEXT : common;
        List<Expr> widened = expressions.stream().map(expr -> widen(expr, kind)).toList();
        List<Type> types = widened.stream()
                .filter(expr -> !(expr instanceof Expr.Literal literal && literal.text() == null))
                .map(Expr::type)
                .distinct()
                .toList();
        boolean oneScale = types.stream().map(Type::scale).distinct().count() == 1;
        Type type = types.size() == 1
                ? types.get(0)
                : new Type(kind, Type.ANY, oneScale ? types.get(0).scale() : Type.ANY);
        return widened.stream()
                .map(expr -> retype(expr, type.collated(collationOf(expressions))))
                .toList();
    }

    /** One of {@link Forms#COMPARISONS}, {@link Forms#SAME}, or an operator that matches a pattern. */
    static Expr compare(String operator, Expr left, Expr right) {
        if (Conditions.isMatch(operator)) {
            return call(operator, left, right);
        }
        List<Kind> kinds = operandKinds(left, right);
        Kind first = kinds.get(0);
        Kind second = kinds.get(1);
        if (first.isInteger() && second.isInteger()) {
            // All integers are stored alike, and a bare column can be looked up where a cast one cannot.
            return fold(operator, List.of(widen(left, first), widen(right, second)), Type.BOOLEAN);
        }
        if ((!first.widensTo(second) && !second.widensTo(first)) || !hasOrder(first)) {
            throw SqlState.UNDEFINED_FUNCTION.error(
                    "operator does not exist: %s %s %s", first.sqlName(), operator, second.sqlName());
        }
        Kind common = comparedAs(left, right);
        return fold(operator, List.of(widen(left, common), widen(right, common)), Type.BOOLEAN);
    }

    /** A char meets a varchar as a char, and text as text. */
    static Kind comparedAs(Expr left, Expr right) {
        List<Kind> kinds = operandKinds(left, right);
        if (kinds.contains(Kind.CHAR)
                && Stream.of(left, right)
                        .noneMatch(side ->
                                side.type().kind() == Kind.TEXT && side.type().precision() == Type.ANY)) {
            return Kind.CHAR;
        }
        return kinds.get(0) == Kind.UNKNOWN ? Kind.TEXT : kinds.get(kinds.get(0).widensTo(kinds.get(1)) ? 1 : 0);
    }

    private static boolean hasOrder(Kind kind) {
        return kind != Kind.JSON && kind != Kind.JSON_ARRAY;
    }

    /** As {@link #typed}, for something that rows are grouped or sorted by. */
    static Expr sortable(Expr expr) {
        if (!hasOrder(expr.type().kind())) {
            throw SqlState.UNDEFINED_FUNCTION.error(
                    "type %s has no equality and no order; cast it to jsonb", expr.type());
        }
        return typed(expr);
    }

    /** An unknown operand is taken to be like the other, and a real meets any other number as a double. */
    private static List<Kind> operandKinds(Expr left, Expr right) {
        Kind first = (left.type().kind() == Kind.UNKNOWN ? right : left).type().kind();
        Kind second =
                (right.type().kind() == Kind.UNKNOWN ? left : right).type().kind();
        boolean mixesReal =
                first != second && first.isNumber() && second.isNumber() && (first == Kind.REAL || second == Kind.REAL);
        return mixesReal ? List.of(Kind.DOUBLE, Kind.DOUBLE) : List.of(first, second);
    }

    /** A call of the overload that needs the fewest conversions, and among those converts to the preferred types. */
    static Expr call(String name, List<Expr> arguments) {
        boolean isOperator = !Character.isLetter(name.charAt(0)) && name.charAt(0) != '_';
        List<Kind> given =
                arguments.stream().map(argument -> argument.type().kind()).toList();
        if (isOperator
                && given.stream().allMatch(Kind.UNKNOWN::equals)
                && !Functions.overloads(name).isEmpty()
                && Functions.overloads(name).stream()
                        .noneMatch(definition -> definition.parameters().equals(List.of(Kind.TEXT, Kind.TEXT)))) {
            throw SqlState.AMBIGUOUS_FUNCTION.error(
                    "operator %s is not unique for operands of unknown type; add a cast", name);
        }
        // Beside a value that is no array, a quoted literal is text, though it could be read as an array to add that
        // to.
        boolean takesArrays = !name.equals("||") || given.stream().anyMatch(Kind::isArray);
        List<Kind> assumed = isOperator && given.size() == 2 ? operandKinds(arguments.get(0), arguments.get(1)) : given;
        Optional<Definition> best = Functions.overloads(name).stream()
                .filter(definition ->
                        takesArrays || definition.parameters().stream().noneMatch(Kind::isArray))
                .filter(definition -> takes(definition.parameters(), given))
                .max(Comparator.comparingInt(
                        definition -> definition.parameters().equals(assumed)
                                ? Integer.MAX_VALUE
                                : fit(given, definition.parameters())));
        if (best.isEmpty()) {
            if (!takesArrays && given.stream().anyMatch(kind -> kind.widensTo(Kind.TEXT))) {
                return call(
                        name,
                        arguments.stream()
                                .map(argument -> cast(argument, Type.TEXT))
                                .toList());
            }
            throw undefined(name, given, isOperator);
        }
        List<Expr> converted = IntStream.range(0, given.size())
                .mapToObj(place ->
                        widen(arguments.get(place), best.get().parameters().get(place)))
                .toList();
        best.get().checkLiterals(converted);
        Collation collation = collationOf(converted);
        Expr.Call call = Functions.under(
                collation,
                new Expr.Call(name, converted, best.get().resultType(converted).collated(collation)));
        return best.get().givesRows() ? call : fold(call.function(), converted, call.type());
    }

    static Expr call(String name, Expr... arguments) {
        return call(name, List.of(arguments));
    }

    static boolean takes(List<Kind> parameters, List<Kind> given) {
        return parameters.size() == given.size()
                && IntStream.range(0, given.size())
                        .allMatch(place -> given.get(place).widensTo(parameters.get(place)));
    }

    static int fit(List<Kind> given, List<Kind> parameters) {
        return IntStream.range(0, given.size())
                .map(place -> given.get(place) == parameters.get(place)
                        ? 100
                        : PREFERRED.contains(parameters.get(place)) ? 1 : 0)
                .sum();
    }

    static SqlException undefined(String name, List<Kind> given, boolean isOperator) {
        List<String> names = given.stream().map(Kind::sqlName).toList();
        if (!isOperator) {
            return SqlState.UNDEFINED_FUNCTION.error(
                    "function %s(%s) does not exist or is not supported", name, String.join(", ", names));
        }
        String written = names.size() == 1 ? name + " " + names.get(0) : String.join(" " + name + " ", names);
        return SqlState.UNDEFINED_FUNCTION.error("operator does not exist or is not supported: %s", written);
    }
}
