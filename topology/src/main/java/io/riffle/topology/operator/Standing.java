package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Faults;
import io.riffle.core.plan.Node;
import io.riffle.serdes.Effect;
import io.riffle.serdes.KeyedRows;
import io.riffle.serdes.Stamps;
import io.riffle.serdes.Unavailable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.SortedMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What some sorted messages of a keyed table come to. Of each {@linkplain Stamps lane} of a key the last message counts,
 * and the latest of those gives the key its row. Where Debezium left values out of a message, the earlier ones that have
 * them count too. A message that came before a truncate does not.
 */
final class Standing {
    private final KeyedRows layout;
    private final Batch messages;
    private final Stamps stamps;
    private final BytesColumn errors;
    private final BytesColumn unavailable;
    private final @Nullable Stamps truncates;
    /** Whether a key is known to keep to one partition. Else an older message may yet come from one that is behind. */
    private final boolean forgetsDeleted;

    private final boolean keepsFaulty;
    private final boolean[] counts;

    /** For each key that has a row, the message that gives it. */
    private final int[] winners;

    /** For each value, the messages that it comes from, or null while those are the winners. */
    private final int[] @Nullable [] suppliers;

    private final BitSet failed = new BitSet();
    private int size;

    Standing(Node.Source source, KeyedRows layout, Batch messages, Batch truncates) {
        this.keepsFaulty = source.spoils() == Node.Source.Spoils.VALUE;
        this.layout = layout;
        this.messages = messages;
        this.stamps = layout.stamps(messages);
        this.errors = layout.errors(messages);
        this.unavailable = layout.unavailable(messages);
        this.truncates = truncates.isEmpty() ? null : layout.stamps(truncates);
        this.forgetsDeleted =
                source.table().keysStayInPlace() && !source.table().isLatestByTimestamp();
        this.counts = new boolean[messages.size()];
        this.winners = new int[messages.size()];
        this.suppliers = new int[layout.valueCount()][];
        boolean[] sameKey = RowOrder.continuesKey(messages, layout.keyWidth());
        for (int from = 0, to = 1; from < sameKey.length; from = to++) {
            while (to < sameKey.length && sameKey[to]) {
                to++;
            }
            int last = to - 1;
            if (stamps.shareLane(from, last) && isWholeRow(last) && !isTruncated(last)) {
                counts[last] = true;
                winners[size++] = last;
            } else {
                settle(lanes(from, to));
            }
        }
    }

    /** Whether a message must be remembered. */
    boolean counts(int message) {
        return counts[message];
    }

    /** The keys that have a row, each followed by its values. */
    Batch rows() {
        List<Column> columns = new ArrayList<>(
                messages.prefix(layout.keyWidth()).gather(winners, size).columns());
        for (int value = 0; value < suppliers.length; value++) {
            int[] sources = suppliers[value];
            int[] rows = sources == null
                    ? winners
                    : IntStream.range(0, size)
                            .map(row -> sources[row] < 0 ? winners[row] : sources[row])
                            .toArray();
            columns.add(messages.column(layout.firstValue() + value).gather(rows, size));
        }
        return Batch.inserts(columns, size);
    }

    /**
     * Where bad values spoil only themselves: the message that gives each key its row, with the values that it lacked, and their
     * faults. It still says which it lacked, which tells it from a message as that was read.
     */
    Batch completedMessages() {
        Batch winning = messages.gather(winners, size);
        if (!Unavailable.isIn(winning)) {
            return winning.prefix(winning.columns().size());
        }
        List<Column> columns = new ArrayList<>(winning.columns());
        List<Column> values = rows().columns();
        for (int value = 0; value < suppliers.length; value++) {
            columns.set(layout.firstValue() + value, values.get(layout.keyWidth() + value));
        }
        BytesColumn.Builder faults = new BytesColumn.Builder(size);
        IntStream.range(0, size).forEach(row -> faults.append(faultsOf(row)));
        columns.set(layout.errorColumn(), faults.build());
        return Batch.inserts(columns, size);
    }

    private byte[] faultsOf(int row) {
        SortedMap<Integer, byte[]> faults = Faults.unpack(errors.get(winners[row]));
        lacking(winners[row]).stream()
                .filter(value -> supplier(value)[row] >= 0)
                .forEach(value -> faults.compute(
                        layout.values().get(value),
                        (column, unused) ->
                                Faults.unpack(errors.get(supplier(value)[row])).get(column)));
        return Faults.pack(faults);
    }

    /** The messages that count and are not among the {@link #completedMessages} as they are. */
    Batch otherMessages() {
        boolean[] others = counts.clone();
        for (int row = 0; row < size; row++) {
            others[winners[row]] = unavailable.length(winners[row]) > 0;
        }
        return messages.prefix(messages.columns().size()).filter(message -> others[message]);
    }

    /** Where each column of the source lies in the {@link #rows}. */
    List<Integer> output() {
        return layout.output().stream()
                .map(place -> place < layout.keyWidth() ? place : place - layout.firstValue() + layout.keyWidth())
                .toList();
    }

    /** The errors that stand in the place of rows. */
    Batch errors() {
        int[] rows = failed.stream().toArray();
        return ErrorRows.unpack(errors.gather(rows, rows.length), LongColumn.constant(1, rows.length));
    }

    private boolean isWholeRow(int message) {
        return stamps.effect(message) == Effect.PUT && errors.length(message) == 0;
    }

    /** A row that lacks values has an error too, which stands only if no earlier message has them. */
    private boolean hasValues(int message) {
        return keepsFaulty
                ? stamps.effect(message) == Effect.PUT && !Faults.spoil(errors.get(message), new BitSet(0))
                : isWholeRow(message) || unavailable.length(message) > 0;
    }

    private BitSet lacking(int message) {
        return BitSet.valueOf(unavailable.get(message));
    }

    private boolean isTruncated(int message) {
        for (int each = 0; truncates != null && each < truncates.offsets().size(); each++) {
            if (truncates.follows(each, stamps, message)) {
                return true;
            }
        }
        return false;
    }

    private List<Deque<Integer>> lanes(int from, int to) {
        List<Deque<Integer>> lanes = new ArrayList<>();
        for (int start = from, end = from + 1; start < to; start = end++) {
            while (end < to && stamps.shareLane(start, end)) {
                end++;
            }
            lanes.add(lane(start, end));
        }
        return lanes;
    }

    /** The messages of a lane that bear on its key's row, the latest first. */
    private Deque<Integer> lane(int from, int to) {
        Deque<Integer> lane = new ArrayDeque<>();
        BitSet needed = new BitSet();
        boolean isLast = true;
        for (int message = to - 1; message >= from && (lane.isEmpty() || !needed.isEmpty()); message--) {
            Effect effect = stamps.effect(message);
            if (isTruncated(message)
                    || (effect == Effect.TOMBSTONE && message > from && expectsTombstone(message - 1))) {
                continue;
            }
            if (effect == Effect.ELSEWHERE) {
                counts[message] = isLast;
            } else {
                BitSet still = lacking(message);
                if (!lane.isEmpty()) {
                    still.and(needed);
                }
                if (lane.isEmpty() || !still.equals(needed)) {
                    lane.add(message);
                    counts[message] = effect == Effect.PUT || !forgetsDeleted;
                }
                needed = still;
            }
            isLast = false;
        }
        return lane;
    }

    private boolean expectsTombstone(int message) {
        return stamps.effect(message) == Effect.DELETE || stamps.effect(message) == Effect.ELSEWHERE;
    }

    /** Gives a key its row, its error or nothing. */
    private void settle(List<Deque<Integer>> lanes) {
        int winner = takeLatest(lanes);
        if (winner < 0 || stamps.effect(winner) != Effect.PUT) {
            return;
        }
        int[] sources = new int[suppliers.length];
        Arrays.fill(sources, -1);
        BitSet needed = lacking(winner);
        while (!needed.isEmpty()) {
            int earlier = takeLatest(lanes);
            if (earlier < 0 || !hasValues(earlier)) {
                break;
            }
            needed.stream().forEach(value -> sources[value] = earlier);
            needed.and(lacking(earlier));
        }
        if (!keepsFaulty && (!hasValues(winner) || !needed.isEmpty())) {
            failed.set(winner);
            return;
        }
        needed.stream().forEach(value -> sources[value] = -1);
        lacking(winner).stream().forEach(value -> supplier(value)[size] = sources[value]);
        winners[size++] = winner;
    }

    private int[] supplier(int value) {
        int[] sources = suppliers[value];
        if (sources == null) {
            sources = new int[winners.length];
            Arrays.fill(sources, -1);
            suppliers[value] = sources;
        }
        return sources;
    }

    /** Removes and returns the latest message of all lanes, or -1. */
    private int takeLatest(List<Deque<Integer>> lanes) {
        Deque<Integer> latest = null;
        for (Deque<Integer> lane : lanes) {
            if (!lane.isEmpty() && (latest == null || stamps.follows(lane.element(), stamps, latest.element()))) {
                latest = lane;
            }
        }
        return latest == null ? -1 : latest.remove();
    }
}
