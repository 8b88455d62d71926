package io.riffle.topology.pool;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.topology.read.ViewState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one generation of a pool running on this instance, and starts it again with growing pauses when it fails. */
public final class PoolRunner {
    private static final Logger LOG = LoggerFactory.getLogger(PoolRunner.class);
    private static final long FIRST_PAUSE_MILLIS = 1000;
    private static final long LAST_PAUSE_MILLIS = 60_000;
    private static final long AWAY_PAUSE_MILLIS = 4000;
    private static final long PURGE_MILLIS = 10_000;

    private final Pool pool;
    private final PoolHost host;
    private final Cluster cluster;
    private final Job job;
    private volatile PoolHost.@Nullable Application application;
    private volatile @Nullable SqlException failure;
    private volatile boolean ended;
    private boolean stopped;
    private long pauseMillis = FIRST_PAUSE_MILLIS;
    private Map<Partition, Long> purged = Map.of();

    public PoolRunner(Pool pool, PoolHost host) {
        this.pool = pool;
        this.host = host;
        this.cluster = pool.resources().cluster();
        this.job = cluster.time().job("Running " + pool.spec().applicationId(), Job.Kind.UPKEEP, this::keepUp);
    }

    public Pool pool() {
        return pool;
    }

    /** Sets its views, and starts it if it has not been started. */
    public void run(Roster roster) {
        boolean first = pool.roster() == Roster.EMPTY;
        pool.setRoster(roster);
        tellViews();
        if (first) {
            job.wake();
        }
    }

    public List<String> members() {
        PoolHost.Application running = application;
        return running == null ? List.of() : running.members();
    }

    public Optional<SqlException> failure() {
        return Optional.ofNullable(failure);
    }

    private synchronized long keepUp() {
        if (stopped) {
            return Time.NEVER;
        }
        if (ended) {
            ended = false;
            closeApplication(false);
            boolean waitsForKafka = failure().filter(Cluster::isAway).isPresent();
            pauseMillis = Math.min(2 * pauseMillis, 2 * (waitsForKafka ? AWAY_PAUSE_MILLIS : LAST_PAUSE_MILLIS));
            return pauseMillis / 2;
        }
        if (application == null) {
            try {
                // Streams would make a lost changelog again, empty.
                for (String topic :
                        List.of(pool.spec().exchangeTopic(), pool.spec().changelogTopic())) {
                    if (cluster.partitionCount(topic).orElse(0) != pool.spec().tasks()) {
                        throw PoolSpec.lost(topic);
                    }
                }
                application = host.start(pool, this::hear);
            } catch (SqlException e) {
                hear(Optional.of(e));
            }
        } else {
            purge();
        }
        return PURGE_MILLIS;
    }

    private void hear(Optional<SqlException> cause) {
        if (cause.isPresent()) {
            SqlException error = cause.get();
            if (!failure().map(SqlException::detail).equals(Optional.of(error.detail()))) {
                LOG.error(
                        "{} is failing: {}",
                        pool.spec().applicationId(),
                        error.detail(),
                        error.state() == SqlState.INTERNAL_ERROR ? error.getCause() : null);
            }
            ended = true;
            job.wake();
        }
        failure = cause.orElse(ended ? failure : null);
        tellViews();
    }

    private void tellViews() {
        pool.roster().members().values().forEach(member -> member.state().fail(ViewState.ALL_BUCKETS, failure));
    }

    /** Deletes the exchange messages that their tasks have committed. */
    private void purge() {
        Map<Partition, Long> read = new HashMap<>();
        pool.exchangeOffsets().forEach((task, offset) -> read.put(pool.spec().exchange(task), offset));
        if (!read.isEmpty() && !read.equals(purged)) {
            cluster.truncate(read);
            purged = read;
            pauseMillis = FIRST_PAUSE_MILLIS;
        }
    }

    /** Takes whether this generation is over, so that nobody should wait for this instance to come back. */
    public synchronized void stop(boolean leaves) {
        stopped = true;
        job.close();
        closeApplication(leaves);
        pool.close();
        failure = null;
        tellViews();
    }

    private void closeApplication(boolean leaves) {
        PoolHost.Application running = application;
        application = null;
        if (running != null) {
            running.close(leaves);
        }
    }
}
