package io.riffle.core.plan;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.aggregate.Percentile;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Expressions and aggregates as text, on the names of their input's columns. */
record ExprText(List<String> names) {
    private static final Set<String> INFIX = Set.of(Forms.AND, Forms.OR, Forms.SAME, Forms.IDENTICAL);

    String column(int place) {
        return place < names.size() ? names.get(place) : Labels.NAMELESS;
    }

    String of(Expr expr) {
        if (expr instanceof Expr.Ref ref) {
            return column(ref.column());
        }
        if (expr instanceof Expr.Literal literal) {
            return literal(literal.text(), literal.type().kind());
        }
        Expr.Call call = (Expr.Call) expr;
        String function = HostFunctions.nameOf(call);
        List<String> arguments = call.arguments().stream().map(this::of).toList();
        if (function.equals(Forms.CAST) || function.equals(Forms.ASSIGN)) {
            return arguments.get(0) + "::" + call.type();
        }
        if (function.startsWith("[")) {
            return arguments.get(0) + arguments.stream().skip(1).collect(Collectors.joining(":", "[", "]"));
        }
        if (function.equals(Forms.IS_NULL) || function.equals(Forms.IS_TRUE)) {
            return "(" + arguments.get(0) + " " + function + ")";
        }
        boolean isOperator = arguments.size() == 2 && !Character.isLetter(function.charAt(0));
        return isOperator || INFIX.contains(function)
                ? "(" + String.join(" " + function + " ", arguments) + ")"
                : function + "(" + String.join(", ", arguments) + ")";
    }

    static String literal(@Nullable String text, Kind kind) {
        return text == null
                ? "null"
                : kind.isNumber() || kind == Kind.BOOLEAN ? text : "'" + text.replace("'", "''") + "'";
    }

    String of(Aggregate aggregate) {
        return aggregate.column() < 0
                ? "count(*)"
                : lower(aggregate.function()) + "(" + column(aggregate.column()) + ")";
    }

    String of(Percentile percentile, int column) {
        return "percentile_%s(%s, %s%s)"
                .formatted(
                        percentile.continuous() ? "cont" : "disc",
                        percentile.fraction(),
                        column(column),
                        percentile.descending() ? " desc" : "");
    }

    /** Without its frame. */
    String of(WindowCall call) {
        if (call instanceof WindowCall.Ranking ranking) {
            return lower(ranking.rank());
        } else if (call instanceof WindowCall.Summed summed) {
            return of(summed.aggregate());
        } else if (call instanceof WindowCall.Tallied tallied) {
            return "partial " + of(tallied.aggregate());
        } else if (call instanceof WindowCall.Extreme extreme) {
            return (extreme.greatest() ? "max(" : "min(") + of(extreme.value()) + ")";
        } else if (call instanceof WindowCall.Picked picked) {
            return (picked.number() == WindowCall.Picked.LAST
                            ? "last_value(" + of(picked.value()) + ")"
                            : "nth_value(" + of(picked.value()) + ", " + picked.number() + ")")
                    + (picked.nulls() == WindowCall.Nulls.IGNORED ? " ignore nulls" : "");
        }
        return "array_agg(" + of(((WindowCall.Collected) call).value()) + ")";
    }

    static String lower(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    static String cut(String text, int length) {
        String start = Values.truncate(text, length);
        return start.length() < text.length() ? start + "..." : text;
    }
}
