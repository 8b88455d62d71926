package io.riffle.topology.transaction;

import io.riffle.serdes.Messages;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The change events of one partition that have not been admitted, as stretches of one transaction each.
 *
 * <p>A connector that restarts sends again what followed its last stored offset. Within such a repetition keys have old values,
 * so no admitted offset lies there: it is passed over as a whole, once it has caught up or a new event follows it.
 */
final class Track {
    /** Some events of a transaction, and whatever follows them that belongs to none. Either all were admitted before, or none. */
    static final class Stretch {
        final Transaction transaction;
        final boolean isUnseen;
        final long firstOffset;
        final long firstTimestampMillis;
        int lastOrder;
        long end;

        Stretch(Transaction transaction, boolean isUnseen, long firstOffset, long firstTimestampMillis) {
            this.transaction = transaction;
            this.isUnseen = isUnseen;
            this.firstOffset = firstOffset;
            this.firstTimestampMillis = firstTimestampMillis;
        }
    }

    final Lane lane;
    private final Deque<Stretch> stretches = new ArrayDeque<>();

    /** The first that was read, and the last new one that was admitted. */
    private @Nullable Stretch first;

    private @Nullable Stretch frontier;
    private long firstTimestampMillis = Long.MIN_VALUE;
    private boolean isRepeating;
    private long reach;

    /** What {@link #hasNewRanked} has found, which is asked for each stretch before that. */
    private @Nullable Stretch newRanked;

    private boolean isSearched;

    /** The last {@link #reach} at which all tracks were whole. */
    long admitted;

    Track(Lane lane) {
        this.lane = lane;
        this.reach = lane.start;
    }

    /** Up to here it holds only passed transactions, and each key has its latest value of those. */
    long reach() {
        return reach;
    }

    boolean hasPassedRanked() {
        return frontier != null && frontier.transaction.isRanked();
    }

    int size() {
        return stretches.size();
    }

    @Nullable
    Stretch head() {
        return stretches.peekFirst();
    }

    void add(Transaction transaction, boolean isUnseen, int order, Messages messages, int message) {
        Stretch last = stretches.peekLast();
        if (last == null
                || last.transaction != transaction
                || last.isUnseen != isUnseen
                || lane.wasAdmitted(last.firstOffset) != lane.wasAdmitted(messages.offset(message))) {
            last = new Stretch(transaction, isUnseen, messages.offset(message), messages.timestampMillis(message));
            stretches.add(last);
            transaction.waiting += isUnseen ? 1 : 0;
            first = first == null ? last : first;
        }
        last.lastOrder = order;
        last.end = messages.offset(message) + 1;
    }

    /** Takes the offset before which all has been added that belongs to a transaction. */
    void extendTo(long offset) {
        if (!stretches.isEmpty()) {
            stretches.getLast().end = offset;
        } else if (!isRepeating) {
            reach = offset;
        }
    }

    void noteFirst(long timestampMillis) {
        firstTimestampMillis = firstTimestampMillis == Long.MIN_VALUE ? timestampMillis : firstTimestampMillis;
    }

    /** Moves past the first stretch, which must be of a passed transaction or have been seen before. */
    void pop() {
        Stretch stretch = stretches.removeFirst();
        isSearched &= stretch != newRanked;
        Transaction transaction = stretch.transaction;
        transaction.waiting -= stretch.isUnseen ? 1 : 0;
        if (lane.wasAdmitted(stretch.firstOffset) || isNew(stretch)) {
            frontier = stretch;
            isRepeating = false;
        } else {
            isRepeating =
                    frontier == null || frontier.transaction != transaction || stretch.lastOrder < frontier.lastOrder;
        }
        reach = isRepeating ? reach : stretch.end;
    }

    /** Events that have not been seen may yet have come before, where the lane has not looked. */
    private boolean isNew(Stretch stretch) {
        Transaction transaction = stretch.transaction;
        if (!stretch.isUnseen || transaction.isRepeated) {
            return false;
        }
        if (transaction.isReleased || (transaction.wasAdmitted && lane.admitted.isPresent())) {
            return transaction.isReleased;
        }
        if (lane.start == 0 || frontier == null) {
            return true;
        }
        if (transaction == frontier.transaction) {
            return stretch.lastOrder >= frontier.lastOrder;
        }
        return !frontier.transaction.isRanked()
                || !(transaction.hasOutlivedMarkers || transaction.rank < frontier.transaction.rank);
    }

    /**
     * Whether the first events of a ranked transaction wait here. Whatever lies before those is of an earlier one, whose marker has been
     * read or is before where the looking began.
     */
    boolean hasNewRanked() {
        if (!isSearched) {
            newRanked = stretches.stream()
                    .filter(each -> each.isUnseen
                            && each.transaction.isRanked()
                            && !each.transaction.wasAdmitted
                            && !each.transaction.lacksEvents)
                    .findFirst()
                    .orElse(null);
            isSearched = true;
        }
        return newRanked != null;
    }

    /** There may be more events, and more transactions may have a rank. */
    void beginJudging() {
        isSearched = false;
    }

    /** Whether events of a transaction that is not passed may lie before the lane's start. */
    boolean mayHaveMissed(Transaction transaction) {
        return lane.start > 0
                && !lane.goesOn()
                && (lane.start >= lane.historyEnd
                        ? transaction.isHistory
                        : (first != null && !first.transaction.isPassed)
                                || transaction.markedAtMillis <= firstTimestampMillis);
    }

    /** Whether it has come to an event of a later transaction. One that has no marker yet may be an old one that is sent again. */
    boolean isPast(Transaction transaction) {
        if (transaction.isRanked()) {
            return stretches.stream()
                    .anyMatch(each -> each.transaction.isRanked() && each.transaction.rank > transaction.rank);
        }
        return !stretches.isEmpty()
                && stretches.getLast().transaction != transaction
                && !stretches.getLast().transaction.isPassed;
    }
}
