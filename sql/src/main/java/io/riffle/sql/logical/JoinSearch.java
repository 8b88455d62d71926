package io.riffle.sql.logical;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Finds the tree of joins that stores the least. A join stores both its sides, so each result but the last counts, and
 * so does each input that has no arrangement to probe. Of trees that cost the same, that of the written order is taken.
 *
 * <p>All trees of a few inputs are tried. Of more, the pair with the smallest result is joined until few are left.
 */
final class JoinSearch {
    /** There are three to this power ways to split the sets of so many parts. */
    private static final int MOST_PARTS = 8;

    /** Less of a gain than this factor is within the rounding of the estimates. */
    private static final double CLEARLY_LESS = 0.999;

    /**
     * Some inputs, joined.
     *
     * @param sides none for a single input
     * @param cost the values that its joins store
     */
    record Tree(BitSet inputs, List<Tree> sides, double rows, double cost) {
        int firstInput() {
            return inputs.nextSetBit(0);
        }
    }

    private final JoinGraph graph;

    /** For each input, the links that it is in. */
    private final List<List<JoinGraph.Link>> links;

    private JoinSearch(JoinGraph graph, int inputs) {
        this.graph = graph;
        this.links = IntStream.range(0, inputs)
                .mapToObj(input -> graph.links().stream()
                        .filter(link -> link.inputs().get(input))
                        .toList())
                .toList();
    }

    static Tree best(JoinGraph graph, int inputs) {
        JoinSearch search = new JoinSearch(graph, inputs);
        List<Tree> parts = new ArrayList<>();
        for (int input = 0; input < inputs; input++) {
            BitSet alone = new BitSet();
            alone.set(input);
            parts.add(new Tree(alone, List.of(), graph.rows(input), 0));
        }
        while (parts.size() > MOST_PARTS) {
            search.joinSmallestPair(parts);
        }
        return search.tryAll(parts);
    }

    private void joinSmallestPair(List<Tree> parts) {
        Tree[] partOf = new Tree[links.size()];
        parts.forEach(part -> part.inputs().stream().forEach(input -> partOf[input] = part));
        Tree joined = graph.links().stream()
                .map(link -> link.inputs().stream()
                        .mapToObj(input -> partOf[input].firstInput())
                        .distinct()
                        .sorted()
                        .toList())
                .filter(linked -> linked.size() == 2)
                .map(pair -> join(partOf[pair.get(0)], partOf[pair.get(1)]))
                .min(Comparator.comparingDouble(Tree::rows))
                .orElseGet(() -> join(parts.get(0), parts.get(1)));
        parts.removeIf(part -> part.inputs().intersects(joined.inputs()));
        parts.add(joined);
        parts.sort(Comparator.comparingInt(Tree::firstInput));
    }

    /** Sets of parts are bits, and each is built from the best trees of two smaller ones. */
    private Tree tryAll(List<Tree> parts) {
        Tree[] best = new Tree[1 << parts.size()];
        for (int set = 1; set < best.length; set++) {
            int first = Integer.lowestOneBit(set);
            int rest = set - first;
            best[set] = rest == 0
                    ? parts.get(Integer.numberOfTrailingZeros(set))
                    : join(best[set - Integer.highestOneBit(set)], best[Integer.highestOneBit(set)]);
            for (int right = rest; right > 0; right = (right - 1) & rest) {
                double limit = CLEARLY_LESS * best[set].cost();
                if (best[set - right].cost() + best[right].cost() < limit
                        && cost(best[set - right], best[right]) < limit) {
                    best[set] = join(best[set - right], best[right]);
                }
            }
        }
        return best[best.length - 1];
    }

    private Tree join(Tree left, Tree right) {
        BitSet inputs = (BitSet) left.inputs().clone();
        inputs.or(right.inputs());
        List<JoinGraph.Link> between = right.inputs().stream()
                .mapToObj(links::get)
                .flatMap(List::stream)
                .filter(link -> link.inputs().intersects(left.inputs())
                        && link.inputs().stream().allMatch(inputs::get))
                .toList();
        Set<JoinGraph.Link> once = Collections.newSetFromMap(new IdentityHashMap<>());
        double rows = between.stream()
                .filter(once::add)
                .mapToDouble(JoinGraph.Link::factor)
                .reduce(left.rows() * right.rows(), (product, factor) -> product * factor);
        return new Tree(inputs, List.of(left, right), Math.max(1, rows), cost(left, right));
    }

    private double cost(Tree left, Tree right) {
        return left.cost() + right.cost() + stored(left, right) + stored(right, left);
    }

    private double stored(Tree side, Tree other) {
        return side.sides().isEmpty()
                ? graph.stored(side.firstInput(), other.inputs()::get)
                : side.rows() * (Estimate.USED_COLUMNS + side.inputs().cardinality());
    }
}
