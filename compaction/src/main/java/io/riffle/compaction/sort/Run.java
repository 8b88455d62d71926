package io.riffle.compaction.sort;

/** Entries in the order of their keys, which can be read any number of times. */
public interface Run extends AutoCloseable {
    long entryCount();

    /** The memory that the run takes while it is being read. */
    long openBytes();

    Cursor open();

    /** Gives back the disk that the run holds. */
    @Override
    default void close() {}
}
