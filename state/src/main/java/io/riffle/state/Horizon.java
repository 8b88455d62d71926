package io.riffle.state;

/** Says which epochs nobody needs to tell apart any more. */
@FunctionalInterface
public interface Horizon {
    Horizon ALL = (first, last) -> true;

    /** Whether the diffs of these epochs, and those between, may become one run. */
    boolean allowsMerge(long firstEpoch, long lastEpoch);
}
