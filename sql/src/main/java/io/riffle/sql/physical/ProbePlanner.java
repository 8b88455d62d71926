package io.riffle.sql.physical;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Comparison;
import io.riffle.core.plan.Home;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.sql.logical.JoinKey;
import io.riffle.sql.schema.Stored;
import io.riffle.sql.schema.Stores;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Chooses the sides of a join that are read in place. A view probes an arrangement that has the key, and makes an index where there
 * is none; a side that is arranged elsewhere than the other, and is the smaller, is copied. A one-off query probes one side.
 */
record ProbePlanner(PlanBuilder plan, ImportPlanner imports, Stores stores, boolean isOneRun) {
    /** A small relation gets a wider index, rather than draw all rows of a view this many times as wide through its own buckets. */
    private static final int NARROW = 4;

    private static final long SMALL_ROWS = 1_000_000;

    /** An input of a join. It has an origin if it could be probed. */
    record Operand(Flow flow, Optional<Origin> origin) {
        Operand(Flow flow) {
            this(flow, Optional.empty());
        }
    }

    /** At least one of the two is there. */
    record Choice(Optional<Probe> left, Optional<Probe> right) {
        /** The one that says where and in which order the other side must lie. */
        Probe anchor() {
            return right.or(() -> left).orElseThrow();
        }
    }

    /** One side, with its half of each key. */
    private record Half(Operand operand, Function<JoinKey, Expr> side, List<Probe> probes) {}

    /** Takes what says whether a side's own rows lie where a probe of the other side wants them. */
    Optional<Choice> choose(
            Operand left, Operand right, List<JoinKey> keys, boolean makesIndexes, BiPredicate<Boolean, Probe> liesAt) {
        Half first = half(left, JoinKey::left, keys);
        Half second = half(right, JoinKey::right, keys);
        if (isOneRun) {
            return chooseOne(first, second);
        }
        for (Probe probe : second.probes()) {
            Optional<Probe> match = first.probes().stream().filter(probe::meets).findFirst();
            if (match.isPresent()) {
                return Optional.of(new Choice(match, Optional.of(probe)));
            }
        }
        Optional<Probe> existing = Stream.concat(
                        second.probes().stream().filter(probe -> probe.home().isRiffles() || liesAt.test(true, probe)),
                        first.probes().stream().filter(probe -> probe.home().isRiffles() || liesAt.test(false, probe)))
                .max(Comparator.comparingLong(this::size)
                        .thenComparing(probe -> probe.arrangement().relation().isIndex())
                        .thenComparing(probe -> probe.home().slots().size()));
        if (existing.isPresent()) {
            Probe anchor = existing.get();
            boolean isRight = second.probes().contains(anchor);
            Half other = isRight ? first : second;
            Optional<Probe> made = makesIndexes
                            && anchor.home().isRiffles()
                            && other.probes().stream()
                                    .noneMatch(probe -> probe.home().isRiffles())
                    ? make(other, anchor.keys(), anchor.order(), anchor.home(), anchor.placedBy())
                    : Optional.empty();
            return Optional.of(isRight ? new Choice(made, existing) : new Choice(existing, made));
        }
        Function<Half, Optional<Probe>> index = half -> makesIndexes
                ? make(
                        half,
                        keys,
                        Collections.nCopies(keys.size(), Direction.ASC_NULLS_LAST),
                        Home.of(plan.slots()),
                        Sources.leading(keys.size()))
                : Optional.empty();
        Optional<Probe> ofRight = index.apply(second);
        Optional<Probe> ofLeft = index.apply(first);
        return ofLeft.isEmpty() && ofRight.isEmpty() ? Optional.empty() : Optional.of(new Choice(ofLeft, ofRight));
    }

    /** The side that its own conditions narrow less is probed, unless a look-up would read only a few rows of it. */
    private Optional<Choice> chooseOne(Half first, Half second) {
        Comparator<Half> wider = Comparator.<Half>comparingInt(half -> -narrowness(half))
                .thenComparingLong(half -> size(half.probes().get(0)));
        return Stream.of(second, first)
                .filter(half -> !half.probes().isEmpty())
                .filter(half -> narrowness(half) < Node.Lookup.SOME
                        || (narrowness(half) < Node.Lookup.UNIQUE
                                && narrowness(half) <= narrowness(half == first ? second : first)))
                .max(wider)
                .map(half -> {
                    Optional<Probe> probe = half.probes().stream()
                            .max(Comparator.comparingInt(each -> each.keys().size()));
                    return half == first ? new Choice(probe, Optional.empty()) : new Choice(Optional.empty(), probe);
                });
    }

    /** Nothing is known of a side that is computed, but it is read whole in any case. */
    private int narrowness(Half half) {
        return half.operand()
                .origin()
                .map(origin -> Math.max(
                        imports.narrowest(origin, Optional.empty()).worth(),
                        origin.conditions().isEmpty() ? 0 : 1))
                .orElse(Node.Lookup.UNIQUE);
    }

    private long size(Probe probe) {
        return stores.schema().sizeOf(stores.of(probe.origin().scan().table()).relation());
    }

    private Half half(Operand operand, Function<JoinKey, Expr> side, List<JoinKey> keys) {
        List<Probe> probes = new ArrayList<>();
        operand.origin()
                .filter(origin -> stores.mayProbe(stores.of(origin.scan().table())))
                .ifPresent(origin -> {
                    for (Stored arrangement :
                            stores.arrangementsOf(stores.of(origin.scan().table()))) {
                        probes.addAll(probes(origin, arrangement, keys, side));
                    }
                });
        probes.removeIf(probe -> NARROW * probe.home().slots().size() < plan.buckets()
                && size(probe) < SMALL_ROWS
                && !probe.arrangement().relation().isAutomatic());
        return new Half(operand, side, probes);
    }

    private static Optional<Ref> columnOf(Origin origin, JoinKey key, Function<JoinKey, Expr> side) {
        return key.matchesNulls()
                ? Optional.empty()
                : Comparison.keyIn(origin.output().inline(side.apply(key)));
    }

    /** An arrangement serves if it starts with all of the key, or with a part that already finds one row. */
    private List<Probe> probes(Origin origin, Stored arrangement, List<JoinKey> keys, Function<JoinKey, Expr> side) {
        List<JoinKey> leading = new ArrayList<>();
        List<Ref> columns = new ArrayList<>();
        for (String label : arrangement.keyLabels()) {
            Optional<Ref> column = origin.columnOf(label);
            Optional<JoinKey> key = keys.stream()
                    .filter(each ->
                            column.isPresent() && columnOf(origin, each, side).equals(column))
                    .findFirst();
            if (key.isEmpty()) {
                break;
            }
            leading.add(key.get());
            columns.add(column.orElseThrow());
        }
        boolean hasAll = keys.stream()
                .allMatch(key ->
                        columnOf(origin, key, side).filter(columns::contains).isPresent());
        boolean findsOne = stores.of(origin.scan().table())
                .unique()
                .filter(columns.stream().map(origin::labelOf).toList()::containsAll)
                .isPresent();
        if (leading.isEmpty() || !(hasAll || findsOne)) {
            return List.of();
        }
        List<Plan.Placement> placements =
                isOneRun ? List.of(new Plan.Placement(Home.of(plan.slots()), List.of())) : arrangement.placements();
        return placements.stream()
                .filter(placement -> placement.columns().stream().allMatch(place -> place < leading.size()))
                .map(placement ->
                        new Probe(origin, arrangement, leading, columns, placement.home(), placement.columns()))
                .toList();
    }

    private Optional<Probe> make(
            Half half, List<JoinKey> keys, List<Direction> order, Home home, List<Integer> placedBy) {
        return half.operand().origin().flatMap(origin -> {
            List<Ref> columns = keys.stream()
                    .flatMap(key -> columnOf(origin, key, half.side()).stream())
                    .distinct()
                    .toList();
            if (columns.isEmpty() || columns.size() < keys.size()) {
                return Optional.empty();
            }
            Stored relation = stores.of(origin.scan().table());
            IndexPlanner.Shape shape =
                    new IndexPlanner.Shape(columns.stream().map(origin::labelOf).toList(), order, home, placedBy);
            Stored index = stores.arrangementsOf(relation).stream()
                    .filter(each -> each.relation().isIndex()
                            && IndexPlanner.Shape.of(each).equals(shape))
                    .findFirst()
                    .orElseGet(() -> stores.make(IndexPlanner.plan(relation, shape)));
            return Optional.of(new Probe(origin, index, keys, columns, home, placedBy));
        });
    }
}
