package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Builds boolean expressions, among them comparisons of rows and of lists. */
final class Conditions {
    private Conditions() {}

    static Expr test(String form, Expr... arguments) {
        return Coercions.fold(form, List.of(arguments), Type.BOOLEAN);
    }

    static Expr not(Expr condition) {
        return test(Forms.NOT, condition);
    }

    static Expr isNull(Expr value) {
        return test(Forms.IS_NULL, Coercions.typed(value));
    }

    /** Whether an operator matches a text with a pattern, as {@code ~*} does and {@code ~~}, which is LIKE. */
    static boolean isMatch(String operator) {
        return operator.matches("!?~~?\\*?");
    }

    /** Takes two periods, each a start and an end or a length. */
    static Expr overlaps(List<Expr> one, List<Expr> other) {
        if (one.size() != 2 || other.size() != 2) {
            throw SqlState.SYNTAX_ERROR.error("each side of OVERLAPS must be a row of two values");
        }
        return Coercions.call(
                "overlaps",
                Stream.of(one, other)
                        .flatMap(period -> Stream.of(
                                period.get(0),
                                period.get(1).type().kind() == Kind.INTERVAL
                                        ? Coercions.call("+", period.get(0), period.get(1))
                                        : period.get(1)))
                        .toList());
    }

    static String opposite(String comparison) {
        if (isMatch(comparison)) {
            return comparison.startsWith("!") ? comparison.substring(1) : "!" + comparison;
        }
        return requireNonNull(Map.of("=", "<>", "<>", "=", "<", ">=", "<=", ">", ">", "<=", ">=", "<")
                .get(comparison));
    }

    /** Compares rows of one or more values. For order, the first pair that differs decides. */
    static Expr compareRows(String operator, List<? extends Expr> left, List<? extends Expr> right) {
        if (left.size() != right.size()) {
            throw SqlState.SYNTAX_ERROR.error(
                    "cannot compare a row of %s columns with one of %s", left.size(), right.size());
        }
        Expr first = left.get(0);
        Expr second = right.get(0);
        if (left.size() == 1) {
            return Coercions.compare(operator, first, second);
        }
        Expr rest = compareRows(operator, left.subList(1, left.size()), right.subList(1, right.size()));
        return switch (operator) {
            case Forms.EQUALS, Forms.SAME -> test(Forms.AND, Coercions.compare(operator, first, second), rest);
            case "<>" -> test(Forms.OR, Coercions.compare(operator, first, second), rest);
            default ->
                test(
                        Forms.OR,
                        Coercions.compare(operator.substring(0, 1), first, second),
                        test(Forms.AND, Coercions.compare(Forms.EQUALS, first, second), rest));
        };
    }

    /** Whether a value compares so with any element of an array. */
    static Expr any(Expr subject, String operator, Expr written) {
        Expr array = Coercions.typed(
                written,
                isMatch(operator) ? Kind.TEXT_ARRAY : subject.type().kind().array());
        if (!array.type().kind().isArray()) {
            throw SqlState.WRONG_OBJECT_TYPE.error(
                    "ANY and ALL take an array or a subquery, not type %s", array.type());
        }
        Type given = Coercions.typed(
                        subject,
                        isMatch(operator) ? Kind.TEXT : array.type().kind().element())
                .type();
        Expr.Call sample = (Expr.Call) Coercions.compare(
                operator, new Expr.Ref(0, given), new Expr.Ref(1, array.type().element()));
        List<Type> compared = sample.argumentTypes();
        if (isMatch(operator)) {
            return test(
                    Forms.ANY,
                    Coercions.typed(subject),
                    Coercions.widen(array, Kind.TEXT_ARRAY),
                    new Expr.Literal(sample.function(), Type.TEXT));
        }
        Kind kind = compared.get(0).kind().widensTo(compared.get(1).kind())
                ? compared.get(1).kind()
                : compared.get(0).kind();
        return test(
                Forms.ANY,
                Coercions.widen(subject, kind),
                Coercions.widen(array, kind.array()),
                new Expr.Literal(operator, Type.TEXT));
    }

    /** Several literals become one search; anything else is a chain of equalities. */
    static Expr in(List<Expr> subject, List<List<Expr>> items) {
        List<Expr> equalities = items.stream()
                .map(item -> compareRows(Forms.EQUALS, subject, item))
                .toList();
        if (equalities.size() == 1) {
            return equalities.get(0);
        }
        if (subject.size() == 1
                && items.stream()
                        .allMatch(item -> item.get(0) instanceof Expr.Literal || Placeholders.isOne(item.get(0)))) {
            List<Expr> unified = Coercions.unify(
                    Columns.concat(
                            subject, items.stream().map(item -> item.get(0)).toList()),
                    "IN");
            if (unified.stream().skip(1).allMatch(Placeholders::isFixed)) {
                return Coercions.fold(Forms.IN, unified, Type.BOOLEAN);
            }
        }
        return Coercions.fold(Forms.OR, equalities, Type.BOOLEAN);
    }
}
