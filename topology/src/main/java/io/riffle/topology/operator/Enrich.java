package io.riffle.topology.operator;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.Seeker;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Joins the left rows of an epoch to the right side as it is then, and discards them. Changes of the right side give nothing. */
final class Enrich implements Operator {
    private final Node.Enrich node;
    private final Wiring wiring;
    private final RowOrder order;
    private final Evaluator condition;
    private final List<Evaluator> values;
    private final Arrangement events;
    private final History table;
    private @Nullable Arrangement own;

    /** Takes the import that is probed in the place of the right side, if there is one. */
    Enrich(Node.Enrich node, Wiring wiring, Optional<History> probed, HostFunctions functions) {
        this.node = node;
        this.wiring = wiring;
        this.order = new RowOrder(node.order());
        this.condition = Evaluator.of(node.condition(), functions);
        this.values = node.values().stream()
                .map(value -> Evaluator.of(value, functions))
                .toList();
        this.events = wiring.arrange("events", new Layout(order, 0), Wiring.Merging.NEVER);
        if (probed.isPresent()) {
            this.table = probed.get();
        } else {
            this.own = wiring.arrange("right", new Layout(order, node.keyWidth()), Wiring.Merging.WHEN_STEPPED);
            this.table = History.of(own, order);
        }
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        (port == 0 ? events : requireNonNull(own)).append(epoch, batch);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        Slice slice =
                events.runs().at(epoch).scan(Cursors.row(cursor), wiring.sizes().sliceRows());
        Batch rows = slice.rows();
        int taken = rows.isEmpty() ? 0 : join(epoch, rows);
        Batch end = taken < rows.size() ? rows.row(taken - 1) : slice.resumeAfter();
        if (end == null) {
            events.discardUpTo(epoch);
        }
        return Cursors.after(end);
    }

    /** Joins the first events, and returns how many. All matches of one event are in memory together. */
    private int join(long epoch, Batch rows) {
        Optional<Part> part = table.now(epoch);
        if (part.isEmpty()) {
            pad(epoch, rows);
            return rows.size();
        }
        Batch keys = RowOrder.distinctKeys(rows, node.keyWidth());
        Slice found = part.get()
                .runs()
                .read(runs -> runs.lookup(keys, null, 2 * wiring.sizes().sliceRows()));
        Batch end = found.resumeAfter();
        int whole = end == null ? rows.size() : order.lowerBound(rows, 0, end.prefix(node.keyWidth()), 0);
        Batch stored = whole > 0 ? found.rows() : part.get().runs().read(runs -> runs.lookup(keys.slice(0, 1)));
        return pair(
                epoch,
                rows.slice(0, whole > 0 ? whole : order.upperBound(rows, 0, keys, 0)),
                part.get().diffs(stored));
    }

    private int pair(long epoch, Batch rows, Batch matches) {
        Seeker seeker = new Seeker(order, matches, rows.prefix(node.keyWidth()));
        boolean[] continues = RowOrder.continuesKey(rows, node.keyWidth());
        IntStream.Builder lefts = IntStream.builder();
        IntStream.Builder rights = IntStream.builder();
        int pairs = 0;
        int from = 0;
        int to = 0;
        int taken = 0;
        for (; taken < rows.size() && pairs < 4 * wiring.sizes().sliceRows(); taken++) {
            if (!continues[taken]) {
                from = seeker.lowerBound(to, taken);
                to = seeker.upperBound(from, taken);
            }
            for (int match = from; match < to; match++, pairs++) {
                lefts.add(taken);
                rights.add(match);
            }
        }
        int[] eventOf = lefts.build().toArray();
        boolean[] isMatched = new boolean[taken];
        if (pairs > 0) {
            emit(
                    epoch,
                    rows.gather(eventOf, pairs),
                    matches.gather(rights.build().toArray(), pairs),
                    pair -> isMatched[eventOf[pair]] = true);
        }
        pad(epoch, rows.slice(0, taken).filter(row -> !isMatched[row]));
        return taken;
    }

    /** Tells of each pair that meets the condition, or fails in it. */
    private void emit(long epoch, Batch left, Batch right, IntConsumer onMatch) {
        Batch pairs = Batch.of(
                Stream.concat(left.columns().stream(), right.columns().stream()).toList(),
                left.diffs().times(right.diffs()));
        RowErrors errors = new RowErrors(pairs.size());
        LongColumn holds = (LongColumn) condition.evaluate(pairs, errors);
        IntStream.range(0, pairs.size())
                .filter(pair -> holds.get(pair) != 0 || errors.get(pair) != null)
                .forEach(onMatch);
        if (!errors.isEmpty()) {
            wiring.emitErrors(epoch, ErrorRows.of(errors, pairs.diffs()));
        }
        Batch matched = pairs.filter(pair -> holds.get(pair) != 0 && errors.get(pair) == null);
        if (!matched.isEmpty()) {
            RowErrors ofValues = new RowErrors(matched.size());
            List<Column> columns =
                    new ArrayList<>(matched.columns().subList(0, left.columns().size()));
            values.forEach(value -> columns.add(value.evaluate(matched, ofValues)));
            wiring.emit(epoch, matched.withColumns(columns), ofValues);
        }
    }

    private void pad(long epoch, Batch rows) {
        if (node.outer()) {
            wiring.emit(
                    epoch,
                    Stateless.padded(
                            rows, node.values().stream().map(Expr::type).toList()));
        }
    }
}
