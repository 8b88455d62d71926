package io.riffle.sql.physical;

import static java.util.Objects.requireNonNull;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Plans GROUP BY. What can be summed goes into one reduce. Each column under DISTINCT is first made distinct within its
 * group and then feeds that same reduce. MIN and MAX are each a top-1, a mode is a top-1 of counts, each array is collected apart, and the
 * percentiles of each column are found together. These are joined on by the key.
 *
 * <p>Where equal values can be stored differently, as 1.5 and 1.50 can, rows are grouped by the canonical form. What the
 * group shows comes from one more top-1, so it is always what a row of the group has, also after deletes.
 */
record GroupPlanner(PlanBuilder plan, TopPlanner tops, JoinPlanner joins) {
    private static final Node.TopK.Bounds FIRST = new Node.TopK.Bounds(Node.TopK.Rank.ROW_NUMBER, 0, 1);

    Flow plan(Flow input, Rel.Group group) {
        List<Ref> keys = Columns.used(group.keys());
        List<Ref> byValue = Columns.used(group.byValue());
        if (byValue.isEmpty()) {
            return aggregate(input, keys, group);
        }
        List<Ref> canonical = plan.columns().fresh(byValue);
        List<Ref> compared = keys.stream()
                .map(key -> byValue.contains(key) ? canonical.get(byValue.indexOf(key)) : key)
                .toList();
        Flow rows = withCanonical(input, canonical, byValue);
        if (group.calls().isEmpty()) {
            return first(rows, compared, compared, byValue, group).withKey(keys);
        }
        List<Ref> ownKeys = plan.columns().fresh(compared);
        return joins.plan(
                        Rel.JoinKind.INNER,
                        aggregate(rows, compared, group),
                        first(rows, compared, ownKeys, byValue, group),
                        identical(compared, ownKeys))
                .withKey(keys);
    }

    private Flow aggregate(Flow input, List<Ref> keys, Rel.Group group) {
        List<Rel.Call> sums =
                group.calls().stream().filter(GroupPlanner::isSummed).toList();
        List<Rel.Call> others =
                group.calls().stream().filter(call -> !isSummed(call)).toList();
        Flow result = sums.isEmpty() && !others.isEmpty() && !group.total() ? null : sums(input, keys, sums, group);
        Map<Object, List<Rel.Call>> together = others.stream()
                .collect(Collectors.groupingBy(
                        call -> call.percentile() == null ? call : requireNonNull(call.argument()),
                        LinkedHashMap::new,
                        Collectors.toList()));
        for (List<Rel.Call> calls : together.values()) {
            List<Ref> ownKeys = result == null ? keys : plan.columns().fresh(keys);
            Rel.Call call = calls.get(0);
            Flow next = switch (call.name()) {
                case Rel.Call.COLLECT -> collect(input, keys, ownKeys, call, group);
                case Rel.Call.PERCENTILE -> percentiles(input, keys, ownKeys, calls);
                case Rel.Call.MODE -> mode(input, keys, ownKeys, call, group);
                default -> extreme(input, keys, ownKeys, call, group);
            };
            result = result == null
                    ? next
                    : joins.plan(
                            group.total() ? Rel.JoinKind.LEFT : Rel.JoinKind.INNER,
                            result,
                            next,
                            identical(keys, ownKeys));
        }
        return requireNonNull(result).withKey(keys);
    }

    private static List<Expr> identical(List<Ref> left, List<Ref> right) {
        return IntStream.range(0, left.size())
                .mapToObj(place -> Expr.test(Forms.IDENTICAL, left.get(place), right.get(place)))
                .toList();
    }

    /** The canonical columns come first, so that they inherit what is known of where the rows lie. */
    private Flow withCanonical(Flow input, List<Ref> canonical, List<Ref> values) {
        return plan.project(
                input,
                Columns.concat(canonical, input.columns()),
                Columns.concat(values.stream().map(Expr::canonical).toList(), input.columns()));
    }

    /** For each key, that key in the columns {@code ownKeys}, and some more columns of one of its rows. */
    private Flow first(Flow input, List<Ref> keys, List<Ref> ownKeys, List<Ref> more, Rel.Group group) {
        return tops.plan(
                plan.project(input, Columns.concat(ownKeys, more), Columns.concat(keys, more)),
                new Rel.Top(group.input(), ownKeys, List.of(), FIRST, List.of(), group.groupSize()));
    }

    private static boolean isSummed(Rel.Call call) {
        return !Set.of("min", "max", Rel.Call.COLLECT, Rel.Call.MODE, Rel.Call.PERCENTILE)
                .contains(call.name());
    }

    private Flow collect(Flow input, List<Ref> keys, List<Ref> ownKeys, Rel.Call call, Rel.Group group) {
        Ref value = requireNonNull(call.argument());
        Ref filter = requireNonNull(call.filter());
        List<Rel.Sort> order = call.order().stream()
                .filter(sort -> !keys.contains(sort.column()))
                .toList();
        List<Ref> sorted = order.stream().map(Rel.Sort::column).toList();
        List<Ref> rest = Columns.concat(sorted, List.of(value, filter));
        Flow values = input;
        if (call.distinct()
                && (value.type().hasEqualForms() || value.type().kind() == Kind.JSON)
                && !keys.contains(value)) {
            List<Ref> compared = Columns.used(Columns.concat(keys, Columns.concat(sorted, List.of(filter))));
            values = first(input, compared, compared, List.of(value), group);
        }
        Flow rows = plan.gather(
                plan.project(values, Columns.concat(ownKeys, plan.columns().fresh(rest)), Columns.concat(keys, rest)),
                ownKeys,
                Node.Routing.HASH);
        int node = plan.add(new Node.Collect(
                rows.node(),
                keys.size(),
                order.stream().map(Rel.Sort::direction).toList(),
                value.type().kind(),
                call.distinct()));
        return new Flow(
                node,
                Columns.concat(ownKeys, List.of(call.result())),
                rows.spreadsWithin(ownKeys),
                Optional.of(ownKeys),
                false);
    }

    private Flow percentiles(Flow input, List<Ref> keys, List<Ref> ownKeys, List<Rel.Call> calls) {
        Ref value = requireNonNull(calls.get(0).argument());
        Flow rows = plan.gather(
                plan.project(
                        input,
                        Columns.concat(ownKeys, plan.columns().fresh(List.of(value))),
                        Columns.concat(keys, List.of(value))),
                ownKeys,
                Node.Routing.HASH);
        int node = plan.add(new Node.Percentiles(
                rows.node(),
                keys.size(),
                value.type().kind(),
                calls.stream().map(call -> requireNonNull(call.percentile())).toList()));
        return new Flow(
                node,
                Columns.concat(ownKeys, calls.stream().map(Rel.Call::result).toList()),
                rows.spreadsWithin(ownKeys),
                Optional.of(ownKeys),
                false);
    }

    /** Null counts as no value, so it wins only in a group that has nothing else. */
    private Flow mode(Flow input, List<Ref> keys, List<Ref> ownKeys, Rel.Call call, Rel.Group group) {
        Ref value = requireNonNull(call.argument());
        Rel.Call count = new Rel.Call(plan.columns().fresh(Type.BIGINT), "count", value, false);
        List<Ref> byValue = keys.contains(value) ? List.of() : Columns.withEqualForms(List.of(value));
        Flow counts = plan(
                input,
                new Rel.Group(group.input(), Columns.concat(keys, List.of(value)), byValue, List.of(count), false, 0));
        List<Ref> shown = Columns.concat(ownKeys, List.of(call.result()));
        List<Rel.Sort> order = List.of(
                new Rel.Sort(count.result(), Direction.DESC_NULLS_LAST),
                new Rel.Sort(call.result(), call.order().get(0).direction()));
        return plan.keep(
                tops.plan(
                        plan.project(
                                counts,
                                Columns.concat(shown, List.of(count.result())),
                                Columns.concat(keys, List.of(value, count.result()))),
                        new Rel.Top(group.input(), ownKeys, order, FIRST, List.of(), group.groupSize())),
                shown);
    }

    /** Nulls sort last, so a group that has nothing else still has its one row. */
    private Flow extreme(Flow input, List<Ref> keys, List<Ref> ownKeys, Rel.Call call, Rel.Group group) {
        List<Ref> columns = Columns.concat(ownKeys, List.of(call.result()));
        Flow values = plan.project(input, columns, Columns.concat(keys, List.of(requireNonNull(call.argument()))));
        Rel.Sort sort = new Rel.Sort(
                call.result(), call.name().equals("min") ? Direction.ASC_NULLS_LAST : Direction.DESC_NULLS_LAST);
        return tops.plan(
                values, new Rel.Top(group.input(), ownKeys, List.of(sort), FIRST, List.of(), group.groupSize()));
    }

    private Flow sums(Flow input, List<Ref> keys, List<Rel.Call> calls, Rel.Group group) {
        if (calls.isEmpty() && group.total()) {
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
            boolean onlyCounts = calls.stream()
                    .allMatch(call ->
                            call.name().equals("count") || !branchOf.apply(call).equals(branch));
            Flow rows = branch.map(column -> onlyCounts
                            ? distinctCanonical(input, keys, column)
                            : distinctValues(input, keys, column, group))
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

    /** For each key, one of each set of equal values in a column. */
    private Flow distinctValues(Flow input, List<Ref> keys, Ref column, Rel.Group group) {
        List<Ref> distinct = Columns.concat(keys, List.of(column));
        List<Ref> byValue = keys.contains(column) ? List.of() : Columns.withEqualForms(List.of(column));
        return plan(input, new Rel.Group(group.input(), distinct, byValue, List.of(), false, group.groupSize()));
    }

    /** As {@link #distinctValues}, but in their canonical form, which is cheaper and enough to count them. */
    private Flow distinctCanonical(Flow input, List<Ref> keys, Ref column) {
        List<Ref> distinct = Columns.used(Columns.concat(keys, List.of(column)));
        List<Expr> values = distinct.stream()
                .map(each -> keys.contains(each) ? each : each.canonical())
                .toList();
        return joins.distinct(plan.project(input, distinct, values), distinct);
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
