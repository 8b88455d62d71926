package io.riffle.compaction;

import java.time.Duration;

/**
 * How the worker chooses files, and what it may use. Start from {@link #defaults()}. The memory and the threads decide
 * only how fast the work goes, never which files come out.
 *
 * @param targetFileBytes the size of a file that is left alone, and of the groups that small files are packed into
 * @param fullGroupBytes the most that {@link Scope#EVERYTHING} sorts at once; a larger partition is done in parts
 * @param minInputFiles how many small files it takes to be worth a rewrite
 * @param deletedRatio the share of deleted rows from which a file is rewritten whatever its size
 * @param memoryBytes the budget for sorting and merging; writing takes about 64 MiB more
 * @param maxRowBytes a larger row fails its group
 * @param backoff how long the files of a failed group are left alone; it doubles with each failure, up to 64 times this
 */
public record CompactionOptions(
        long targetFileBytes,
        long fullGroupBytes,
        int minInputFiles,
        double deletedRatio,
        long memoryBytes,
        int maxRowBytes,
        int threads,
        Duration backoff) {

    public CompactionOptions {
        check(targetFileBytes > 0, "the target file size must be positive", targetFileBytes);
        check(fullGroupBytes > 0, "the size of a full group must be positive", fullGroupBytes);
        check(minInputFiles >= 2, "the least number of input files must be 2 or more", minInputFiles);
        check(deletedRatio > 0 && deletedRatio <= 1, "the deleted ratio must be above 0 and at most 1", deletedRatio);
        check(memoryBytes > 0, "the memory budget must be positive", memoryBytes);
        check(maxRowBytes > 0, "the largest row size must be positive", maxRowBytes);
        check(threads > 0, "the number of threads must be positive", threads);
        check(!backoff.isNegative(), "the back-off cannot be negative", backoff);
    }

    public static CompactionOptions defaults() {
        Runtime runtime = Runtime.getRuntime();
        return new CompactionOptions(
                512L << 20,
                4L << 30,
                4,
                0.3,
                Math.min(runtime.maxMemory() / 4, 512L << 20),
                8 << 20,
                Math.min(runtime.availableProcessors(), 4),
                Duration.ofMinutes(1));
    }

    public CompactionOptions withTargetFileBytes(long bytes) {
        return new CompactionOptions(
                bytes, fullGroupBytes, minInputFiles, deletedRatio, memoryBytes, maxRowBytes, threads, backoff);
    }

    public CompactionOptions withFullGroupBytes(long bytes) {
        return new CompactionOptions(
                targetFileBytes, bytes, minInputFiles, deletedRatio, memoryBytes, maxRowBytes, threads, backoff);
    }

    public CompactionOptions withMinInputFiles(int count) {
        return new CompactionOptions(
                targetFileBytes, fullGroupBytes, count, deletedRatio, memoryBytes, maxRowBytes, threads, backoff);
    }

    public CompactionOptions withDeletedRatio(double ratio) {
        return new CompactionOptions(
                targetFileBytes, fullGroupBytes, minInputFiles, ratio, memoryBytes, maxRowBytes, threads, backoff);
    }

    public CompactionOptions withMemoryBytes(long bytes) {
        return new CompactionOptions(
                targetFileBytes, fullGroupBytes, minInputFiles, deletedRatio, bytes, maxRowBytes, threads, backoff);
    }

    public CompactionOptions withMaxRowBytes(int bytes) {
        return new CompactionOptions(
                targetFileBytes, fullGroupBytes, minInputFiles, deletedRatio, memoryBytes, bytes, threads, backoff);
    }

    public CompactionOptions withThreads(int count) {
        return new CompactionOptions(
                targetFileBytes, fullGroupBytes, minInputFiles, deletedRatio, memoryBytes, maxRowBytes, count, backoff);
    }

    public CompactionOptions withBackoff(Duration wait) {
        return new CompactionOptions(
                targetFileBytes, fullGroupBytes, minInputFiles, deletedRatio, memoryBytes, maxRowBytes, threads, wait);
    }

    private static void check(boolean holds, String rule, Object value) {
        if (!holds) {
            throw new IllegalArgumentException(rule + ", and is " + value);
        }
    }
}
