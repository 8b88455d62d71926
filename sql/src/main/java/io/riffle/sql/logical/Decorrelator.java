package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Rel.JoinKind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Turns a subquery that reads its outer query into a join (Neumann and Kemper, "Unnesting Arbitrary Queries").
 *
 * <p>The <em>domain</em> is the distinct values of the outer columns that the subquery reads. The subquery is computed
 * for the whole domain at once, by carrying those values through each of its operators, and is joined back on them.
 */
public final class Decorrelator {
    /** A relation with more columns, which hold the domain's values. */
    private record Carried(Rel rel, List<Ref> domain) {}

    private final Columns columns;
    private final Rel outer;
    private final List<Ref> read;
    /** Whether the subquery may be computed for more values than the domain has. It may not if it could fail on them. */
    private final boolean mayExceedDomain;

    private Decorrelator(Columns columns, Rel outer, List<Ref> read, boolean mayExceedDomain) {
        this.mayExceedDomain = mayExceedDomain;
        this.columns = columns;
        this.outer = outer;
        this.read = read;
    }

    /**
     * Joins a relation with one that may read its columns.
     *
     * @param source a relation that has all rows of {@code outer} and may be cheaper to take the domain from
     */
    public static Rel join(Columns columns, JoinKind kind, Rel outer, Rel source, Rel inner, Expr condition) {
        Set<Integer> outerIds = Columns.ids(outer.columns());
        List<Ref> read = Columns.free(inner).stream()
                .filter(ref -> outerIds.contains(ref.column()))
                .toList();
        if (read.isEmpty()) {
            return new Rel.Join(kind, outer, inner, condition);
        }
        if (inner instanceof Rel.Expand expand && expand.input().equals(Rel.Rows.UNIT)) {
            // A function of the outer row needs no join, and so no state.
            if (kind == JoinKind.INNER) {
                return changeFactor(outer, read, factor -> expand.with(factor, factor.columns()))
                        .where(condition.conjuncts());
            }
            if (kind == JoinKind.LEFT && condition.equals(Expr.TRUE)) {
                return new Rel.Expand(outer, outer.columns(), expand.calls(), expand.outputs(), true);
            }
        }
        Decorrelator decorrelator = new Decorrelator(
                columns, factorWith(read, has(source, read) ? source : outer), read, !Failures.isPossibleIn(inner));
        if (kind == JoinKind.SEMI || kind == JoinKind.ANTI) {
            // Only the condition reads the inner side, so what is correlated at its top can move there.
            if (inner instanceof Rel.Project project) {
                return join(columns, kind, outer, source, project.input(), project.inline(condition));
            }
            if (inner instanceof Rel.Filter filter) {
                return join(
                        columns,
                        kind,
                        outer,
                        source,
                        filter.input(),
                        Expr.and(Columns.concat(
                                condition.conjuncts(), filter.condition().conjuncts())));
            }
        }
        Carried carried = decorrelator.carry(inner);
        return new Rel.Join(
                kind,
                outer,
                carried.rel(),
                Expr.and(Columns.concat(identical(read, carried.domain()), condition.conjuncts())));
    }

    private static boolean has(Rel rel, List<Ref> columns) {
        return Columns.ids(rel.columns()).containsAll(Columns.ids(columns));
    }

    /** What connects the tables before a LATERAL is not known yet, so their product is avoided where one will do. */
    private static Rel factorWith(List<Ref> columns, Rel rel) {
        if (rel instanceof Rel.Join join
                && join.kind() == JoinKind.INNER
                && join.condition().equals(Expr.TRUE)) {
            for (Rel side : join.inputs()) {
                if (has(side, columns)) {
                    return factorWith(columns, side);
                }
            }
        }
        return rel;
    }

    /** Changes the one of the tables before a LATERAL that has some columns. What it gains may be what connects them. */
    public static Rel changeFactor(Rel rel, List<Ref> columns, UnaryOperator<Rel> change) {
        if (factorWith(columns, rel) == rel) {
            return change.apply(rel);
        }
        Rel.Join join = (Rel.Join) rel;
        return has(join.left(), columns)
                ? new Rel.Join(JoinKind.INNER, changeFactor(join.left(), columns, change), join.right(), Expr.TRUE)
                : new Rel.Join(JoinKind.INNER, join.left(), changeFactor(join.right(), columns, change), Expr.TRUE);
    }

    private static List<Expr> identical(List<Ref> left, List<Ref> right) {
        return IntStream.range(0, left.size())
                .mapToObj(place -> Expr.test(Forms.IDENTICAL, left.get(place), right.get(place)))
                .toList();
    }

    private boolean isCorrelated(Rel rel) {
        return Columns.free(rel).stream().anyMatch(ref -> Columns.place(read, ref.column()) >= 0);
    }

    private Carried domain() {
        List<Ref> domain = columns.fresh(read);
        return new Carried(
                new Rel.Group(new Rel.Project(outer, domain, List.copyOf(read)), domain, List.of(), false, 0), domain);
    }

    private Expr rebind(Expr expr, List<Ref> domain) {
        return expr.substitute(ref -> {
            int place = Columns.place(read, ref.column());
            return place < 0 ? ref : domain.get(place);
        });
    }

    private Carried carry(Rel rel) {
        if (!isCorrelated(rel)) {
            Carried domain = domain();
            return new Carried(new Rel.Join(JoinKind.INNER, rel, domain.rel(), Expr.TRUE), domain.domain());
        }
        if (rel instanceof Rel.Join join) {
            return carryJoin(join);
        }
        if (rel instanceof Rel.Union union) {
            List<Ref> domain = columns.fresh(read);
            List<Rel> inputs = union.inputs().stream()
                    .map(input -> {
                        Carried carried = carry(input);
                        return carried.rel().keep(Columns.concat(input.columns(), carried.domain()));
                    })
                    .toList();
            return new Carried(new Rel.Union(Columns.concat(union.columns(), domain), inputs), domain);
        }
        if (rel instanceof Rel.Filter filter) {
            Carried input = fromEqualities(filter).orElseGet(() -> carry(filter.input()));
            return new Carried(new Rel.Filter(input.rel(), rebind(filter.condition(), input.domain())), input.domain());
        }
        Carried input = carry(((Rel.Unary) rel).input());
        List<Ref> domain = input.domain();
        if (rel instanceof Rel.Project project) {
            List<Expr> values = project.values().stream()
                    .map(value -> rebind(value, domain))
                    .toList();
            return new Carried(
                    new Rel.Project(
                            input.rel(), Columns.concat(project.columns(), domain), Columns.concat(values, domain)),
                    domain);
        }
        if (rel instanceof Rel.Top top) {
            return new Carried(
                    new Rel.Top(
                            input.rel(),
                            Columns.concat(domain, top.keys()),
                            top.order(),
                            top.bounds(),
                            top.ranks(),
                            top.groupSize()),
                    domain);
        }
        if (rel instanceof Rel.Expand expand) {
            List<Expr.Call> calls = expand.calls().stream()
                    .map(call -> (Expr.Call) rebind(call, domain))
                    .toList();
            return new Carried(
                    new Rel.Expand(
                            input.rel(),
                            Columns.concat(expand.kept(), domain),
                            calls,
                            expand.outputs(),
                            expand.keepsEmpty()),
                    domain);
        }
        if (rel instanceof Rel.Window window) {
            return new Carried(
                    new Rel.Window(
                            input.rel(),
                            Columns.concat(domain, window.keys()),
                            window.order(),
                            window.ties(),
                            window.calls()),
                    domain);
        }
        if (rel instanceof Rel.Sessions sessions) {
            return new Carried(sessions.with(input.rel(), Columns.concat(domain, sessions.keys())), domain);
        }
        if (rel instanceof Rel.Repeat repeat) {
            return new Carried(new Rel.Repeat(input.rel(), repeat.times()), domain);
        }
        Rel.Group group = (Rel.Group) rel;
        Rel grouped = new Rel.Group(
                input.rel(),
                Columns.concat(domain, group.keys()),
                group.byValue(),
                group.calls(),
                false,
                group.groupSize());
        return group.total() ? withEmptyGroups(group, new Carried(grouped, domain)) : new Carried(grouped, domain);
    }

    /** Where a filter equates each outer column with an inner one, those stand in for the domain and spare its join. */
    private Optional<Carried> fromEqualities(Rel.Filter filter) {
        Set<Integer> inner = Columns.ids(filter.input().columns());
        Map<Ref, Expr> equals = new HashMap<>();
        for (Expr condition : filter.condition().conjuncts()) {
            if (condition instanceof Expr.Call call && call.function().equals(Forms.EQUALS)) {
                for (int side = 0; side < 2; side++) {
                    if (call.arguments().get(side) instanceof Ref ref
                            && call.arguments().get(1 - side) instanceof Ref other
                            && inner.contains(other.column())
                            && other.type().equals(ref.type())
                            && !ref.type().hasEqualForms()) {
                        equals.put(ref, other);
                    }
                }
            }
        }
        if (!mayExceedDomain || !equals.keySet().containsAll(read) || isCorrelated(filter.input())) {
            return Optional.empty();
        }
        List<Ref> domain = columns.fresh(read);
        return Optional.of(new Carried(
                filter.input().extend(domain, read.stream().map(equals::get).toList()), domain));
    }

    /** An aggregate without GROUP BY has a row for every value of the domain, with counts of zero if need be. */
    private Carried withEmptyGroups(Rel.Group group, Carried grouped) {
        Carried all = domain();
        Rel joined = new Rel.Join(
                JoinKind.LEFT, all.rel(), grouped.rel(), Expr.and(identical(all.domain(), grouped.domain())));
        List<Expr> values = group.calls().stream()
                .map(call -> call.name().startsWith("count")
                        ? Expr.call(Forms.COALESCE, Type.BIGINT, call.result(), Expr.Literal.of(0L, Type.BIGINT))
                        : (Expr) call.result())
                .toList();
        return new Carried(
                new Rel.Project(
                        joined, Columns.concat(group.columns(), all.domain()), Columns.concat(values, all.domain())),
                all.domain());
    }

    private Carried carryJoin(Rel.Join join) {
        if (join.kind() != JoinKind.FULL && !isCorrelated(join.right())) {
            Carried left = carry(join.left());
            return new Carried(
                    new Rel.Join(join.kind(), left.rel(), join.right(), rebind(join.condition(), left.domain())),
                    left.domain());
        }
        Carried right = carry(join.right());
        if (join.kind() == JoinKind.INNER && !isCorrelated(join.left())) {
            return new Carried(
                    new Rel.Join(join.kind(), join.left(), right.rel(), rebind(join.condition(), right.domain())),
                    right.domain());
        }
        Carried left = carry(join.left());
        List<Expr> conditions = Columns.concat(
                identical(left.domain(), right.domain()),
                rebind(join.condition(), left.domain()).conjuncts());
        Rel joined = new Rel.Join(join.kind(), left.rel(), right.rel(), Expr.and(conditions));
        if (join.kind() != JoinKind.FULL) {
            return new Carried(joined, left.domain());
        }
        List<Ref> domain = columns.fresh(read);
        List<Expr> either = IntStream.range(0, read.size())
                .mapToObj(place -> Expr.call(
                        Forms.COALESCE,
                        read.get(place).type(),
                        left.domain().get(place),
                        right.domain().get(place)))
                .toList();
        return new Carried(joined.extend(domain, either), domain);
    }
}
