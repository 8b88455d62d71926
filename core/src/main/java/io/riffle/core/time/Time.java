package io.riffle.core.time;

import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** All that the engine knows of time, chance and threads. */
public interface Time {
    long NEVER = Long.MAX_VALUE;

    /** What work is paced by. It never goes back, and means nothing to another process. */
    long millis();

    /** What {@code now()} is. */
    long wallMillis();

    long randomLong();

    /** As {@link Object#wait}, until a time of {@link #millis} at the latest. It may return early. */
    void waitOn(Object monitor, long untilMillis);

    /** Runs work that may wait while it holds a lock which jobs take too. Only a time without threads needs to know. */
    default <T> T holdingLock(Supplier<T> work) {
        return work.get();
    }

    /** The caller must hold no lock. */
    void sleep(long millis);

    /**
     * Makes a job, which first runs when it is woken.
     *
     * @param step does what there is to do, and returns in how many milliseconds to run again, or {@link #NEVER}
     */
    Job job(String name, Job.Kind kind, LongSupplier step);

    /** Runs work that never waits: on another thread if there is a core to spare, and else at once. */
    default void beside(Runnable work) {
        work.run();
    }

    default Deadline after(Duration patience) {
        return new Deadline(this, millis() + patience.toMillis());
    }
}
