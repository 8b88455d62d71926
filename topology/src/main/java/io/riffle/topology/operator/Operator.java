package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.state.Arrangement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One node of a plan in one bucket.
 *
 * <p>An operator without state passes each batch on at once. One with state appends it to an arrangement, as a run of
 * its epoch, and looks at it when that epoch is sealed. So every operator can always take input, and a step can pause
 * between slices with nothing in memory but its cursor.
 */
@FunctionalInterface
interface Operator {
    /** Takes diffs of an epoch that is not yet sealed, from the input with the given place among the node's inputs. */
    void accept(int port, long epoch, Batch batch);

    /**
     * Does a bounded slice of a sealed epoch's work.
     *
     * @param cursor what the slice before returned, or null for the first
     * @return where to go on, or null if the epoch is done
     */
    default byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        return null;
    }

    /** Hears of an epoch that all operators have stepped. It needs this only for rows whose expiry the plan cannot express. */
    default void expire(Dataflow.Epoch epoch) {}

    /** The arrangements that hold the sum of all that the operator has taken. */
    default List<Arrangement> inputs() {
        return List.of();
    }
}
