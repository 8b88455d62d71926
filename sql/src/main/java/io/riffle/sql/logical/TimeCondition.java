package io.riffle.sql.logical;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * A comparison of a row's value with a bound that grows with {@code now()}, as {@link Node.Timer} takes it. It changes
 * at most once for a row, at a time that is known beforehand, which is why a view can keep it.
 */
public record TimeCondition(Expr value, Expr bound, boolean inclusive, Node.Timer.Effect effect) {
    public static final Expr NOW = Expr.call(Forms.NOW, Type.of(Kind.TIMESTAMPTZ));

    public static boolean readsTime(Expr expr) {
        return expr.equals(NOW)
                || (expr instanceof Expr.Call call && call.arguments().stream().anyMatch(TimeCondition::readsTime));
    }

    /** Whether an expression is one comparison with the time, other than {@code <>}, with no further one within it. */
    public static boolean isOne(Expr expr) {
        return isComparison(expr)
                && readsTime(expr)
                && !((Expr.Call) expr).function().equals("<>")
                && ((Expr.Call) expr).arguments().stream().noneMatch(TimeCondition::comparesTime);
    }

    private static boolean isComparison(Expr expr) {
        return expr instanceof Expr.Call call && Forms.COMPARISONS.contains(call.function());
    }

    private static boolean comparesTime(Expr expr) {
        return expr instanceof Expr.Call call
                && (isComparison(call)
                        ? readsTime(call)
                        : call.arguments().stream().anyMatch(TimeCondition::comparesTime));
    }

    /** Throws unless a view can keep all that an expression does with the time. */
    public static void check(Expr expr) {
        withFlags(expr, condition -> new Expr.Ref(-1, Type.BOOLEAN));
    }

    /**
     * An expression that reads flags in the place of the time.
     *
     * @param flag gives what says whether the bound of a condition has passed the row
     * @throws SqlException if it is not of a form that a view can keep
     */
    public static Expr withFlags(Expr expr, Function<TimeCondition, Expr> flag) {
        Expr flagged = readsTime(expr) ? replaceComparisons(expr, flag) : expr;
        if (readsTime(flagged)) {
            throw refuse("it may only be compared with columns, by =, <>, <, <=, >, >= or BETWEEN");
        }
        return flagged;
    }

    private static Expr replaceComparisons(Expr expr, Function<TimeCondition, Expr> flag) {
        if (!(expr instanceof Expr.Call written)) {
            return expr;
        }
        List<Expr> arguments = written.arguments().stream()
                .map(argument -> replaceComparisons(argument, flag))
                .toList();
        Expr.Call call = new Expr.Call(written.function(), arguments, written.type());
        if (!isComparison(call) || !readsTime(call)) {
            return call;
        }
        boolean differs = call.function().equals("<>");
        Expr holds = Expr.and(of(differs ? new Expr.Call(Forms.EQUALS, arguments, call.type()) : call).stream()
                .map(condition -> condition.effect() == Node.Timer.Effect.ENTER
                        ? flag.apply(condition)
                        : Expr.test(Forms.NOT, flag.apply(condition)))
                .toList());
        return differs ? Expr.test(Forms.NOT, holds) : holds;
    }

    /**
     * What a condition comes to that {@link #isOne}. An equality comes to two.
     *
     * @throws SqlException if it is not of a form that a view can keep
     */
    public static List<TimeCondition> of(Expr condition) {
        Expr.Call call = (Expr.Call) condition;
        boolean timeIsFirst = readsTime(call.arguments().get(0));
        Expr bound = call.arguments().get(timeIsFirst ? 0 : 1);
        Expr value = call.arguments().get(timeIsFirst ? 1 : 0);
        boolean whileGreater = call.function().contains(timeIsFirst ? "<" : ">");
        boolean whileLess = call.function().contains(timeIsFirst ? ">" : "<");
        if (value instanceof Expr.Literal literal
                && literal.value() instanceof Interval age
                && bound instanceof Expr.Call difference
                && difference.function().equals("-")
                && difference.arguments().get(1).type().kind().isTimestamp()) {
            // An age below a limit is a time above the time that long ago.
            Expr time = difference.arguments().get(0);
            Expr since =
                    Expr.call("-", Type.of(time.type().kind()), time, Expr.Literal.of(age.canonical(), literal.type()));
            if (!readsTime(difference.arguments().get(1))) {
                return of(
                        difference.arguments().get(1),
                        since,
                        whileGreater,
                        whileLess,
                        call.function().contains("="));
            }
        }
        return of(value, bound, whileGreater, whileLess, call.function().contains("="));
    }

    private static List<TimeCondition> of(
            Expr value, Expr bound, boolean whileGreater, boolean whileLess, boolean whileEqual) {
        if (readsTime(value) || !bound.columns().isEmpty()) {
            throw refuse("it must be on one side of its comparison, and all columns on the other");
        }
        if (!grows(bound)) {
            throw refuse("what is computed from it must grow with it, as now() - interval '1 hour' does");
        }
        Expr onTime = canonical(withTimeAsColumn(bound));
        Evaluator.constant(onTime.substitute(time -> Expr.Literal.of(System.currentTimeMillis() * 1000, time.type())));
        List<TimeCondition> conditions = new ArrayList<>();
        if (!whileLess) {
            conditions.add(new TimeCondition(canonical(value), onTime, !whileEqual, Node.Timer.Effect.LEAVE));
        }
        if (!whileGreater) {
            conditions.add(new TimeCondition(canonical(value), onTime, whileEqual, Node.Timer.Effect.ENTER));
        }
        return conditions;
    }

    public static SqlException refuse(String rule) {
        return SqlState.FEATURE_NOT_SUPPORTED.error(
                "now() is not supported here in a view, which would have to compute every row anew as time passes: %s",
                rule);
    }

    /** Whether an expression is the time, or a function of it and of constants that later times do not make smaller. */
    private static boolean grows(Expr expr) {
        if (!(expr instanceof Expr.Call call) || expr.equals(NOW)) {
            return expr.equals(NOW);
        }
        List<Expr> varying = call.arguments().stream()
                .filter(argument -> !(argument instanceof Expr.Literal literal && literal.text() != null))
                .toList();
        if (varying.size() != 1 || !grows(varying.get(0)) || call.type().kind() == Kind.TIME) {
            return false;
        }
        int place = call.arguments().indexOf(varying.get(0));
        Object other =
                call.arguments().size() > 1 ? ((Expr.Literal) call.arguments().get(place == 0 ? 1 : 0)).value() : null;
        return switch (call.function()) {
            case "+", "floor", "ceil", "ceiling" -> true;
            case "round", "trunc" -> place == 0;
            case "-" -> place == 0 && other != null;
            case "*", "/" ->
                (place == 0 || call.function().equals("*"))
                        && other instanceof Number factor
                        && factor.doubleValue() > 0;
            case "date_trunc", "date_bin", "timezone" -> place == 1;
            case "extract", "date_part" -> String.valueOf(other).matches("(?i)epoch|year");
            case Forms.CAST ->
                call.type().kind().isNumber() || call.type().kind().isTemporal();
            default -> false;
        };
    }

    private static Expr withTimeAsColumn(Expr expr) {
        if (expr.equals(NOW)) {
            return new Expr.Ref(0, expr.type());
        }
        return expr instanceof Expr.Call call
                ? new Expr.Call(
                        call.function(),
                        call.arguments().stream()
                                .map(TimeCondition::withTimeAsColumn)
                                .toList(),
                        call.type())
                : expr;
    }

    private static Expr canonical(Expr expr) {
        Type type = Type.of(expr.type().kind());
        return type.hasEqualForms() ? Expr.call(Forms.CANONICAL, type, expr) : expr;
    }
}
