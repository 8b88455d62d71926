package io.riffle.topology.pool;

import io.riffle.core.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Runs the {@link Task}s of pools, exactly once, on whichever instances there are. */
public interface PoolHost {
    /** A pool as it runs on this instance. */
    interface Application {
        /** The addresses of the instances that took part in the last rebalance. */
        List<String> members();

        /** Takes whether its tasks should move at once, and not wait for this instance to come back. */
        void close(boolean leaves);
    }

    /** The name under which {@link #localState} has the instance's id, once that has been asked for. */
    String INSTANCE_ID = "instance-id";

    /** Lasts as long as the local state does, so that a restart is the same member of each group. */
    String instanceId();

    /** The most threads that a pool gets on this instance, unless it says. */
    int threads();

    /** Takes what hears, with nothing, that the application runs, and with a cause that it has ended and must be closed. */
    Application start(Pool pool, Consumer<Optional<SqlException>> onState);

    /** The ids of the applications that have state on this instance. */
    Set<String> localState();

    void deleteLocalState(String applicationId);
}
