package io.riffle.topology.transaction;

import io.riffle.serdes.transaction.Mark;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells when a connector's snapshot is over. Its events are not counted anywhere, but the last of each table says that it is, and so
 * does the last of all. These lie in different partitions, so timestamps say which events they follow.
 */
final class Snapshots {
    static final String ID = "snapshot";

    /** Events of other partitions can be this much behind the one that ends a snapshot. */
    private static final long SETTLE_MILLIS = 1000;

    private final Map<String, Long> lastEventMillis = new HashMap<>();
    private final Map<String, Long> endMillis = new HashMap<>();
    private @Nullable Transaction open;
    private long beganMillis;
    private long overMillis = Long.MIN_VALUE;
    private long readAtMillis;

    /** A connector before Debezium 2 marks no table's first or last event. */
    private boolean marksTables;

    @Nullable
    Transaction open() {
        return open;
    }

    /** Returns the transaction that stands for the snapshot of an event. */
    Transaction add(Lane lane, Mark.Snapshot event, long timestampMillis, long nowMillis) {
        if (open == null) {
            open = new Transaction(ID);
            beganMillis = timestampMillis;
        }
        String topic = lane.input.topic();
        beganMillis = Math.min(beganMillis, timestampMillis);
        readAtMillis = nowMillis;
        lastEventMillis.merge(topic, timestampMillis, Math::max);
        marksTables |= lane.start > 0 || event.place() == Mark.Snapshot.Place.FIRST;
        if (event.place() == Mark.Snapshot.Place.LAST_OF_TABLE) {
            endMillis.merge(topic, timestampMillis, Math::max);
        } else if (event.place() == Mark.Snapshot.Place.LAST) {
            noteOver(timestampMillis);
        }
        return open;
    }

    /** Takes the timestamp of a message that no snapshot was under way at. */
    void noteOver(long timestampMillis) {
        overMillis = Math.max(overMillis, timestampMillis);
    }

    /** Whether the open snapshot came before a transaction. */
    boolean precedes(Transaction transaction) {
        return open != null && beganMillis <= transaction.markedAtMillis;
    }

    /** Those of some topics of which more of the open snapshot may be sent. */
    List<String> unfinished(Collection<String> topics) {
        return !marksTables || overMillis >= Collections.max(lastEventMillis.values())
                ? List.of()
                : topics.stream()
                        .filter(topic -> endMillis.getOrDefault(topic, Long.MIN_VALUE)
                                < lastEventMillis.getOrDefault(topic, beganMillis))
                        .toList();
    }

    /** When the events that are on their way will have come. */
    long settledAtMillis() {
        return readAtMillis + SETTLE_MILLIS;
    }

    void close() {
        open = null;
    }
}
