package io.riffle.topology.epoch;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.serdes.Messages;
import io.riffle.topology.input.Claim;
import io.riffle.topology.input.Input;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * Notices that a view may have missed a delete. Compaction drops a tombstone {@code delete.retention.ms} after it was
 * written at the soonest, and leaves only a gap in the offsets. So a gap is harmless while all that the view has not
 * read is younger than that, and after that it fails the view.
 *
 * @param since for each partition, a time before which nothing unread was written
 * @param deadlines when the first unread tombstone could go, by the setting of that time. Raising it brings none back
 */
record Tombstones(Map<Input, Long> since, Map<Input, Long> deadlines) {
    /** A running view is seen to be up to date only every ten seconds, so it cannot be held to a shorter time than this. */
    private static final long LEAST_PATIENCE_MILLIS = 30_000;

    private static final long FOR_EVER = Long.MAX_VALUE / 2;

    /**
     * Throws if a tombstone may have lain among messages, or before them.
     *
     * @param position the offset up to which the bucket has read
     * @param levelAtMillis when this process last knew that the bucket had nothing unread there, or no row to delete
     * @param kept how long the topic keeps a tombstone, if it ever drops one
     */
    void check(
            Input input,
            Messages messages,
            long position,
            long levelAtMillis,
            Optional<Duration> kept,
            long nowMillis) {
        long life = life(kept);
        advance(input, levelAtMillis, life);
        if (nowMillis > levelAtMillis + LEAST_PATIENCE_MILLIS) {
            long expected = position;
            for (int message = 0; message <= messages.size() && isOverdue(input, life, nowMillis); message++) {
                boolean isEnd = message == messages.size();
                if ((isEnd ? messages.nextOffset() : messages.offset(message)) > expected) {
                    throw missed(input, expected);
                }
                expected++;
                advance(input, isEnd ? 0 : Math.min(messages.timestampMillis(message), nowMillis), life);
            }
        }
        if (messages.size() > 0) {
            advance(input, Math.min(messages.timestampMillis(messages.size() - 1), nowMillis), life);
        }
    }

    private boolean isOverdue(Input input, long life, long nowMillis) {
        return nowMillis > Math.min(deadlines.getOrDefault(input, 0L), since.getOrDefault(input, 0L) + life);
    }

    /** Notes that nothing unread was written before a time. */
    void advance(Input input, long toMillis, Optional<Duration> kept) {
        advance(input, toMillis, life(kept));
    }

    private static long life(Optional<Duration> kept) {
        return kept.map(duration -> Math.min(duration.toMillis(), FOR_EVER)).orElse(FOR_EVER);
    }

    private void advance(Input input, long toMillis, long life) {
        if (toMillis > since.getOrDefault(input, -1L)) {
            since.put(input, toMillis);
            deadlines.put(input, toMillis + life);
        }
    }

    private static SqlException missed(Input input, long offset) {
        return SqlState.DATA_EXCEPTION.error(
                "the view may have missed deletes: it was behind for longer than the delete.retention.ms of topic"
                        + " \"%s\", and partition %s has no message at offset %s%s",
                input.topic(), input.index(), offset, Claim.REMEDY);
    }
}
