package io.riffle.state;

import io.riffle.core.error.SqlState;
import java.io.File;
import java.nio.file.Path;
import java.util.Optional;

/** Keeps a reserve on the disk, which RocksDB needs to compact and all that does not grow needs to go on. */
public final class Disk {
    private static final long LEAST_RESERVE = 256L << 20;
    private static final long MOST_RESERVE = 4L << 30;

    private Disk() {}

    /** Says so, if the disk of a directory that exists is down to its reserve. */
    public static Optional<String> shortage(Path directory) {
        File file = directory.toFile();
        long total = file.getTotalSpace();
        long free = file.getUsableSpace();
        long reserve = Math.min(total / 4, Math.max(LEAST_RESERVE, Math.min(total / 20, MOST_RESERVE)));
        return free >= reserve
                ? Optional.empty()
                : Optional.of("the disk of the data directory has less than " + (reserve >> 20) + " MB free");
    }

    public static void checkRoomForScratch(Path directory) {
        shortage(directory).ifPresent(cause -> {
            throw SqlState.DISK_FULL.error("cannot keep interim rows: %s", cause);
        });
    }
}
