package io.riffle.state;

import java.util.OptionalLong;

/** Says which epochs nobody needs to tell apart any more. */
@FunctionalInterface
public interface Horizon {
    Horizon ALL = (first, last) -> true;

    /** Whether the diffs of these epochs, and those between, may become one run. */
    boolean allowsMerge(long firstEpoch, long lastEpoch);

    /** Whether all buckets are known everywhere to have completed an epoch, so that only readers still keep it apart. */
    default boolean hasReached(long epoch) {
        return true;
    }

    /** For a view that only passes its rows on to a sink: the last epoch whose rows nobody will read again. */
    default OptionalLong passedOn() {
        return OptionalLong.empty();
    }
}
