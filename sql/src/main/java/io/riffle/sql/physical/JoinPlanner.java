package io.riffle.sql.physical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.JoinKey;
import io.riffle.sql.logical.Rel.JoinKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Plans joins with the one operator that there is for them, an inner join. A semi join is an inner join with the
 * distinct keys that match, an anti join is the rows less their semi join, and an outer join adds its anti joins.
 */
record JoinPlanner(PlanBuilder plan) {
    /** A side with its key columns first. */
    private record Side(Flow flow, List<Ref> key) {
        /** The places in the key of a spread's columns, if it rests on the key alone. */
        Optional<List<Integer>> places(Spread spread) {
            List<Integer> places = spread.columns().stream()
                    .map(column -> Columns.place(key, column.column()))
                    .toList();
            return places.contains(-1) ? Optional.empty() : Optional.of(places);
        }
    }

    private record Sides(Side left, Side right) {}

    private record Condition(List<JoinKey> keys, List<Expr> rest) {}

    Flow plan(JoinKind kind, Flow left, Flow right, List<Expr> conditions) {
        if (kind == JoinKind.INNER) {
            return inner(left, right, conditions);
        }
        if (kind == JoinKind.SEMI || kind == JoinKind.ANTI) {
            return existence(kind, left, right, conditions);
        }
        List<Ref> columns = Columns.concat(left.columns(), right.columns());
        List<Flow> parts = new ArrayList<>(List.of(plan.keep(inner(left, right, conditions), columns)));
        parts.add(padded(existence(JoinKind.ANTI, left, right, conditions), columns));
        if (kind == JoinKind.FULL) {
            parts.add(padded(existence(JoinKind.ANTI, right, left, conditions), columns));
        }
        return plan.union(columns, parts);
    }

    /** The distinct values of some columns. */
    Flow distinct(Flow input, List<Ref> columns) {
        List<Ref> key = Columns.used(columns);
        Flow rows = plan.gather(plan.keep(input, key), key, Node.Routing.SUM_AND_HASH);
        return rows.at(plan.add(new Node.Reduce(rows.node(), key.size(), List.of())))
                .withKey(key);
    }

    private Flow padded(Flow rows, List<Ref> columns) {
        Set<Integer> own = Columns.ids(rows.columns());
        return plan.project(
                rows,
                columns,
                columns.stream()
                        .<Expr>map(column ->
                                own.contains(column.column()) ? column : new Expr.Literal(null, column.type()))
                        .toList());
    }

    private Flow inner(Flow left, Flow right, List<Expr> conditions) {
        Condition condition = split(left, right, conditions);
        Side first = keyed(withoutNullKeys(left, condition.keys(), JoinKey::left), condition.keys(), JoinKey::left);
        Side second = keyed(withoutNullKeys(right, condition.keys(), JoinKey::right), condition.keys(), JoinKey::right);
        // With no key one side goes to every bucket: the left, if it has one row or lies in one bucket.
        boolean spreadsLeft = condition.keys().isEmpty()
                && (left.key().equals(Optional.of(List.of())) || left.spreads().contains(Spread.SINGLE));
        Sides sides = spreadsLeft ? swap(colocate(second, first)) : colocate(first, second);
        return plan.filter(join(sides), condition.rest());
    }

    private Flow existence(JoinKind kind, Flow left, Flow right, List<Expr> conditions) {
        Condition condition = split(left, right, conditions);
        List<JoinKey> keys = condition.keys();
        Flow matching = withoutNullKeys(right, keys, JoinKey::right);
        if (!condition.rest().isEmpty()) {
            // Whether a row has a match depends on all its columns that the condition reads, so those are the key.
            Set<Integer> own = Columns.ids(left.columns());
            List<Ref> read = Columns.used(conditions).stream()
                    .filter(column -> own.contains(column.column()))
                    .toList();
            List<Ref> copies = plan.columns().fresh(read);
            matching = plan.project(inner(distinct(left, read), right, conditions), copies, read);
            keys = IntStream.range(0, read.size())
                    .mapToObj(place -> new JoinKey(read.get(place), copies.get(place), true))
                    .toList();
        }
        Side found = keyed(matching, keys, JoinKey::right);
        Sides sides =
                colocate(keyed(left, keys, JoinKey::left), new Side(distinct(found.flow(), found.key()), found.key()));
        Flow all = sides.left().flow();
        Flow matched = join(sides);
        return plan.keep(kind == JoinKind.SEMI ? matched : plan.without(all, matched), left.columns());
    }

    private static Condition split(Flow left, Flow right, List<Expr> conditions) {
        Condition split = new Condition(new ArrayList<>(), new ArrayList<>());
        for (Expr condition : conditions) {
            JoinKey.of(condition, Columns.ids(left.columns()), Columns.ids(right.columns()))
                    .ifPresentOrElse(split.keys()::add, () -> split.rest().add(condition));
        }
        return split;
    }

    private Flow withoutNullKeys(Flow rows, List<JoinKey> keys, Function<JoinKey, Expr> side) {
        return plan.filter(
                rows,
                keys.stream()
                        .filter(key -> !key.matchesNulls())
                        .map(key -> Expr.test(Forms.NOT, Expr.test(Forms.IS_NULL, side.apply(key))))
                        .toList());
    }

    /** A key that is a plain column is stored once, not beside that column. */
    private Side keyed(Flow rows, List<JoinKey> keys, Function<JoinKey, Expr> side) {
        List<Ref> columns = new ArrayList<>();
        List<Expr> values = new ArrayList<>();
        for (JoinKey key : keys) {
            Expr value = side.apply(key);
            columns.add(
                    value instanceof Ref ref && !columns.contains(ref)
                            ? ref
                            : plan.columns().fresh(value.type()));
            values.add(value);
        }
        List<Ref> key = List.copyOf(columns);
        List<Ref> others = rows.columns().stream()
                .filter(column -> Columns.place(key, column.column()) < 0)
                .toList();
        return new Side(plan.project(rows, Columns.concat(key, others), Columns.concat(values, others)), key);
    }

    /** Moves as few sides as it can. With no key the right side goes to every bucket, and the left stays spread out. */
    private Sides colocate(Side left, Side right) {
        for (Spread one : left.flow().spreads()) {
            for (Spread other : right.flow().spreads()) {
                if (one.scheme().equals(other.scheme())
                        && left.places(one).isPresent()
                        && left.places(one).equals(right.places(other))) {
                    return new Sides(left, right);
                }
            }
        }
        if (left.key().isEmpty()) {
            Node.Routing routing =
                    left.flow().spreads().contains(Spread.SINGLE) ? Node.Routing.HASH : Node.Routing.BROADCAST;
            return new Sides(left, new Side(plan.exchange(right.flow(), List.of(), routing), List.of()));
        }
        Optional<List<Integer>> ofLeft = hashedPlaces(left);
        if (ofLeft.isPresent()) {
            return new Sides(left, move(right, ofLeft.get()));
        }
        Optional<List<Integer>> ofRight = hashedPlaces(right);
        List<Integer> all = IntStream.range(0, left.key().size()).boxed().toList();
        return new Sides(move(left, ofRight.orElse(all)), ofRight.isPresent() ? right : move(right, all));
    }

    /** A side that lies in a single bucket does not count, or the other would be pushed through that bucket. */
    private static Optional<List<Integer>> hashedPlaces(Side side) {
        return side.flow().spreads().stream()
                .filter(spread -> spread.scheme().equals(Spread.RIFFLE_HASH) && !spread.equals(Spread.SINGLE))
                .flatMap(spread -> side.places(spread).stream())
                .findFirst();
    }

    private Side move(Side side, List<Integer> places) {
        return new Side(
                plan.exchange(side.flow(), places.stream().map(side.key()::get).toList(), Node.Routing.HASH),
                side.key());
    }

    private static Sides swap(Sides sides) {
        return new Sides(sides.right(), sides.left());
    }

    private Flow join(Sides sides) {
        Flow left = sides.left().flow();
        Flow right = sides.right().flow();
        int node = plan.add(
                new Node.Join(left.node(), right.node(), sides.left().key().size()));
        Optional<List<Ref>> key =
                isUnique(sides.right()) ? left.key() : isUnique(sides.left()) ? right.key() : Optional.empty();
        return new Flow(
                node,
                Columns.concat(left.columns(), right.columns()),
                Columns.concat(left.spreads(), right.spreads()),
                key,
                left.insertOnly() && right.insertOnly());
    }

    private static boolean isUnique(Side side) {
        return side.flow().key().filter(side.key()::containsAll).isPresent();
    }
}
