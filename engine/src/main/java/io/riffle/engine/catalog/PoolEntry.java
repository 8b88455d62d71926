package io.riffle.engine.catalog;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A pool in the catalog.
 *
 * @param sql the statement that created it, or none for the main pool
 * @param threads the most that an instance gives it, or 0 for as many as the instance's settings say
 * @param sizedByUser whether a statement has set its tasks
 * @param running the generation that has its state, if any has yet. It does not run while there is a next
 * @param next the generation that is being filled
 * @param mover the id of the instance that fills it, or none before one has begun
 */
public record PoolEntry(
        int version,
        String id,
        String name,
        String sql,
        int threads,
        boolean sizedByUser,
        @Nullable Generation running,
        @Nullable Generation next,
        String mover) {
    public static final int VERSION = 1;

    /** One set of topics of a pool. */
    public record Generation(String id, int tasks) {}

    /** The generation that may run now. */
    public Optional<Generation> current() {
        return next == null ? Optional.ofNullable(running) : Optional.empty();
    }

    /** How many it has, or is about to have. */
    public int tasks() {
        return requireNonNull(next == null ? running : next).tasks();
    }

    public PoolEntry movingTo(Generation generation, String instance) {
        return new PoolEntry(version, id, name, sql, threads, sizedByUser, running, generation, instance);
    }

    public PoolEntry moved() {
        return new PoolEntry(version, id, name, sql, threads, sizedByUser, next, null, "");
    }

    public PoolEntry with(int changedThreads, boolean sized) {
        return new PoolEntry(version, id, name, sql, changedThreads, sized, running, next, mover);
    }

    PoolEntry named(String newName) {
        return new PoolEntry(version, id, newName, sql, threads, sizedByUser, running, next, mover);
    }
}
