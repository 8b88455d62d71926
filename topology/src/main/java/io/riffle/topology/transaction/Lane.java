package io.riffle.topology.transaction;

import io.riffle.serdes.Messages;
import io.riffle.serdes.transaction.MarkReader;
import io.riffle.topology.input.Input;
import java.util.OptionalLong;

/** How far one partition has been looked at. */
final class Lane {
    final Input input;
    final MarkReader reader;

    /** Where the looking began. If that is above zero, earlier messages are unknown. */
    final long start;

    /** Where the partition ended then. */
    final long historyEnd;

    /** Up to here it was admitted before the looking began, if it ever was. */
    final OptionalLong admitted;

    final boolean isCompacted;
    long position;

    /** Whether the partition had no more when it was last read. */
    boolean isAtEnd;

    /** Whether offsets were found missing in its history. */
    boolean hasGaps;

    /** When a message was last read, or the looking began. */
    long readAtMillis;

    Lane(
            Input input,
            MarkReader reader,
            long start,
            long historyEnd,
            OptionalLong admitted,
            boolean isCompacted,
            long nowMillis) {
        this.admitted = admitted;
        this.input = input;
        this.reader = reader;
        this.start = start;
        this.historyEnd = historyEnd;
        this.isCompacted = isCompacted;
        this.position = start;
        this.isAtEnd = start >= historyEnd;
        this.readAtMillis = nowMillis;
    }

    /** Whether it sees all that follows what was admitted before. */
    boolean goesOn() {
        return admitted.orElse(-1) >= start;
    }

    /** Whether the message at an offset was admitted before the looking began. */
    boolean wasAdmitted(long offset) {
        return offset < admitted.orElse(0);
    }

    boolean hasReadHistory() {
        return position >= historyEnd;
    }

    void pass(Messages messages, long nowMillis) {
        hasGaps |= position < historyEnd && messages.nextOffset() - position > messages.size();
        position = messages.nextOffset();
        readAtMillis = messages.size() > 0 ? nowMillis : readAtMillis;
    }
}
