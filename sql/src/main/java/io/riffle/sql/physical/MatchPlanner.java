package io.riffle.sql.physical;

import io.riffle.core.batch.Direction;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node;
import io.riffle.sql.logical.AsOfCondition;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.JoinKey;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.TimeCondition;
import java.util.List;
import java.util.Optional;

/** Plans ASOF JOIN, and the join FOR SYSTEM_TIME AS OF now(). */
record MatchPlanner(PlanBuilder plan, JoinPlanner joins) {
    Flow asOf(Rel.Match match, Flow left, Flow right) {
        AsOfCondition condition = AsOfCondition.of(match);
        List<JoinKey> all = Columns.concat(condition.keys(), List.of(condition.time()));
        int keyWidth = condition.keys().size();
        JoinPlanner.Side first =
                joins.keyed(match.outer() ? left : joins.withoutNullKeys(left, all, JoinKey::left), all, JoinKey::left);
        JoinPlanner.Side second = joins.keyed(
                joins.withoutNullKeys(plan.filter(right, condition.onRight()), all, JoinKey::right),
                all,
                JoinKey::right);
        JoinPlanner.Sides sides = joins.colocate(
                new JoinPlanner.Side(first.flow(), first.key().subList(0, keyWidth)),
                new JoinPlanner.Side(second.flow(), second.key().subList(0, keyWidth)));
        Flow rows = sides.left().flow();
        Flow versions = sides.right().flow();
        int node = plan.add(new Node.AsOf(
                rows.node(),
                versions.node(),
                keyWidth,
                condition.looksBack() ? Direction.ASC_NULLS_LAST : Direction.DESC_NULLS_LAST,
                condition.inclusive(),
                match.outer(),
                rows.columns().size(),
                versions.columns().stream().map(Ref::type).toList()));
        return new Flow(node, Columns.concat(rows.columns(), versions.columns()), rows.spreads(), rows.key(), false);
    }

    Flow enrich(Rel.Match match, Flow events, ProbePlanner.Operand table) {
        if (!plan.growth().onlyGains(events.node())) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "FOR SYSTEM_TIME AS OF now() joins each row once, so its left side must only gain rows, as an append table or a view with EMIT FINAL does");
        }
        if (TimeCondition.readsTime(match.condition())) {
            throw TimeCondition.refuse("in a join FOR SYSTEM_TIME it may be compared only with the right side");
        }
        JoinPlanner.Condition condition =
                JoinPlanner.split(events, table.flow(), match.condition().conjuncts());
        Optional<Probe> probe = joins.choose(new ProbePlanner.Operand(events), table, condition, true)
                .flatMap(ProbePlanner.Choice::right);
        if (probe.isEmpty()) {
            JoinPlanner.Sides sides = joins.colocate(
                    joins.keyed(events, condition.keys(), JoinKey::left),
                    joins.keyed(
                            joins.withoutNullKeys(table.flow(), condition.keys(), JoinKey::right),
                            condition.keys(),
                            JoinKey::right));
            return enrich(
                    match,
                    sides,
                    List.of(),
                    Expr.and(condition.rest()),
                    List.copyOf(match.right().columns()));
        }
        Origin origin = probe.get().origin();
        List<Expr> conditions = Columns.concat(
                origin.conditions(),
                condition.beyond(probe.get().keys()).stream()
                        .map(origin.output()::inline)
                        .toList());
        return enrich(
                match,
                new JoinPlanner.Sides(joins.brought(events, probe.get(), JoinKey::left), joins.probed(probe.get())),
                probe.get().order(),
                Expr.and(conditions),
                match.right().columns().stream().map(origin.output()::inline).toList());
    }

    private Flow enrich(
            Rel.Match match, JoinPlanner.Sides sides, List<Direction> order, Expr condition, List<Expr> values) {
        Flow events = sides.left().flow();
        Flow pairs = new Flow(
                events.node(),
                Columns.concat(events.columns(), sides.right().flow().columns()),
                List.of(),
                Optional.empty(),
                false);
        int node = plan.add(new Node.Enrich(
                events.node(),
                sides.right().flow().node(),
                sides.left().key().size(),
                order,
                pairs.locate(condition),
                values.stream().map(pairs::locate).toList(),
                match.outer()));
        return new Flow(
                node,
                Columns.concat(events.columns(), match.right().columns()),
                events.spreads(),
                Optional.empty(),
                true);
    }
}
