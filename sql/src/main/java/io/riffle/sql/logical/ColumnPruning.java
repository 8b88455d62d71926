package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Removes the columns that nothing reads, so that they are neither decoded nor stored. */
public final class ColumnPruning {
    private ColumnPruning() {}

    public static Rel apply(Rel rel) {
        return prune(rel, Columns.ids(rel.columns()));
    }

    /** The relation with just those of its columns that are needed, in their order. */
    private static Rel prune(Rel rel, Set<Integer> needed) {
        List<Ref> all = rel.columns();
        List<Integer> kept = IntStream.range(0, all.size())
                .filter(place -> needed.contains(all.get(place).column()))
                .boxed()
                .toList();
        return pruneInputs(rel, needed, kept).keep(pick(all, kept));
    }

    private static Rel pruneInputs(Rel rel, Set<Integer> needed, List<Integer> kept) {
        if (rel instanceof Rel.Scan scan) {
            return new Rel.Scan(scan.table(), pick(scan.columns(), kept), pick(scan.places(), kept));
        }
        if (rel instanceof Rel.Rows rows) {
            return new Rel.Rows(
                    pick(rows.columns(), kept),
                    rows.rows().stream().map(row -> pick(row, kept)).toList());
        }
        if (rel instanceof Rel.Project project) {
            List<Expr> values = pick(project.values(), kept);
            return new Rel.Project(
                    prune(project.input(), with(keyIfFailing(project.input(), values), values)),
                    pick(project.columns(), kept),
                    values);
        }
        if (rel instanceof Rel.Filter filter) {
            Set<Integer> read = with(needed, filter.expressions());
            read.addAll(keyIfFailing(filter.input(), filter.expressions()));
            return new Rel.Filter(prune(filter.input(), read), filter.condition());
        }
        if (rel instanceof Rel.Join join) {
            Set<Integer> both = with(needed, List.of(join.condition()));
            return new Rel.Join(join.kind(), prune(join.left(), both), prune(join.right(), both), join.condition());
        }
        if (rel instanceof Rel.Match || rel instanceof Rel.Sessions || rel instanceof Rel.Emit) {
            Set<Integer> read = with(
                    needed,
                    rel instanceof Rel.Sessions sessions
                            ? Columns.concat(sessions.keys(), List.of(sessions.time()))
                            : rel instanceof Rel.Emit emit ? emit.key() : rel.expressions());
            return Inputs.map(rel, input -> prune(input, read));
        }
        if (rel instanceof Rel.Union union) {
            return new Rel.Union(
                    pick(union.columns(), kept),
                    union.inputs().stream()
                            .map(input -> prune(input, Columns.ids(pick(input.columns(), kept))))
                            .toList());
        }
        if (rel instanceof Rel.Group group) {
            List<Rel.Call> calls = group.calls().stream()
                    .filter(call -> needed.contains(call.result().column()))
                    .toList();
            List<Ref> arguments =
                    calls.stream().flatMap(call -> call.reads().stream()).toList();
            return group.with(prune(group.input(), with(Columns.ids(group.keys()), arguments)), calls);
        }
        if (rel instanceof Rel.Expand expand) {
            return expand.with(
                    prune(expand.input(), with(needed, expand.calls())),
                    expand.kept().stream()
                            .filter(column -> needed.contains(column.column()))
                            .toList());
        }
        if (rel instanceof Rel.Repeat repeat) {
            return new Rel.Repeat(prune(repeat.input(), with(needed, List.of(repeat.times()))), repeat.times());
        }
        return rel instanceof Rel.Window window ? pruneWindow(window, needed) : pruneTop((Rel.Top) rel, needed);
    }

    /** An error says which row has failed, and a table's key says that best. It costs nothing where nothing is stored in between. */
    private static Set<Integer> keyIfFailing(Rel input, List<Expr> expressions) {
        if (input instanceof Rel.Filter filter) {
            return keyIfFailing(filter.input(), expressions);
        }
        if (!(input instanceof Rel.Scan scan) || expressions.stream().noneMatch(Failures::isPossibleIn)) {
            return Set.of();
        }
        return Columns.ids(pick(
                scan.columns(),
                scan.table().key().stream()
                        .map(scan.places()::indexOf)
                        .filter(place -> place >= 0)
                        .toList()));
    }

    private static Rel pruneWindow(Rel.Window window, Set<Integer> needed) {
        List<Rel.Windowed> calls = window.calls().stream()
                .filter(windowed -> needed.contains(windowed.call().result().column()))
                .toList();
        if (calls.isEmpty()) {
            return prune(window.input(), needed);
        }
        Set<Integer> read = with(
                needed,
                calls.stream().flatMap(windowed -> windowed.reads().stream()).toList());
        Rel input = pruneSorted(window.input(), window.keys(), Columns.concat(window.order(), window.ties()), read);
        return new Rel.Window(input, window.keys(), window.order(), window.ties(), calls);
    }

    private static Rel pruneTop(Rel.Top top, Set<Integer> needed) {
        List<Rel.Ranked> ranks = top.ranks().stream()
                .filter(ranked -> needed.contains(ranked.column().column()))
                .toList();
        if (ranks.isEmpty() && top.bounds().equals(Rel.Top.UNBOUNDED)) {
            return prune(top.input(), needed);
        }
        return new Rel.Top(
                pruneSorted(top.input(), top.keys(), top.order(), needed),
                top.keys(),
                top.order(),
                top.bounds(),
                ranks,
                top.groupSize());
    }

    /**
     * A column that breaks ties decides which values of the columns after it win, so only the last ones can go. Else a
     * view on a view could show other rows than that view does.
     */
    private static Rel pruneSorted(Rel input, List<Ref> keys, List<Rel.Sort> order, Set<Integer> needed) {
        Set<Integer> ordering =
                with(Columns.ids(keys), order.stream().map(Rel.Sort::column).toList());
        Set<Integer> wanted = new HashSet<>(ordering);
        boolean breaksTies = false;
        List<Ref> columns = input.columns();
        for (int place = columns.size() - 1; place >= 0; place--) {
            int id = columns.get(place).column();
            breaksTies |= needed.contains(id) && !ordering.contains(id);
            if (breaksTies) {
                wanted.add(id);
            }
        }
        return prune(input, wanted);
    }

    private static Set<Integer> with(Set<Integer> ids, List<? extends Expr> expressions) {
        Set<Integer> all = new HashSet<>(ids);
        expressions.forEach(expr -> all.addAll(expr.columns()));
        return all;
    }

    private static <T> List<T> pick(List<T> items, List<Integer> places) {
        return places.stream().map(items::get).toList();
    }
}
