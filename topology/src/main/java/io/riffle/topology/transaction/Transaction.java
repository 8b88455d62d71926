package io.riffle.topology.transaction;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What has been seen of one transaction of a Debezium source, or of a snapshot. */
final class Transaction {
    static final long UNRANKED = Long.MAX_VALUE;

    final String id;

    /** Its place in the order of the markers, once one of its own has been read. */
    long rank = UNRANKED;

    /** How many events it has of each table, once its END has been read. */
    @Nullable
    Map<String, Long> counts;

    /** The timestamp of its first marker, and then of its END. */
    long markedAtMillis;

    /** When the source committed it, or 0. */
    long commitMillis;

    /** The partition of its first marker, and the offset after that. */
    @Nullable
    Lane markerLane;

    long markerEnd;

    /** When its END was read. */
    long endedAtMillis;

    /** Whether its END was there when the looking began. */
    boolean isHistory;

    /** Whether it and all before it are whole, or need not be. */
    boolean isPassed;

    /** Whether it was admitted long ago, and has only been sent again. */
    boolean isRepeated;

    /** Whether it was admitted before the looking began. */
    boolean wasAdmitted;

    /** Whether its events are older than all markers that have been read. */
    boolean hasOutlivedMarkers;

    /** Whether it has passed without all its events. */
    boolean lacksEvents;

    /** Whether an operator has let it through. */
    boolean isReleased;

    /** How many stretches of its events wait in their tracks. */
    int waiting;

    /** By topic, the places of the events that have been seen. Null once no other can come. */
    private @Nullable Map<String, BitSet> seen = new HashMap<>(2);

    Transaction(String id) {
        this.id = id;
    }

    /** Returns whether the event has not been seen before. */
    boolean see(String topic, int order) {
        if (seen == null) {
            return false;
        }
        BitSet orders = seen.computeIfAbsent(topic, unused -> new BitSet());
        // An event that does not give its place cannot be told from another.
        int place = order > 0 ? order : orders.length() + 1;
        boolean isNew = !orders.get(place);
        orders.set(place);
        return isNew;
    }

    long eventsIn(String topic) {
        return seen == null || !seen.containsKey(topic)
                ? 0
                : requireNonNull(seen.get(topic)).cardinality();
    }

    boolean isRanked() {
        return rank != UNRANKED;
    }

    /** It has no place among those that wait, and none of its events counts. */
    void passAsRepeated() {
        isRepeated = true;
        pass(true);
    }

    /** Takes whether all its events have been seen. */
    void pass(boolean isComplete) {
        isPassed = true;
        counts = Map.of();
        seen = isComplete ? null : seen;
    }
}
