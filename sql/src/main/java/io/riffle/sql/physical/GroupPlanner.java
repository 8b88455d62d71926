package io.riffle.sql.physical;

import static java.util.Objects.requireNonNull;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Plans GROUP BY. What can be summed goes into one reduce. Each column under DISTINCT is first made distinct within its
 * group and then feeds that same reduce. MIN and MAX are each a top-1 and each array is collected
 * apart, and these are joined on by the key.
 */
record GroupPlanner(PlanBuilder plan, TopPlanner tops, JoinPlanner joins) {
    Flow plan(Flow input, Rel.Group group) {
        List<Ref> keys = Columns.used(group.keys());
        List<Rel.Call> sums =
                group.calls().stream().filter(GroupPlanner::isSummed).toList();
        List<Rel.Call> others =
                group.calls().stream().filter(call -> !isSummed(call)).toList();
        Flow result =
                sums.isEmpty() && !others.isEmpty() && !group.total() ? null : sums(input, keys, sums, group.total());
        for (Rel.Call call : others) {
            List<Ref> ownKeys = result == null ? keys : plan.columns().fresh(keys);
            Flow next = call.name().equals(Rel.Call.COLLECT)
                    ? collect(input, keys, ownKeys, call)
                    : extreme(input, group, ownKeys, call);
            if (result != null) {
                List<Expr> same = IntStream.range(0, keys.size())
                        .mapToObj(key -> Expr.test(Forms.IDENTICAL, keys.get(key), ownKeys.get(key)))
                        .toList();
                next = joins.plan(group.total() ? Rel.JoinKind.LEFT : Rel.JoinKind.INNER, result, next, same);
            }
            result = next;
        }
        return requireNonNull(result).withKey(keys);
    }

    private static boolean isSummed(Rel.Call call) {
        return !Set.of("min", "max", Rel.Call.COLLECT).contains(call.name());
    }

    private Flow collect(Flow input, List<Ref> keys, List<Ref> ownKeys, Rel.Call call) {
        Ref value = requireNonNull(call.argument());
        List<Ref> rest = Columns.concat(
                call.order().stream().map(Rel.Sort::column).toList(), List.of(value, requireNonNull(call.filter())));
        Flow rows = plan.gather(
                plan.project(input, Columns.concat(ownKeys, plan.columns().fresh(rest)), Columns.concat(keys, rest)),
                ownKeys,
                Node.Routing.HASH);
        int node = plan.add(new Node.Collect(
                rows.node(),
                keys.size(),
                call.order().stream().map(Rel.Sort::direction).toList(),
                value.type().kind(),
                call.distinct()));
        return new Flow(
                node,
                Columns.concat(ownKeys, List.of(call.result())),
                rows.spreadsWithin(ownKeys),
                Optional.of(ownKeys),
                false);
    }

    /** Nulls sort last, so a group that has nothing else still has its one row. */
    private Flow extreme(Flow input, Rel.Group group, List<Ref> ownKeys, Rel.Call call) {
        List<Ref> columns = Columns.concat(ownKeys, List.of(call.result()));
        Flow values = plan.project(
                input, columns, Columns.concat(Columns.used(group.keys()), List.of(requireNonNull(call.argument()))));
        Rel.Sort sort = new Rel.Sort(
                call.result(), call.name().equals("min") ? Direction.ASC_NULLS_LAST : Direction.DESC_NULLS_LAST);
        Node.TopK.Bounds first = new Node.TopK.Bounds(Node.TopK.Rank.ROW_NUMBER, 0, 1);
        return tops.plan(
                values, new Rel.Top(group.input(), ownKeys, List.of(sort), first, List.of(), group.groupSize()));
    }

    private Flow sums(Flow input, List<Ref> keys, List<Rel.Call> calls, boolean total) {
        if (calls.isEmpty() && total) {
            return reduce(
                    input, keys, List.of(new Rel.Call(plan.columns().fresh(Type.BIGINT), "count_rows", null, false)));
        }
        if (calls.stream().noneMatch(Rel.Call::distinct)) {
            return reduce(input, keys, calls);
        }
        // Each branch fills the arguments of its own aggregates. The others are null there, and so pass over its rows.
        List<Expr> arguments = calls.stream()
                .map(call -> Objects.<Expr>requireNonNullElse(call.argument(), Expr.TRUE))
                .toList();
        List<Ref> slots = plan.columns().fresh(arguments);
        List<Ref> columns = Columns.concat(keys, slots);
        Function<Rel.Call, Optional<Ref>> branchOf =
                call -> call.distinct() ? Optional.ofNullable(call.argument()) : Optional.empty();
        List<Flow> branches = new ArrayList<>();
        for (Optional<Ref> branch : calls.stream().map(branchOf).distinct().toList()) {
            Flow rows = branch.map(column -> joins.distinct(input, Columns.concat(keys, List.of(column))))
                    .orElse(input);
            List<Expr> values = IntStream.range(0, calls.size())
                    .mapToObj(call -> branchOf.apply(calls.get(call)).equals(branch)
                            ? arguments.get(call)
                            : new Expr.Literal(null, arguments.get(call).type()))
                    .toList();
            branches.add(plan.project(rows, columns, Columns.concat(keys, values)));
        }
        List<Rel.Call> plain = IntStream.range(0, calls.size())
                .mapToObj(call -> new Rel.Call(
                        calls.get(call).result(),
                        calls.get(call).name().replace("count_rows", "count"),
                        slots.get(call),
                        false))
                .toList();
        return reduce(branches.size() == 1 ? branches.get(0) : plan.union(columns, branches), keys, plain);
    }

    private Flow reduce(Flow input, List<Ref> keys, List<Rel.Call> calls) {
        if (calls.isEmpty()) {
            return joins.distinct(input, keys);
        }
        List<Ref> arguments =
                calls.stream().map(Rel.Call::argument).filter(Objects::nonNull).toList();
        Flow rows = plan.keep(input, Columns.used(Columns.concat(keys, arguments)));
        List<Aggregate> aggregates = calls.stream()
                .map(call -> {
                    Ref argument = call.argument();
                    return argument == null
                            ? Aggregate.COUNT_ROWS
                            : new Aggregate(
                                    Aggregate.Function.valueOf(call.name().toUpperCase(Locale.ROOT)),
                                    rows.place(argument),
                                    argument.type());
                })
                .toList();
        int accumulate = plan.add(new Node.Accumulate(rows.node(), keys.size(), aggregates));
        Flow counts = plan.gather(
                new Flow(accumulate, keys, rows.spreadsWithin(keys), Optional.empty(), false),
                keys,
                Node.Routing.SUM_AND_HASH);
        int node = plan.add(new Node.Reduce(counts.node(), keys.size(), aggregates));
        return new Flow(
                node,
                Columns.concat(keys, calls.stream().map(Rel.Call::result).toList()),
                counts.spreads(),
                Optional.of(keys),
                false);
    }
}
