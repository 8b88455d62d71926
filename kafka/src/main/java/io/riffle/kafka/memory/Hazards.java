package io.riffle.kafka.memory;

/** What may go wrong for one process. By default nothing does. */
public interface Hazards {
    Hazards NONE = new Hazards() {};

    /** Comes before each request. It may let others act, or throw for a request that is lost. */
    default void beforeRequest() {}

    /** Comes after each request that changed something. It may throw, for a reply that is lost. */
    default void afterChange() {}

    /** For how long work that is due is put off. */
    default long delayMillis() {
        return 0;
    }

    /** The most messages that the next fetch brings. */
    default int fetchSize() {
        return 10_000;
    }

    /** Whether a pool that starts keeps a copy of each task's store. */
    default boolean hasStandbys() {
        return false;
    }

    /** Among how many crews a pool that starts spreads its tasks. */
    default int crews() {
        return 1;
    }

    default boolean isDiskFull() {
        return false;
    }

    /** Whether a crew goes on without a commit that nobody has asked for. */
    default boolean putsOffCommit() {
        return false;
    }

    /** Whether a task dies, and starts again. What its crew has not committed is lost. */
    default boolean restartsTask() {
        return false;
    }
}
