package io.riffle.starter;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.kafka.Cluster;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Joins the deployment and runs the statements at start. If Kafka is there, that is done before any bean gets Riffle, and a refusal
 * stops the application. If it is not, the application starts all the same, and this goes on trying.
 */
final class Startup implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Startup.class);
    private static final long AWAY_PAUSE_MILLIS = 500;
    private static final long REFUSED_PAUSE_MILLIS = 10_000;

    private final Runnable work;
    private final Job job;
    private volatile @Nullable SqlException obstacle;

    /** Takes work that is safe to repeat. */
    Startup(Runnable work, Time time) {
        this.work = work;
        this.job = time.job("Starting", Job.Kind.UPKEEP, this::tryAgain);
        try {
            work.run();
        } catch (SqlException e) {
            if (!Cluster.isAway(e)) {
                throw e;
            }
            obstacle = e;
            job.wake();
        }
    }

    private long tryAgain() {
        try {
            work.run();
            obstacle = null;
            LOG.info("Riffle has started");
            return Time.NEVER;
        } catch (RuntimeException | LinkageError e) {
            SqlException cause = e instanceof SqlException known
                    ? known
                    : SqlState.INTERNAL_ERROR.error("%s", e).causedBy(e);
            boolean isAway = Cluster.isAway(cause);
            if (!isAway && !obstacle().map(SqlException::detail).equals(Optional.of(cause.detail()))) {
                LOG.error("Riffle cannot start, and will try again: {}", cause.detail(), cause == e ? null : e);
            }
            obstacle = cause;
            return isAway ? AWAY_PAUSE_MILLIS : REFUSED_PAUSE_MILLIS;
        }
    }

    /** Why it has not started yet. */
    Optional<SqlException> obstacle() {
        return Optional.ofNullable(obstacle);
    }

    /** Throws until it has started. */
    void check() {
        obstacle().ifPresent(cause -> {
            throw SqlState.CANNOT_CONNECT_NOW.error("Riffle has not started yet: %s", cause.detail());
        });
    }

    @Override
    public void close() {
        job.close();
    }
}
