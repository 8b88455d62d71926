package io.riffle.sql.physical;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.JoinKey;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Rel.JoinKind;
import io.riffle.sql.physical.ProbePlanner.Choice;
import io.riffle.sql.physical.ProbePlanner.Operand;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Plans joins with the one operator that there is for them, an inner join. A semi join is an inner join with the
 * distinct keys that match, an anti join is the rows less their semi join, and an outer join adds its anti joins. A side
 * that is {@linkplain ProbePlanner probed} has its conditions and computed columns applied after the join.
 */
record JoinPlanner(PlanBuilder plan, ProbePlanner probes) {
    /** A side with its key columns first. */
    record Side(Flow flow, List<Ref> key) {
        /** The places in the key of a spread's columns, if it rests on the key alone. */
        Optional<List<Integer>> places(Spread spread) {
            List<Integer> places = spread.columns().stream()
                    .map(column -> Columns.place(key, column.column()))
                    .toList();
            return places.contains(-1) ? Optional.empty() : Optional.of(places);
        }
    }

    record Sides(Side left, Side right) {}

    record Condition(List<JoinKey> keys, List<Expr> rest) {
        /** What is left to check of pairs that agree on some of the keys. */
        List<Expr> beyond(List<JoinKey> matched) {
            Stream<Expr> otherKeys = keys.stream()
                    .filter(key -> !matched.contains(key))
                    .map(key ->
                            Expr.test(key.matchesNulls() ? Forms.IDENTICAL : Forms.EQUALS, key.left(), key.right()));
            return Columns.concat(otherKeys.toList(), rest);
        }
    }

    Flow plan(JoinKind kind, Flow left, Flow right, List<Expr> conditions) {
        return plan(kind, new Operand(left), new Operand(right), conditions);
    }

    Flow plan(JoinKind kind, Operand left, Operand right, List<Expr> conditions) {
        Condition condition = split(left.flow(), right.flow(), conditions);
        boolean isExistence = kind == JoinKind.SEMI || kind == JoinKind.ANTI;
        Optional<Choice> choice = choose(left, right, condition, !isExistence);
        if (isExistence) {
            return existence(kind, left, right, conditions, choice);
        }
        // Where the rows that have no match come from the same join, that keeps those with null keys too.
        Flow matched = inner(left, right, condition, choice, kind != JoinKind.INNER && findsOne(choice));
        if (kind == JoinKind.INNER) {
            return matched;
        }
        List<Ref> columns = Columns.concat(left.flow().columns(), right.flow().columns());
        List<Flow> parts = new ArrayList<>(List.of(plan.keep(matched, columns)));
        parts.add(padded(existence(JoinKind.ANTI, left, right, conditions, choice), columns));
        if (kind == JoinKind.FULL) {
            parts.add(padded(plan(JoinKind.ANTI, right, left, conditions), columns));
        }
        return plan.union(columns, parts);
    }

    Optional<Choice> choose(Operand left, Operand right, Condition condition, boolean makesIndexes) {
        return probes.choose(
                left,
                right,
                condition.keys(),
                makesIndexes,
                (isLeft, probe) -> liesAt(
                        keyed((isLeft ? left : right).flow(), probe.keys(), isLeft ? JoinKey::left : JoinKey::right),
                        probe));
    }

    /** Whether the right side is probed by a key that no two of its rows share. */
    private boolean findsOne(Optional<Choice> choice) {
        return choice.flatMap(Choice::right)
                .map(this::probed)
                .filter(JoinPlanner::isUnique)
                .isPresent();
    }

    Side probed(Probe probe) {
        return new Side(
                probes.imports()
                        .probed(
                                probe.arrangement(),
                                probe.origin(),
                                probe.keys().size()),
                probe.columns());
    }

    private boolean liesAt(Side side, Probe probe) {
        Optional<Spread> wanted = plan.spread(
                probe.home(), probe.placedBy().stream().map(side.key()::get).toList());
        return wanted.isPresent() && side.flow().spreads().contains(wanted.get());
    }

    /** Some rows by their key, where a probe of the other side wants them. */
    Side brought(Flow rows, Probe probe, Function<JoinKey, Expr> half) {
        Side side = keyed(rows, probe.keys(), half);
        List<Ref> placedBy = probe.placedBy().stream().map(side.key()::get).toList();
        return liesAt(side, probe)
                ? side
                : new Side(plan.exchange(side.flow(), placedBy, Node.Routing.HASH, probe.home()), side.key());
    }

    private Flow inner(
            Operand left, Operand right, Condition condition, Optional<Choice> choice, boolean keepsNullKeys) {
        if (choice.isEmpty()) {
            return inner(left.flow(), right.flow(), condition);
        }
        Probe anchor = choice.get().anchor();
        Side first = choice.get()
                .left()
                .map(this::probed)
                .orElseGet(() -> brought(
                        keepsNullKeys ? left.flow() : withoutNullKeys(left.flow(), anchor.keys(), JoinKey::left),
                        anchor,
                        JoinKey::left));
        Side second = choice.get()
                .right()
                .map(this::probed)
                .orElseGet(() ->
                        brought(withoutNullKeys(right.flow(), anchor.keys(), JoinKey::right), anchor, JoinKey::right));
        Flow rows = join(new Sides(first, second), anchor.order(), condition.rest());
        for (Probe probe : Stream.concat(choice.get().left().stream(), choice.get().right().stream())
                .toList()) {
            Rel.Project output = probe.origin().output();
            List<Ref> others = rows.columns().stream()
                    .filter(column -> Columns.place(output.columns(), column.column()) < 0)
                    .toList();
            rows = plan.project(
                    plan.filter(rows, probe.origin().conditions()),
                    Columns.concat(output.columns(), others),
                    Columns.concat(output.values(), others));
        }
        return plan.filter(rows, condition.beyond(anchor.keys()));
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

    private Flow inner(Flow left, Flow right, Condition condition) {
        Side first = keyed(withoutNullKeys(left, condition.keys(), JoinKey::left), condition.keys(), JoinKey::left);
        Side second = keyed(withoutNullKeys(right, condition.keys(), JoinKey::right), condition.keys(), JoinKey::right);
        // With no key one side goes to every bucket: the left, if it has one row or lies in one bucket.
        boolean spreadsLeft = condition.keys().isEmpty()
                && (left.key().equals(Optional.of(List.of())) || left.spreads().contains(Spread.SINGLE));
        Sides sides = spreadsLeft ? swap(colocate(second, first)) : colocate(first, second);
        return plan.filter(join(sides, List.of(), condition.rest()), condition.rest());
    }

    private Flow existence(
            JoinKind kind, Operand outer, Operand inner, List<Expr> conditions, Optional<Choice> choice) {
        Flow left = outer.flow();
        Condition condition = split(left, inner.flow(), conditions);
        if (findsOne(choice)) {
            Flow matched = plan.keep(inner(outer, inner, condition, choice, kind == JoinKind.ANTI), left.columns());
            Probe anchor = choice.orElseThrow().anchor();
            Optional<Probe> inPlace = choice.orElseThrow().left();
            Flow all = inPlace.map(probe -> probes.imports().whole(probe))
                    .orElseGet(() -> brought(left, anchor, JoinKey::left).flow());
            return kind == JoinKind.SEMI ? matched : plan.without(plan.keep(all, left.columns()), matched);
        }
        List<JoinKey> keys = condition.keys();
        Flow matching = withoutNullKeys(inner.flow(), keys, JoinKey::right);
        if (!condition.rest().isEmpty() || choice.flatMap(Choice::right).isPresent()) {
            // Whether a row has a match depends on all its columns that the condition reads, so those are the key.
            Set<Integer> own = Columns.ids(left.columns());
            List<Ref> read = Columns.used(conditions).stream()
                    .filter(column -> own.contains(column.column()))
                    .toList();
            List<Ref> copies = plan.columns().fresh(read);
            Operand asked = new Operand(distinct(left, read));
            matching = plan.project(
                    inner(asked, inner, condition, choose(asked, inner, condition, false), false), copies, read);
            keys = IntStream.range(0, read.size())
                    .mapToObj(place -> new JoinKey(read.get(place), copies.get(place), true))
                    .toList();
        }
        Side found = keyed(matching, keys, JoinKey::right);
        Sides sides =
                colocate(keyed(left, keys, JoinKey::left), new Side(distinct(found.flow(), found.key()), found.key()));
        Flow all = sides.left().flow();
        Flow matched = join(sides, List.of(), List.of());
        return plan.keep(kind == JoinKind.SEMI ? matched : plan.without(all, matched), left.columns());
    }

    static Condition split(Flow left, Flow right, List<Expr> conditions) {
        Condition split = new Condition(new ArrayList<>(), new ArrayList<>());
        for (Expr condition : conditions) {
            JoinKey.of(condition, Columns.ids(left.columns()), Columns.ids(right.columns()))
                    .ifPresentOrElse(split.keys()::add, () -> split.rest().add(condition));
        }
        return split;
    }

    Flow withoutNullKeys(Flow rows, List<JoinKey> keys, Function<JoinKey, Expr> side) {
        return plan.filter(
                rows,
                keys.stream()
                        .filter(key -> !key.matchesNulls())
                        .map(key -> Expr.test(Forms.NOT, Expr.test(Forms.IS_NULL, side.apply(key))))
                        .toList());
    }

    /** A key that is a plain column is stored once, not beside that column. */
    Side keyed(Flow rows, List<JoinKey> keys, Function<JoinKey, Expr> side) {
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
    Sides colocate(Side left, Side right) {
        for (Spread one : left.flow().spreads()) {
            for (Spread other : right.flow().spreads()) {
                if (one.home().equals(other.home())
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
                .filter(spread -> spread.home().equals(Spread.OWN) && !spread.equals(Spread.SINGLE))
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

    /** Takes the conditions by which its pairs will be filtered. */
    private Flow join(Sides sides, List<Direction> order, List<Expr> conditions) {
        Flow left = sides.left().flow();
        Flow right = sides.right().flow();
        int node = plan.add(new Node.Join(
                left.node(), right.node(), sides.left().key().size(), order, Ranges.among(conditions, left, right)));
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
