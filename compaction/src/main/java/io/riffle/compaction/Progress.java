package io.riffle.compaction;

/**
 * How far the work has come. It is reported as a step begins and every few thousand rows, by one thread at a time.
 *
 * @param group counted from 1
 */
public record Progress(int group, int groupCount, Step step, long rowsDone, long rowCount) {
    public enum Step {
        /** Reading the files that are not sorted, into runs. */
        SORTING,
        /** Merging the runs into new files. */
        MERGING,
        COMMITTING
    }
}
