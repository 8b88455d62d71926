package io.riffle.state;

import io.riffle.core.batch.Allowance;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.Optional;

/**
 * How much one slice of work takes on. Nobody knows beforehand how large the values are that it will read or compute. So a slice
 * that passes its {@link Allowance} is dropped, and tried again with the next limit: first with fewer rows, and last with more memory.
 */
public record SliceLimit(Sizes sizes, long allowance) {
    private static final int FEWEST_ROWS = 8;
    private static final int SHRINKING = 16;

    /** The allowance of work that cannot be cut smaller. */
    public static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 6;

    public static SliceLimit of(Sizes sizes) {
        return new SliceLimit(sizes, Math.min(5 * sizes.sliceBytes(), MOST_BYTES));
    }

    public Optional<SliceLimit> next() {
        if (sizes.sliceRows() > FEWEST_ROWS) {
            int rows = Math.max(FEWEST_ROWS, sizes.sliceRows() / SHRINKING);
            return Optional.of(new SliceLimit(new Sizes(sizes.chunkRows(), sizes.chunkBytes(), rows), allowance));
        }
        return allowance < MOST_BYTES ? Optional.of(new SliceLimit(sizes, MOST_BYTES)) : Optional.empty();
    }

    /** The failure of work that has no next limit. */
    public static SqlException explain(OutOfMemoryError lack) {
        return SqlState.OUT_OF_MEMORY
                .error(
                        "a few rows, or one group, do not fit into the heap of %s MB: %s. Give the server more, or make them smaller",
                        Runtime.getRuntime().maxMemory() >> 20, String.valueOf(lack.getMessage()))
                .causedBy(lack);
    }
}
