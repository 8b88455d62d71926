package io.riffle.serdes.row;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@link Payloads} into a {@link RowBuffer}. A method that adds a row either does so or throws a
 * {@link SqlException}, after which the caller takes back what it may have begun.
 *
 * @param <P> a row within an event
 */
public interface RowReader<P> extends AutoCloseable {
    /** A format, made ready for one {@link Selection}. */
    @FunctionalInterface
    interface Format<P> {
        RowReader<P> open(RowBuffer rows, Payloads payloads);

        /**
         * The values that each hold one record of a message's value, if that does not have just one. A reader must refuse
         * such a value whole, since that is how it comes to be split.
         */
        default Optional<List<byte[]>> split(Payloads values, int message) {
            return Optional.empty();
        }
    }

    /** Each record of a message gets a copy of what they share, such as the key. Throws if those would take so many bytes. */
    static void checkCopies(long bytes) {
        int most = 64 << 20;
        if (bytes > most) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "the message has too many records: with its key, headers and schema for each, they take over %s MB",
                    most >> 20);
        }
    }

    /**
     * The parts of a Debezium or {@code diff} message, each null if the message lacks it.
     *
     * @param position a {@link LogPosition}
     */
    record Event<P>(
            @Nullable String operation,
            @Nullable P before,
            @Nullable P after,
            long position,
            @Nullable Long epoch,
            @Nullable Long diff,
            @Nullable P row) {}

    /** Adds the row of a message's value, or returns false if that is a null. */
    boolean addValue(int message);

    /** As {@link #addValue}. A key of one column may also be its bare value. */
    void addKey(int message);

    /** Takes a message's value apart, or returns null if it is a null. It adds nothing. */
    @Nullable
    Event<P> readEvent(int message);

    /** Adds a row of an event that any reader of these bytes has taken apart. */
    void add(P row);

    /** The text of a row that is written as a string, as MongoDB's are. */
    @Nullable
    String document(P row);

    @Override
    void close();
}
