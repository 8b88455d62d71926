package io.riffle.compaction;

import io.riffle.compaction.error.Reason;

/** What became of a group. */
public sealed interface Outcome {
    FileGroup group();

    /**
     * The group's files were replaced.
     *
     * @param streamedFileCount the inputs that were in order already, and went straight into the merge
     * @param spilledBytes all that sorting and merging wrote to the spill directory
     */
    record Rewritten(
            FileGroup group, int fileCount, long bytes, long rowCount, int streamedFileCount, long spilledBytes)
            implements Outcome {}

    /** The table is as it was, unless the reason is {@link Reason#COMMIT_UNKNOWN}. */
    record Failed(FileGroup group, Reason reason, String detail) implements Outcome {}
}
