package io.riffle.kafka;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;

/** Reads committed messages in the background, and never passes over one. Its methods may be called from any thread. */
public interface TopicReader extends AutoCloseable {
    /** Is called by one thread at a time. */
    interface Receiver {
        /** Each block of a partition begins where the one before ended. */
        void take(Block block);

        /** The reading of the partition has ended at an offset. If {@link #take} throws, this gets the cause. */
        void fail(Partition partition, long offset, SqlException cause);
    }

    /** Reads a partition from an offset on, in place of what was asked for it before. A block of that may still come. */
    void read(Partition partition, long from);

    void stop(Partition partition);

    @Override
    void close();

    /** The failure for an offset that a partition no longer has, or not yet. */
    static SqlException gone(Partition partition, long offset) {
        return SqlState.SNAPSHOT_TOO_OLD.error("%s has no offset %s", partition, offset);
    }
}
