package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.serdes.Effect;
import io.riffle.serdes.KeyedRows;
import io.riffle.serdes.Stamps;
import io.riffle.serdes.row.LogPosition;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Turns the change events of a table with no primary key into diffs. It stores the events of each row, and the row's number of
 * copies is a function of those alone. So neither the order in which partitions are read matters, nor that a connector repeats
 * events after a restart.
 */
final class KeylessEvents implements Resolve.Resolver {
    /**
     * Equal rows that one statement copies in may share a place in the log, as an event does with its repeat. But those are written
     * together, and a repeat only once the connector has started again.
     */
    private static final long BURST_MILLIS = 1000;

    /** What some events have in common with their repeats. */
    private record Change(long position, Effect effect) {}

    private final Wiring wiring;
    private final Table table;
    private final KeyedRows layout;
    private final Arrangement stored;
    private final Truncates truncates;

    KeylessEvents(Node.Source source, Wiring wiring) {
        this.wiring = wiring;
        this.table = source.table();
        this.layout = new KeyedRows(source);
        this.stored = wiring.arrange(table.name(), Layout.ascending(layout.keyWidth()), Wiring.Merging.ALWAYS);
        this.truncates = new Truncates(layout, wiring);
    }

    @Override
    public void resolve(long epoch, Batch messages) {
        Batch events = truncates.takeFrom(messages);
        update(epoch, events, events);
    }

    @Override
    public boolean finishSlice(long epoch) {
        return truncates.sweepSlice(stored.runs(), swept -> update(epoch, swept, Batch.EMPTY));
    }

    /** Counts anew the copies of the rows that some sorted events are about, given any new events for them. */
    private void update(long epoch, Batch about, Batch events) {
        if (about.isEmpty()) {
            return;
        }
        Batch old = stored.runs().lookup(RowOrder.distinctKeys(about, layout.keyWidth()));
        Batch now = untruncated(old.isEmpty() ? events : RowOrder.ASCENDING.merge(List.of(old, events)));
        stored.append(epoch, RowOrder.ASCENDING.consolidate(Batch.concat(List.of(now, old.negate()))));
        List<Batch> errors = new ArrayList<>();
        Batch changes = Batch.concat(List.of(copies(now, 1, errors), copies(old, -1, errors)));
        wiring.emitErrors(epoch, Batch.concat(errors));
        wiring.emit(epoch, RowOrder.ASCENDING.consolidate(changes));
    }

    private Batch untruncated(Batch events) {
        if (events.isEmpty() || truncates.all().isEmpty()) {
            return events;
        }
        Stamps ends = layout.stamps(truncates.all());
        Stamps stamps = layout.stamps(events);
        return events.filter(
                event -> IntStream.range(0, ends.offsets().size()).noneMatch(end -> ends.follows(end, stamps, event)));
    }

    /** The rows that some sorted events come to, with a sign. Deleting more copies than there are is an error for each. */
    private Batch copies(Batch events, int sign, List<Batch> errors) {
        if (events.isEmpty()) {
            return events;
        }
        Stamps stamps = layout.stamps(events);
        boolean[] sameRow = RowOrder.continuesKey(events, layout.keyWidth());
        long[] copies = new long[events.size()];
        for (int from = 0, to = 1; from < copies.length; from = to++) {
            while (to < copies.length && sameRow[to]) {
                to++;
            }
            long count = count(stamps, IntStream.range(from, to).boxed().toList());
            copies[from] = sign * Math.max(0, count);
            if (count < 0) {
                int delete = IntStream.range(from, to)
                        .filter(event -> stamps.effect(event) == Effect.DELETE)
                        .max()
                        .orElseThrow();
                errors.add(CheckedDiffs.inVain(
                        table, stamps.partitions().get(delete), stamps.offsets().get(delete), -sign * count));
            }
        }
        return Batch.of(events.project(layout.output()).columns(), LongColumn.of(copies))
                .withoutZeros();
    }

    /** The last snapshot that found a row says how many copies it had then, and so makes all earlier events moot. */
    private static long count(Stamps stamps, List<Integer> events) {
        int found = events.stream()
                .filter(event -> stamps.effect(event) == Effect.FOUND)
                .reduce((one, other) -> stamps.follows(other, stamps, one) ? other : one)
                .orElse(-1);
        long count = 0;
        Map<Change, List<Long>> times = new HashMap<>();
        for (int event : events) {
            Change change = new Change(stamps.positions().get(event), stamps.effect(event));
            if (change.effect() == Effect.FOUND) {
                count += change.position() == stamps.positions().get(found) ? 1 : 0;
            } else if (found < 0 || !isBefore(stamps, event, found)) {
                times.computeIfAbsent(change, unused -> new ArrayList<>())
                        .add(stamps.timestamps().get(event));
            }
        }
        for (Map.Entry<Change, List<Long>> change : times.entrySet()) {
            int distinct = change.getKey().position() == LogPosition.UNKNOWN
                    ? change.getValue().size()
                    : largestBurst(change.getValue());
            count += change.getKey().effect() == Effect.PUT ? distinct : -distinct;
        }
        return count;
    }

    /** A transaction that was open during a snapshot has an earlier place in the log, but is written after it. */
    private static boolean isBefore(Stamps stamps, int event, int snapshot) {
        return stamps.partitions().get(event) == stamps.partitions().get(snapshot)
                ? stamps.offsets().get(event) < stamps.offsets().get(snapshot)
                : stamps.timestamps().get(event) < stamps.timestamps().get(snapshot);
    }

    private static int largestBurst(List<Long> times) {
        Collections.sort(times);
        int largest = 1;
        for (int next = 1, size = 1; next < times.size(); next++) {
            size = times.get(next) - times.get(next - 1) < BURST_MILLIS ? size + 1 : 1;
            largest = Math.max(largest, size);
        }
        return largest;
    }
}
