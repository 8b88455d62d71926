package io.riffle.compaction.error;

/** The kinds of failure that are counted. */
public enum Reason {
    /** The spills would pass their quota. */
    SPILL_QUOTA,
    DISK_FULL,
    /** A file was read, and is not what its format or the table says. */
    CORRUPT_FILE,
    ROW_TOO_LARGE,
    OUT_OF_MEMORY,
    /** Another writer changed the same files in a way that cannot be carried over. */
    CONFLICT,
    /** A file or the catalog could not be reached. */
    STORAGE,
    /** The table uses a feature that Riffle cannot rewrite. */
    UNSUPPORTED,
    /** The catalog did not say whether it took the commit. The table is whole either way. */
    COMMIT_UNKNOWN,
    INTERNAL
}
