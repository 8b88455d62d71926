package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node.TopK.Bounds;
import io.riffle.sql.logical.Rel.JoinKind;
import io.riffle.sql.schema.Stores;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Moves each condition as far down as it can go: into join keys, into the bounds of ranks, and onto tables. */
public record FilterPushdown(Stores stores) {
    public Rel apply(Rel rel) {
        return push(rel, List.of());
    }

    Rel push(Rel rel, List<Expr> conditions) {
        if (rel instanceof Rel.Filter filter) {
            return push(filter.input(), Columns.concat(split(filter.condition()), conditions));
        }
        if (rel instanceof Rel.Project project) {
            List<Expr> inlined = conditions.stream()
                    .flatMap(condition -> project.inline(condition).conjuncts().stream())
                    .toList();
            return new Rel.Project(push(project.input(), inlined), project.columns(), project.values());
        }
        if (rel instanceof Rel.Union union) {
            return new Rel.Union(
                    union.columns(),
                    union.inputs().stream()
                            .map(input -> push(
                                    input,
                                    conditions.stream()
                                            .map(
                                                    new Rel.Project(
                                                                    input,
                                                                    union.columns(),
                                                                    List.copyOf(input.columns()))::inline)
                                            .toList()))
                            .toList());
        }
        if (rel instanceof Rel.Join join) {
            return join.kind() == JoinKind.INNER
                    ? JoinOrder.arrange(join, conditions, this)
                    : pushIntoOuterJoin(join, conditions);
        }
        List<Expr> rest = new ArrayList<>(conditions);
        if (rel instanceof Rel.Match || rel instanceof Rel.Emit) {
            return pushIntoEvents(rel, conditions);
        }
        if (rel instanceof Rel.Sessions sessions) {
            List<Expr> onKeys = take(rest, sessions.keys());
            return Inputs.map(sessions, input -> push(input, onKeys)).where(rest);
        }
        if (rel instanceof Rel.Group group) {
            List<Expr> above = rest.stream()
                    .filter(condition -> tellsFormsApart(condition, group.byValue()))
                    .toList();
            rest.removeAll(above);
            Rel input = push(group.input(), group.total() ? List.of() : take(rest, group.keys()));
            return group.with(input, group.calls()).where(Columns.concat(rest, above));
        }
        if (rel instanceof Rel.Top top) {
            Rel input = push(top.input(), take(rest, top.keys()));
            return top.with(input, top.bounds().equals(Rel.Top.UNBOUNDED) ? takeBounds(top, rest) : top.bounds())
                    .where(rest);
        }
        if (rel instanceof Rel.Expand expand) {
            return expand.with(push(expand.input(), take(rest, expand.kept())), expand.kept())
                    .where(rest);
        }
        if (rel instanceof Rel.Window window) {
            return new Rel.Window(
                            push(window.input(), take(rest, window.keys())),
                            window.keys(),
                            window.order(),
                            window.ties(),
                            window.calls())
                    .where(rest);
        }
        if (rel instanceof Rel.Repeat repeat) {
            return new Rel.Repeat(push(repeat.input(), conditions), repeat.times());
        }
        return rel.where(conditions);
    }

    /** Whether an expression may differ for equal values of some columns, as their text does for 1.5 and 1.50. */
    private static boolean tellsFormsApart(Expr expr, List<Ref> columns) {
        if (!(expr instanceof Expr.Call call)) {
            return columns.contains(expr);
        }
        boolean compares = Forms.COMPARISONS.contains(call.function())
                || Set.of(Forms.SAME, Forms.IN, Forms.IS_NULL, Forms.CANONICAL).contains(call.function());
        return call.arguments().stream()
                .anyMatch(argument -> !(compares && argument instanceof Ref) && tellsFormsApart(argument, columns));
    }

    /** A condition on the time stays above, where it may take rows out. */
    private Rel pushIntoEvents(Rel rel, List<Expr> conditions) {
        List<Expr> rest = new ArrayList<>(conditions);
        rest.removeIf(TimeCondition::readsTime);
        Rel events = push(rel.inputs().get(0), take(rest, rel.inputs().get(0).columns()));
        rest.addAll(conditions.stream().filter(TimeCondition::readsTime).toList());
        if (!(rel instanceof Rel.Match match)) {
            return Inputs.map(rel, input -> events).where(rest);
        }
        List<Expr> on = new ArrayList<>(match.condition().conjuncts());
        Rel right = push(match.right(), take(on, match.right().columns()));
        return new Rel.Match(match.kind(), match.outer(), events, right, Expr.and(on)).where(rest);
    }

    private Rel pushIntoOuterJoin(Rel.Join join, List<Expr> conditions) {
        List<Expr> rest = new ArrayList<>(conditions);
        List<Expr> on = new ArrayList<>(split(join.condition()));
        boolean full = join.kind() == JoinKind.FULL;
        Rel left = push(join.left(), full ? List.of() : take(rest, join.left().columns()));
        Rel right = push(join.right(), full ? List.of() : take(on, join.right().columns()));
        return new Rel.Join(join.kind(), left, right, Expr.and(on)).where(rest);
    }

    /** Removes and returns the conditions that read only the given columns. */
    static List<Expr> take(List<Expr> conditions, List<Ref> columns) {
        Set<Integer> ids = Columns.ids(columns);
        List<Expr> taken = conditions.stream()
                .filter(condition -> ids.containsAll(condition.columns()))
                .toList();
        conditions.removeAll(taken);
        return taken;
    }

    /** The conjuncts, and also what all branches of an OR have in common, which may be a join's only key. */
    static List<Expr> split(Expr condition) {
        Set<Expr> all = new LinkedHashSet<>();
        for (Expr conjunct : condition.conjuncts()) {
            if (conjunct instanceof Expr.Call call && call.function().equals(Forms.OR)) {
                Set<Expr> common = new LinkedHashSet<>(call.arguments().get(0).conjuncts());
                call.arguments().forEach(branch -> common.retainAll(branch.conjuncts()));
                all.addAll(common);
            }
            all.add(conjunct);
        }
        return List.copyOf(all);
    }

    /** Removes the conditions that bound one of the ranks, preferring a rank with an upper bound. */
    private static Bounds takeBounds(Rel.Top top, List<Expr> conditions) {
        Bounds best = top.bounds();
        List<Expr> used = List.of();
        for (Rel.Ranked ranked : top.ranks()) {
            long offset = 0;
            long last = Long.MAX_VALUE;
            List<Expr> bounding = new ArrayList<>();
            for (Expr condition : conditions) {
                Optional<Bounds> bounds = boundsOf(ranked, condition);
                if (bounds.isPresent()) {
                    offset = Math.max(offset, bounds.get().offset());
                    last = Math.min(last, bounds.get().last());
                    bounding.add(condition);
                }
            }
            if (last < best.last() || (used.isEmpty() && offset > 0)) {
                best = new Bounds(ranked.rank(), Math.min(offset, last), last);
                used = bounding;
            }
        }
        conditions.removeAll(used);
        return best;
    }

    private static Optional<Bounds> boundsOf(Rel.Ranked ranked, Expr condition) {
        if (!(condition instanceof Expr.Call call)
                || !Forms.COMPARISONS.contains(call.function())
                || call.function().equals("<>")) {
            return Optional.empty();
        }
        int side = call.arguments().indexOf(ranked.column());
        if (side < 0
                || !(call.arguments().get(1 - side) instanceof Expr.Literal literal)
                || !(literal.value() instanceof Long number)) {
            return Optional.empty();
        }
        boolean allowsLess = call.function().contains(side == 0 ? "<" : ">");
        boolean allowsMore = call.function().contains(side == 0 ? ">" : "<");
        boolean allowsEqual = call.function().contains("=");
        long before = Math.max(1, number) - 1;
        long at = Math.max(0, number);
        return Optional.of(new Bounds(
                ranked.rank(),
                allowsLess ? 0 : allowsEqual ? before : at,
                allowsMore ? Long.MAX_VALUE : allowsEqual ? at : before));
    }
}
