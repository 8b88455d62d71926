package io.riffle.sql.physical;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Plans sessions, and the first row of each key. */
record EventPlanner(PlanBuilder plan, TopPlanner tops) {
    Flow sessions(Flow input, Rel.Sessions sessions) {
        Ref time = sessions.keys().contains(sessions.time())
                ? plan.columns().fresh(sessions.time().type())
                : sessions.time();
        List<Ref> rest = input.columns().stream()
                .filter(column -> !sessions.keys().contains(column) && !column.equals(sessions.time()))
                .toList();
        Flow rows = plan.gather(
                plan.project(
                        input,
                        Columns.concat(sessions.keys(), Columns.concat(List.of(time), rest)),
                        Columns.concat(sessions.keys(), Columns.concat(List.of(sessions.time()), rest))),
                sessions.keys(),
                Node.Routing.HASH);
        int keyWidth = sessions.keys().size();
        // Rows that a condition on now() takes out leave by themselves.
        Expr frontier = plan.frontiers().ofWatermarks(rows.node()).get(keyWidth);
        boolean onlyClosed = sessions.mayWait() && frontier != null;
        int node = plan.add(new Node.Sessions(
                rows.node(), keyWidth, rows.columns().size(), sessions.gapMicros(), frontier, onlyClosed));
        return new Flow(
                node,
                Columns.concat(rows.columns(), List.of(sessions.start(), sessions.end())),
                rows.spreads(),
                rows.key(),
                onlyClosed && rows.insertOnly());
    }

    /** The first row of an id is the first to come where the query gives no order, and the first by a time once that is final. */
    Flow earliest(Flow input, Rel.Earliest earliest) {
        Rel.Top top = earliest.top();
        List<Ref> keys = Columns.used(top.keys());
        List<Rel.Sort> order = top.order().stream()
                .filter(sort -> !keys.contains(sort.column()))
                .toList();
        Map<Integer, Expr> frontiers = plan.frontiers().ofWatermarks(input.node());
        Optional<Ref> time = order.isEmpty()
                ? input.columns().stream()
                        .filter(column -> !keys.contains(column) && frontiers.containsKey(input.place(column)))
                        .findFirst()
                : Optional.of(order.get(0))
                        .filter(sort ->
                                !sort.direction().descending() && frontiers.containsKey(input.place(sort.column())))
                        .map(Rel.Sort::column);
        boolean stays = order.isEmpty()
                ? earliest.emit() == Rel.Emit.Mode.FIRST || plan.growth().onlyGains(input.node())
                : earliest.emit() == Rel.Emit.Mode.FINAL && time.isPresent();
        if (earliest.lapseMicros() > 0 && (!stays || time.isEmpty())) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "forget_after needs rows that have a watermark, and no other order among those of an id than that of their time");
        }
        if (!stays) {
            return tops.plan(
                    plan.keep(
                            input,
                            earliest.columns().stream()
                                    .filter(input.columns()::contains)
                                    .toList()),
                    top);
        }
        Flow ready = order.isEmpty()
                ? input
                : input.at(plan.add(new Node.Final(
                        input.node(),
                        input.place(time.orElseThrow()),
                        requireNonNull(frontiers.get(input.place(time.orElseThrow()))))));
        List<Rel.Sort> sorts =
                new Sequence(order, Optional.empty()).thenBy(earliest.arrival()).sorts();
        List<Ref> leading =
                Columns.concat(keys, sorts.stream().map(Rel.Sort::column).toList());
        Flow rows = plan.gather(
                plan.keep(ready, Columns.used(Columns.concat(leading, input.columns()))), keys, Node.Routing.HASH);
        Node.First.Lapse lapse = earliest.lapseMicros() == 0
                ? null
                : new Node.First.Lapse((Ref) rows.locate(time.orElseThrow()), earliest.lapseMicros());
        int node = plan.add(new Node.First(
                rows.node(),
                keys.size(),
                sorts.stream().map(Rel.Sort::direction).toList(),
                lapse));
        boolean isOnce = lapse == null && earliest.emit() != Rel.Emit.Mode.FIRST;
        Flow firsts =
                new Flow(node, rows.columns(), rows.spreads(), isOnce ? Optional.of(keys) : Optional.empty(), true);
        return plan.project(
                firsts,
                Columns.concat(
                        firsts.columns(),
                        top.ranks().stream().map(Rel.Ranked::column).toList()),
                Columns.concat(
                        firsts.columns(), Collections.nCopies(top.ranks().size(), Expr.Literal.of(1L, Type.BIGINT))));
    }
}
