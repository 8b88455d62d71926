package io.riffle.topology.transaction;

import static java.util.Objects.requireNonNull;

import io.riffle.core.time.Time;
import io.riffle.serdes.transaction.Mark;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The transactions of a Debezium source, in the order of their markers. It remembers the latest that have passed, so as to know
 * them when a connector sends them again.
 */
final class MarkerOrder {
    /** The markers of one partition can be this much behind those of another. */
    private static final long SKEW_MILLIS = 200;

    private record Marker(Mark mark, long end, long timestampMillis, long readAtMillis) {}

    private final Map<Lane, Deque<Marker>> unordered = new LinkedHashMap<>();
    private final Map<Lane, Long> reach = new HashMap<>();
    private final Map<String, Transaction> known = new LinkedHashMap<>();
    private final Deque<Transaction> waiting = new ArrayDeque<>();
    private final int remembered;
    private long ranks;

    /** The timestamp of the first marker. */
    private long firstMillis = Long.MAX_VALUE;

    /** A transaction that was committed before this, and is not known, has been forgotten or was never looked at. */
    private long oldestCommitMillis = Long.MIN_VALUE;

    MarkerOrder(int remembered) {
        this.remembered = remembered;
    }

    void add(Lane lane) {
        unordered.put(lane, new ArrayDeque<>());
        reach.put(lane, lane.start);
    }

    Set<Lane> lanes() {
        return unordered.keySet();
    }

    Transaction named(String id) {
        return known.computeIfAbsent(id, Transaction::new);
    }

    void take(Lane lane, Mark mark, long offset, long timestampMillis, long nowMillis) {
        firstMillis = Math.min(firstMillis, timestampMillis);
        requireNonNull(unordered.get(lane)).add(new Marker(mark, offset + 1, timestampMillis, nowMillis));
    }

    /** Ranks the markers that none can precede any more. Returns when that will be so of the next, if only time is lacking. */
    long sort(long nowMillis) {
        while (true) {
            Lane first = null;
            Marker marker = null;
            boolean isSure = true;
            for (Map.Entry<Lane, Deque<Marker>> each : unordered.entrySet()) {
                Marker head = each.getValue().peek();
                if (head == null && !each.getKey().isAtEnd) {
                    return Time.NEVER;
                }
                isSure &= head != null;
                if (head != null && (marker == null || head.timestampMillis() < marker.timestampMillis())) {
                    first = each.getKey();
                    marker = head;
                }
            }
            if (first == null || marker == null) {
                return Time.NEVER;
            }
            if (!isSure && marker.end() > first.historyEnd && nowMillis < marker.readAtMillis() + SKEW_MILLIS) {
                return marker.readAtMillis() + SKEW_MILLIS;
            }
            rank(first, requireNonNull(unordered.get(first)).remove());
        }
    }

    private void rank(Lane lane, Marker marker) {
        if (marker.mark() instanceof Mark.Begin begin) {
            rank(named(begin.transaction()), begin.millis(), lane, marker);
        } else if (marker.mark() instanceof Mark.End end) {
            Transaction transaction = named(end.transaction());
            rank(transaction, end.millis(), lane, marker);
            if (transaction.counts == null) {
                transaction.isHistory = marker.end() <= lane.historyEnd;
                transaction.markedAtMillis = marker.timestampMillis();
                transaction.endedAtMillis = marker.readAtMillis();
            }
            transaction.counts = transaction.isPassed ? transaction.counts : end.counts();
        }
    }

    private void rank(Transaction transaction, long commitMillis, Lane lane, Marker marker) {
        if (transaction.isPassed) {
            // Its events are about to come again too.
            known.remove(transaction.id);
            known.put(transaction.id, transaction);
        } else if (!transaction.isRanked()
                && isOld(commitMillis)
                && marker.end() > lane.admitted.orElse(lane.historyEnd)) {
            transaction.passAsRepeated();
        } else if (!transaction.isRanked()) {
            oldestCommitMillis = ranks == 0 && lane.start > 0 ? commitMillis : oldestCommitMillis;
            transaction.rank = ++ranks;
            transaction.commitMillis = commitMillis;
            transaction.markedAtMillis = marker.timestampMillis();
            transaction.markerLane = lane;
            transaction.markerEnd = marker.end();
            transaction.wasAdmitted = marker.end() <= lane.admitted.orElse(0);
            waiting.add(transaction);
        }
    }

    /** Transactions can share a time, but not so many. */
    private boolean isOld(long commitMillis) {
        return commitMillis > 0
                && (commitMillis < oldestCommitMillis
                        || (commitMillis == oldestCommitMillis && ranks > remembered / 4));
    }

    /** The first that has not passed. */
    @Nullable
    Transaction next() {
        return waiting.peek();
    }

    boolean hasMoreThanOne() {
        return waiting.size() > 1;
    }

    /** The first has passed. */
    void moveOn() {
        Transaction passed = waiting.remove();
        reach.put(requireNonNull(passed.markerLane), passed.markerEnd);
        for (Iterator<Transaction> oldest = known.values().iterator(); known.size() > remembered + waiting.size(); ) {
            Transaction forgotten = oldest.next();
            if (!forgotten.isPassed) {
                break;
            }
            oldestCommitMillis = Math.max(oldestCommitMillis, forgotten.commitMillis);
            oldest.remove();
        }
    }

    /** Whether the next is sure to have come after one that has passed. Between partitions only timestamps tell. */
    boolean isSureAfter(Transaction passed) {
        return unordered.size() == 1 || waiting.isEmpty() || waiting.element().markedAtMillis > passed.markedAtMillis;
    }

    /** The offset after the first marker of the last transaction that has passed. */
    long reach(Lane lane) {
        return requireNonNull(reach.get(lane));
    }

    /** Whether all that has been read has been ranked. */
    boolean isSorted() {
        return unordered.values().stream().allMatch(Deque::isEmpty);
    }

    boolean isFull() {
        return waiting.size() > remembered * 3L / 2;
    }

    boolean hasReadHistory() {
        return isFull()
                || unordered.entrySet().stream()
                        .allMatch(each -> each.getKey().hasReadHistory()
                                && (each.getValue().isEmpty()
                                        || each.getValue().element().end() > each.getKey().historyEnd));
    }

    /** The timestamp of the first marker, or the greatest if there is none. */
    long firstMillis() {
        return firstMillis;
    }
}
