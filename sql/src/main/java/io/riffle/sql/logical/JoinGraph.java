package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.sql.schema.Stores;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * The inputs of some inner joins and the conditions between them. It says how many rows any set of the inputs gives
 * when joined: the product of their sizes, and of the shares of the conditions among them.
 *
 * <p>An equality lets through one in as many pairs as its columns have values. That number is known where one of the
 * columns, or one that equals them, is a key. Sizes that are not known are guessed from the keys too: an input that is
 * joined on another's whole key refers to that, as orders do to customers, and is taken to be ten times as large.
 */
final class JoinGraph {
    private static final double SMALLEST_GUESS = 1000;
    private static final int REFERRERS = 10;
    private static final int LONGEST_CHAIN = 6;

    /** What the rows of some inputs are multiplied by once all of them are joined. */
    record Link(BitSet inputs, double factor) {}

    /** One side of an equality. It has a column unless it is computed. */
    private record End(int input, Optional<Ref> column) {}

    private record Equality(End own, End other) {}

    private final List<Estimate> inputs;
    private final Map<Integer, Integer> inputOfColumn = new HashMap<>();
    /** For each input, its equalities with the others. */
    private final List<List<Equality>> equalities = new ArrayList<>();

    private final double[] sizes;
    private final List<Link> links = new ArrayList<>();

    JoinGraph(List<Rel> rels, List<Expr> conditions, Stores stores) {
        this.inputs = rels.stream().map(rel -> Estimate.of(rel, stores)).toList();
        for (Rel rel : rels) {
            rel.columns().forEach(column -> inputOfColumn.put(column.column(), equalities.size()));
            equalities.add(new ArrayList<>());
        }
        List<Equality> all = new ArrayList<>();
        for (Expr condition : conditions) {
            equality(condition)
                    .ifPresentOrElse(
                            all::add, () -> links.add(new Link(inputsOf(condition), Estimate.shareOf(condition))));
        }
        for (Equality equality : all) {
            equalities.get(equality.own().input()).add(equality);
            equalities.get(equality.other().input()).add(new Equality(equality.other(), equality.own()));
        }
        this.sizes = sizes();
        all.forEach(equality -> links.add(new Link(inputsOf(List.of(equality)), 1 / values(equality))));
        IntStream.range(0, inputs.size()).forEach(this::linkCompoundKey);
    }

    private BitSet inputsOf(Expr expr) {
        BitSet read = new BitSet();
        expr.columns().stream().map(inputOfColumn::get).filter(Objects::nonNull).forEach(read::set);
        return read;
    }

    private static BitSet inputsOf(List<Equality> some) {
        BitSet joined = new BitSet();
        some.forEach(equality -> {
            joined.set(equality.own().input());
            joined.set(equality.other().input());
        });
        return joined;
    }

    private Optional<Equality> equality(Expr condition) {
        if (!(condition instanceof Expr.Call call) || !JoinKey.EQUALITIES.contains(call.function())) {
            return Optional.empty();
        }
        List<End> ends = call.arguments().stream()
                .filter(side -> inputsOf(side).cardinality() == 1)
                .map(side -> new End(
                        inputsOf(side).nextSetBit(0), side instanceof Ref ref ? Optional.of(ref) : Optional.empty()))
                .toList();
        return ends.size() == 2 ? Optional.of(new Equality(ends.get(0), ends.get(1))) : Optional.empty();
    }

    /** The columns of an input that equal something of some others. */
    private Set<Ref> joinedColumns(int input, IntPredicate others) {
        Set<Ref> columns = new HashSet<>();
        for (Equality equality : equalities.get(input)) {
            if (others.test(equality.other().input())) {
                equality.own().column().ifPresent(columns::add);
            }
        }
        return columns;
    }

    private boolean refers(int input, int to) {
        return inputs.get(to)
                .key()
                .filter(joinedColumns(to, other -> other == input)::containsAll)
                .isPresent();
    }

    private double[] sizes() {
        double[] guessed = new double[inputs.size()];
        Arrays.setAll(
                guessed,
                input -> inputs.get(input).whole() != Estimate.UNKNOWN
                        ? inputs.get(input).whole()
                        : SMALLEST_GUESS * (inputs.get(input).key().isPresent() ? 1 : REFERRERS));
        for (int round = 0; round < LONGEST_CHAIN; round++) {
            double[] before = guessed.clone();
            for (int input = 0; input < guessed.length; input++) {
                for (Equality equality : equalities.get(input)) {
                    int other = equality.other().input();
                    if (inputs.get(input).whole() == Estimate.UNKNOWN
                            && refers(input, other)
                            && !refers(other, input)) {
                        guessed[input] = Math.max(guessed[input], REFERRERS * before[other]);
                    }
                }
            }
        }
        return guessed;
    }

    /** How many values the columns of an equality have. With no key to tell, each value is taken to have many rows. */
    private double values(Equality equality) {
        Set<End> equal = new HashSet<>(List.of(equality.own(), equality.other()));
        for (Deque<End> open = new ArrayDeque<>(equal); !open.isEmpty(); ) {
            End end = open.remove();
            equalities.get(end.input()).stream()
                    .filter(next -> end.column().isPresent() && next.own().equals(end) && equal.add(next.other()))
                    .forEach(next -> open.add(next.other()));
        }
        return equal.stream()
                .filter(end -> end.column().isPresent()
                        && end.column()
                                .map(List::of)
                                .equals(inputs.get(end.input()).key()))
                .mapToDouble(end -> sizes[end.input()])
                .max()
                .orElseGet(() -> Math.sqrt(Math.max(
                        sizes[equality.own().input()], sizes[equality.other().input()])));
    }

    /** The columns of a key are not independent: together they find one row, whatever each alone does. */
    private void linkCompoundKey(int input) {
        List<Ref> key = inputs.get(input).key().orElse(List.of());
        List<Equality> parts = key.stream()
                .flatMap(column -> equalities.get(input).stream()
                        .filter(equality -> equality.own().column().equals(Optional.of(column)))
                        .max(Comparator.comparingDouble(
                                equality -> sizes[equality.other().input()]))
                        .stream())
                .toList();
        if (key.size() > 1 && parts.size() == key.size()) {
            double combinations = parts.stream().mapToDouble(this::values).reduce(1, (some, more) -> some * more);
            links.add(new Link(inputsOf(parts), combinations / sizes[input]));
        }
    }

    List<Link> links() {
        return links;
    }

    double rows(int input) {
        return Math.max(1, sizes[input] * inputs.get(input).share());
    }

    /**
     * How many values are stored so that an input can be joined with some others: none if it has an arrangement for
     * that, and else an index of all its rows, or a copy of those that its conditions let through.
     */
    double stored(int input, IntPredicate others) {
        Estimate estimate = inputs.get(input);
        Set<Ref> columns = joinedColumns(input, others);
        if (!estimate.isStored() || columns.isEmpty()) {
            return rows(input) * Estimate.USED_COLUMNS;
        }
        return estimate.isArrangedBy(columns) ? 0 : sizes[input] * estimate.width();
    }
}
