package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Table;
import io.riffle.sql.logical.Rel.JoinKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Orders a tree of inner joins. There are no statistics, so it goes by structure. Of three or more, a stored
 * one that is narrowed to a constant goes first. Next comes an input that is joined
 * on its whole key and so cannot multiply rows, then one with any equality, and a cross product only when nothing is
 * connected.
 */
final class JoinOrder {
    private JoinOrder() {}

    static Rel arrange(Rel.Join join, List<Expr> above) {
        List<Rel> inputs = new ArrayList<>();
        List<Expr> conditions = new ArrayList<>(above);
        flatten(join, inputs, conditions);
        inputs.replaceAll(input -> FilterPushdown.push(input, FilterPushdown.take(conditions, input.columns())));
        Rel joined = inputs.remove(IntStream.range(0, inputs.size() > 2 ? inputs.size() : 0)
                .filter(place -> isNarrowed(inputs.get(place)))
                .findFirst()
                .orElse(0));
        while (!inputs.isEmpty()) {
            Set<Integer> known = Columns.ids(joined.columns());
            int best = IntStream.range(0, inputs.size())
                    .boxed()
                    .max(Comparator.comparingInt(place -> promise(known, inputs.get(place), conditions)))
                    .orElseThrow();
            Rel next = inputs.remove(best);
            joined = new Rel.Join(
                    JoinKind.INNER,
                    joined,
                    next,
                    Expr.and(FilterPushdown.take(conditions, Columns.concat(joined.columns(), next.columns()))));
        }
        return joined.where(conditions).keep(join.columns());
    }

    private static boolean isNarrowed(Rel rel) {
        if (rel instanceof Rel.Project project) {
            return isNarrowed(project.input());
        }
        return rel instanceof Rel.Filter filter
                && filter.input() instanceof Rel.Scan scan
                && scan.table().envelope() == Table.Envelope.STORED
                && filter.condition().conjuncts().stream()
                        .anyMatch(condition -> condition instanceof Expr.Call call
                                && Set.of(Forms.EQUALS, Forms.IN).contains(call.function())
                                && call.arguments().stream().anyMatch(Expr.Literal.class::isInstance));
    }

    private static void flatten(Rel rel, List<Rel> inputs, List<Expr> conditions) {
        if (rel instanceof Rel.Join join && join.kind() == JoinKind.INNER) {
            flatten(join.left(), inputs, conditions);
            flatten(join.right(), inputs, conditions);
            conditions.addAll(FilterPushdown.split(join.condition()));
        } else if (rel instanceof Rel.Filter filter) {
            flatten(filter.input(), inputs, conditions);
            conditions.addAll(FilterPushdown.split(filter.condition()));
        } else if (rel instanceof Rel.Project project
                && project.values().equals(project.columns())
                && isInnerJoin(project.input())) {
            // A subquery in FROM that only picks columns may hold tables that are connected from outside it.
            flatten(project.input(), inputs, conditions);
        } else {
            inputs.add(rel);
        }
    }

    private static boolean isInnerJoin(Rel rel) {
        return rel instanceof Rel.Filter filter
                ? isInnerJoin(filter.input())
                : rel instanceof Rel.Join join && join.kind() == JoinKind.INNER;
    }

    private static int promise(Set<Integer> known, Rel input, List<Expr> conditions) {
        Set<Integer> own = Columns.ids(input.columns());
        List<Expr> keys = conditions.stream()
                .flatMap(condition -> JoinKey.of(condition, known, own).stream())
                .map(JoinKey::right)
                .toList();
        if (!keys.isEmpty()) {
            return uniqueKey(input).filter(keys::containsAll).isPresent() ? 4 : 3;
        }
        if (Columns.isSingleRow(input)) {
            return 2;
        }
        boolean connected = conditions.stream()
                .map(Expr::columns)
                .anyMatch(read -> !Collections.disjoint(read, own) && !Collections.disjoint(read, known));
        return connected ? 1 : 0;
    }

    private static Optional<List<Ref>> uniqueKey(Rel rel) {
        if (rel instanceof Rel.Scan scan
                && !scan.table().key().isEmpty()
                && scan.places().containsAll(scan.table().key())) {
            return Optional.of(scan.table().key().stream()
                    .map(place -> scan.columns().get(scan.places().indexOf(place)))
                    .toList());
        }
        if (rel instanceof Rel.Group group) {
            return Optional.of(group.keys());
        }
        if (rel instanceof Rel.Project project && project.values().equals(project.columns())) {
            return uniqueKey(project.input());
        }
        return rel instanceof Rel.Filter filter ? uniqueKey(filter.input()) : Optional.empty();
    }
}
