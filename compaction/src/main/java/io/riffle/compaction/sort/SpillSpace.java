package io.riffle.compaction.sort;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A directory for temporary files, and a quota that all who share this object share.
 *
 * <p>A spill loses its name as soon as it is open, so the system frees it however the process ends, and several
 * processes can use one directory. Only a crash between those two steps leaves a file.
 */
public final class SpillSpace {
    public static final long DEFAULT_QUOTA_BYTES = 32L << 30;

    private static final long MAX_ROOMY_BYTES = 2L << 30;

    private final Path directory;
    private final long quotaBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    private SpillSpace(Path directory, long quotaBytes) {
        this.directory = directory;
        this.quotaBytes = quotaBytes;
    }

    /** Makes the directory if there is none, and clears what an earlier process left. Other files stay. */
    public static SpillSpace open(Path directory, long quotaBytes) {
        if (quotaBytes < 0) {
            throw new IllegalArgumentException("the spill quota cannot be negative: " + quotaBytes);
        }
        try {
            Files.createDirectories(directory);
            try (DirectoryStream<Path> leftovers = Files.newDirectoryStream(directory, "riffle-*.spill")) {
                for (Path leftover : leftovers) {
                    Files.deleteIfExists(leftover);
                }
            }
        } catch (IOException failure) {
            throw new LakeException(Reason.STORAGE, "cannot use " + directory + " as the spill directory", failure);
        }
        return new SpillSpace(directory, quotaBytes);
    }

    public long usedBytes() {
        return usedBytes.get();
    }

    public SpillFile newFile() {
        return new SpillFile(this, directory.resolve("riffle-" + UUID.randomUUID() + ".spill"));
    }

    /** Whether so little of the quota is in use that saving space is not worth any time. */
    boolean isRoomy() {
        return usedBytes.get() < Math.min(quotaBytes / 16, MAX_ROOMY_BYTES);
    }

    void reserve(long bytes) {
        if (usedBytes.addAndGet(bytes) > quotaBytes) {
            release(bytes);
            throw new LakeException(
                    Reason.SPILL_QUOTA,
                    "the spills in " + directory + " would pass their quota of " + quotaBytes + " bytes");
        }
    }

    void release(long bytes) {
        usedBytes.addAndGet(-bytes);
    }
}
