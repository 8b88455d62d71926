package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Comparison;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Node;
import io.riffle.state.Slice;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.LookupWalk;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one arrangement that a read wants, in its order. Where the arrangement has that order, forwards or backwards, only those
 * that are given are read. Otherwise each page is a pass over all that the conditions leave.
 */
final class RowSource {

    private static final int SLICE_ROWS = 8192;

    private final Node.View view;
    private final Expr condition;
    private final List<RowQuery.Sort> order;
    private final Node.Lookup lookup;

    /** Whether the arrangement has the order backwards, if it has it at all. */
    private final Optional<Boolean> backwards;

    /** Takes a condition and an order on the arrangement's shown columns. */
    RowSource(Node.View view, Expr condition, List<RowQuery.Sort> order) {
        this.view = view;
        this.condition =
                condition.substitute(column -> new Expr.Ref(view.shown().get(column.column()), column.type()));
        this.order = order;
        this.lookup = Comparison.lookup(condition, view);
        this.backwards = direction();
    }

    private Optional<Boolean> direction() {
        RowOrder stored = new RowOrder(view.order());
        int next = (int) lookup.key().stream()
                .takeWhile(allowed -> allowed.values().size() < 2)
                .count();
        Set<Boolean> ways = new HashSet<>();
        for (RowQuery.Sort sort : order) {
            int place = view.keyPlaceOf(sort.column());
            if (place < 0 || place > next) {
                return Optional.empty();
            }
            if (place == next) {
                Direction direction = stored.direction(next++);
                if (sort.direction() != direction && sort.direction() != direction.reversed()) {
                    return Optional.empty();
                }
                ways.add(sort.direction() != direction);
            }
        }
        return ways.size() > 1 ? Optional.empty() : Optional.of(ways.contains(true));
    }

    /** The more, the fewer rows it is likely to read. */
    int worth() {
        return 2 * lookup.worth(view) + (backwards.isPresent() ? 1 : 0);
    }

    /** Whether no arrangement could be worth more. */
    boolean isBest() {
        return lookup.worth(view) == Node.Lookup.UNIQUE && backwards.isPresent();
    }

    /** What gives the rows after one that it has given. It is told how many are still wanted. */
    Page.Reader on(Lease lease) {
        LookupWalk walk = new LookupWalk(lookup, view);
        return (after, wanted) -> backwards
                .map(way ->
                        next(lease, walk, after, after == null ? (int) Math.min(wanted, SLICE_ROWS) : SLICE_ROWS, way))
                .orElseGet(() -> best(lease, walk, after, wanted));
    }

    /** The shown columns of rows that it has given. */
    Batch shown(Batch given) {
        int skipped = backwards.isPresent() ? 0 : order.size();
        return given.project(view.shown().stream().map(place -> skipped + place).toList());
    }

    private Slice next(Lease lease, LookupWalk walk, @Nullable Batch after, int most, boolean isBackwards) {
        Slice slice = lease.rows(runs -> walk.next(runs, after, most, isBackwards));
        Batch rows = Excerpt.keep(condition, slice.rows(), HostFunctions.NONE);
        int size = rows.size();
        return new Slice(
                isBackwards
                        ? rows.gather(
                                IntStream.range(0, size)
                                        .map(row -> size - 1 - row)
                                        .toArray(),
                                size)
                        : rows,
                slice.resumeAfter());
    }

    /** Its rows have what they are sorted by before their stored columns. */
    private Slice best(Lease lease, LookupWalk walk, @Nullable Batch after, long wanted) {
        RowOrder stored = new RowOrder(view.order());
        RowOrder sorted = new RowOrder(Stream.concat(
                        order.stream().map(RowQuery.Sort::direction),
                        IntStream.range(0, view.keyWidth()).mapToObj(stored::direction))
                .toList());
        List<Expr> columns = Stream.concat(
                        order.stream().map(sort -> view.shown().get(sort.column())),
                        IntStream.range(0, view.stored().size()).boxed())
                .<Expr>map(place -> new Expr.Ref(place, view.stored().get(place).type()))
                .collect(Collectors.toCollection(ArrayList::new));
        columns.subList(0, order.size()).replaceAll(Expr::canonical);
        List<Batch> held = new ArrayList<>();
        Batch[] last = {null};
        Lease.drain(from -> next(lease, walk, from, SLICE_ROWS, false), found -> {
            Batch rows = Excerpt.compute(columns, found, HostFunctions.NONE);
            held.add(rows.filter(row -> (after == null || sorted.compare(rows, row, after, 0) > 0)
                    && (last[0] == null || sorted.compare(rows, row, last[0], 0) < 0)));
            if (held.stream().mapToLong(Batch::size).sum() > 2 * wanted) {
                Batch first = sorted.consolidate(Batch.concat(held)).slice(0, (int) wanted);
                held.clear();
                held.add(first);
                last[0] = first.lastRow();
            }
        });
        Batch all = Batch.concat(held);
        // As many rows as are wanted always fill the page, so none need follow.
        return new Slice(all.isEmpty() ? all : sorted.consolidate(all), null);
    }
}
