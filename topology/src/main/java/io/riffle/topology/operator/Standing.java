package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.ErrorRows;
import io.riffle.serdes.Effect;
import io.riffle.serdes.KeyedRows;
import io.riffle.serdes.Stamps;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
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
    private final boolean forgetsDeleted;
    private final boolean[] counts;

    /** For each key that has a row, the message that gives it. */
    private final int[] winners;

    /** For each value, the messages that it comes from, or null while those are the winners. */
    private final int[] @Nullable [] suppliers;

    private final BitSet failed = new BitSet();
    private int size;

    Standing(KeyedRows layout, Batch messages, Batch truncates, boolean forgetsDeleted) {
        this.layout = layout;
        this.messages = messages;
        this.stamps = layout.stamps(messages);
        this.errors = layout.errors(messages);
        this.unavailable = layout.unavailable(messages);
        this.truncates = truncates.isEmpty() ? null : layout.stamps(truncates);
        this.forgetsDeleted = forgetsDeleted;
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
        return isWholeRow(message) || unavailable.length(message) > 0;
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
        if (!hasValues(winner) || !needed.isEmpty()) {
            failed.set(winner);
            return;
        }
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
