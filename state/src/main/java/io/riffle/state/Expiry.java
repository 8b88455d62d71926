package io.riffle.state;

import io.riffle.core.batch.Batch;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Says which rows of an arrangement nobody will look at again. They go from each run by itself, and at different times, so that their
 * diffs no longer sum to anything.
 */
@FunctionalInterface
public interface Expiry {
    /** Takes consecutive rows of a run. */
    IntPredicate among(Batch sorted);

    /** A key up to which all rows have expired, if there is one. Chunks that end by then are dropped unread. */
    default @Nullable Batch upTo() {
        return null;
    }
}
