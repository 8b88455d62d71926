package io.riffle.core.plan;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** A condition that compares a column with constants, as if the column came first. */
public record Comparison(Expr.Ref column, String function, List<Expr> values) {

    /** Those among some conditions. */
    public static List<Comparison> among(List<Expr> conditions) {
        return conditions.stream().flatMap(condition -> of(condition).stream()).toList();
    }

    private static Optional<Comparison> of(Expr condition) {
        if (!(condition instanceof Expr.Call call) || call.arguments().isEmpty()) {
            return Optional.empty();
        }
        boolean isTurned = Forms.COMPARISONS.contains(call.function())
                && Placeholders.isFixed(call.arguments().get(0));
        List<Expr> others = new ArrayList<>(call.arguments());
        Expr compared = others.remove(isTurned ? 1 : 0);
        String function = !isTurned || call.function().equals("<>")
                ? call.function()
                : call.function().contains("<")
                        ? call.function().replace('<', '>')
                        : call.function().replace('>', '<');
        return columnIn(compared)
                .filter(column -> others.stream().allMatch(Placeholders::isFixed))
                .map(column -> new Comparison(column, function, others));
    }

    /** The column whose values an expression has, if perhaps in their canonical form or in a wider type. */
    public static Optional<Expr.Ref> columnIn(Expr expr) {
        Expr bare = withoutCasts(expr);
        return isCanonical(bare)
                ? columnIn(((Expr.Call) bare).arguments().get(0))
                : bare instanceof Expr.Ref column ? Optional.of(column) : Optional.empty();
    }

    /** The same, if the expression is stored just as a key of that column is. */
    public static Optional<Expr.Ref> keyIn(Expr expr) {
        return columnIn(expr).filter(column -> column.type().hasEqualForms() == isCanonical(withoutCasts(expr)));
    }

    private static boolean isCanonical(Expr expr) {
        return expr instanceof Expr.Call call && call.function().equals(Forms.CANONICAL);
    }

    private static Expr withoutCasts(Expr expr) {
        if (expr instanceof Expr.Call call
                && call.function().equals(Forms.CAST)
                && call.type().precision() == Type.ANY) {
            Kind from = call.arguments().get(0).type().kind();
            Kind to = call.type().kind();
            if (from == to || (from.isInteger() && to.isInteger() && from.widensTo(to))) {
                return withoutCasts(call.arguments().get(0));
            }
        }
        return expr;
    }

    /** Nothing unless it lists the values that it lets through. */
    public Optional<Node.Lookup.Allowed> allowed() {
        boolean lists = Set.of(Forms.EQUALS, Forms.IN, Forms.IS_NULL).contains(function)
                || (function.equals(Forms.ANY) && Forms.EQUALS.equals(((Expr.Literal) values.get(1)).text()));
        return lists ? Optional.of(new Node.Lookup.Allowed(column.type(), function, values)) : Optional.empty();
    }

    /**
     * What an arrangement must be read for, so that no row which passes all comparisons is missed.
     *
     * @param holds says whether a place in its key has the values of a column
     */
    public static Node.Lookup lookup(List<Comparison> all, int keyWidth, BiPredicate<Integer, Expr.Ref> holds) {
        List<Node.Lookup.Allowed> key = new ArrayList<>();
        while (key.size() < keyWidth) {
            List<Comparison> next = all.stream()
                    .filter(each -> holds.test(key.size(), each.column()))
                    .toList();
            Optional<Node.Lookup.Allowed> allowed = next.stream()
                    .flatMap(each -> each.allowed().stream())
                    .min(Comparator.comparingInt(each -> each.operands().size()));
            if (allowed.isEmpty()) {
                return new Node.Lookup(0, List.of(), key, edge(next, ">"), edge(next, "<"), null);
            }
            key.add(allowed.get());
        }
        return new Node.Lookup(0, List.of(), key, null, null, null);
    }

    /** The same for a condition on the columns that an arrangement shows. */
    public static Node.Lookup lookup(Expr condition, Node.View view) {
        return lookup(
                among(condition.conjuncts()),
                view.keyWidth(),
                (place, column) -> view.keyPlaceOf(column.column()) == place);
    }

    private static Node.Lookup.@Nullable Edge edge(List<Comparison> all, String sign) {
        return all.stream()
                .filter(each -> each.function.equals(sign) || each.function.equals(sign + "="))
                .map(each -> new Node.Lookup.Edge(each.column.type(), each.values.get(0), each.function.endsWith("=")))
                .findFirst()
                .orElse(null);
    }
}
