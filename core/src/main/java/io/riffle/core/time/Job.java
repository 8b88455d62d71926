package io.riffle.core.time;

/** Work in the background. It never runs beside itself. If it throws, that is logged and it runs again soon. */
public interface Job extends AutoCloseable {
    /** Jobs of one kind share threads, so that those which wait cannot starve the others. */
    enum Kind {
        /** Never waits. */
        QUICK,
        /** Waits for Kafka, the registry or another instance, with no lock held. */
        CALL,
        /** May wait while it holds a lock. */
        UPKEEP,
        /** The same, and there may be hundreds. */
        SINK
    }

    /** Has it run soon, or once more if it is running. */
    void wake();

    /** Interrupts it if it is running. It does not run again. */
    @Override
    void close();
}
