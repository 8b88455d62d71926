package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.sql.logical.Rel.JoinKind;
import java.util.ArrayList;
import java.util.List;

/** Takes a tree of inner joins apart, and puts it together as {@link JoinSearch} says, with each condition as low as it can be. */
final class JoinOrder {
    private final List<Rel> inputs = new ArrayList<>();
    private final List<Expr> conditions;

    private JoinOrder(List<Expr> above) {
        this.conditions = new ArrayList<>(above);
    }

    static Rel arrange(Rel.Join join, List<Expr> above, FilterPushdown pushdown) {
        JoinOrder order = new JoinOrder(above);
        List<Rel> inputs = order.inputs;
        order.flatten(join);
        inputs.replaceAll(input -> pushdown.push(input, FilterPushdown.take(order.conditions, input.columns())));
        Rel joined = inputs.size() == 2
                ? order.join(inputs.get(0), inputs.get(1))
                : order.build(
                        JoinSearch.best(new JoinGraph(inputs, order.conditions, pushdown.stores()), inputs.size()));
        return joined.where(order.conditions).keep(join.columns());
    }

    private Rel build(JoinSearch.Tree tree) {
        return tree.sides().isEmpty()
                ? inputs.get(tree.firstInput())
                : join(build(tree.sides().get(0)), build(tree.sides().get(1)));
    }

    private Rel join(Rel left, Rel right) {
        return new Rel.Join(
                JoinKind.INNER,
                left,
                right,
                Expr.and(FilterPushdown.take(conditions, Columns.concat(left.columns(), right.columns()))));
    }

    private void flatten(Rel rel) {
        if (rel instanceof Rel.Join join && join.kind() == JoinKind.INNER) {
            flatten(join.left());
            flatten(join.right());
            conditions.addAll(FilterPushdown.split(join.condition()));
        } else if (rel instanceof Rel.Filter filter) {
            flatten(filter.input());
            conditions.addAll(FilterPushdown.split(filter.condition()));
        } else if (rel instanceof Rel.Project project
                && project.values().equals(project.columns())
                && isInnerJoin(project.input())) {
            // A subquery in FROM that only picks columns may hold tables that are connected from outside it.
            flatten(project.input());
        } else {
            inputs.add(rel);
        }
    }

    private static boolean isInnerJoin(Rel rel) {
        return rel instanceof Rel.Filter filter
                ? isInnerJoin(filter.input())
                : rel instanceof Rel.Join join && join.kind() == JoinKind.INNER;
    }
}
