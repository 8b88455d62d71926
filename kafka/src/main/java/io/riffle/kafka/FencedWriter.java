package io.riffle.kafka;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Time;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The one writer of a topic, across all instances. A change is worked out from what the topic holds and written in a
 * transaction. Taking over the transactional id fences the writer before, so a commit proves that nobody else has
 * written since this one caught up. Work that commits nothing has no such proof, and the topic's end is checked instead.
 */
public final class FencedWriter implements AutoCloseable {
    private static final int ATTEMPTS = 10;
    private static final long BACKOFF_MILLIS = 50;

    private final Cluster cluster;
    private final String topic;
    private final Runnable catchUp;
    private @Nullable Transactions producer;
    private final Duration timeout;
    private boolean closed;
    private long commits;

    /** For each partition, its end if nobody else has written since this writer took over. */
    private long[] knownEnds = {};

    /** Takes what brings the caller's knowledge of the topic up to its end. */
    public FencedWriter(Cluster cluster, String topic, Runnable catchUp) {
        this(cluster, topic, catchUp, Duration.ofMinutes(1));
    }

    /** The same, with how long a transaction that a crash leaves open may hold up readers. */
    public FencedWriter(Cluster cluster, String topic, Runnable catchUp, Duration timeout) {
        this.cluster = cluster;
        this.topic = topic;
        this.catchUp = catchUp;
        this.timeout = timeout;
    }

    /** Runs work that may {@link #commit}, alone and caught up, and again if another instance got in between. */
    public synchronized <T> T exclusively(Supplier<T> work) {
        for (int attempt = 1; ; attempt++) {
            boolean justCaughtUp = producer == null;
            takeOver();
            long before = commits;
            try {
                T result = work.get();
                if (justCaughtUp || commits != before || isCurrent()) {
                    return result;
                }
            } catch (SqlException e) {
                boolean overtaken = e.state() == SqlState.SERIALIZATION_FAILURE
                        || (!justCaughtUp && commits == before && producer != null && !isCurrent());
                if (!overtaken || attempt >= ATTEMPTS) {
                    throw e;
                }
                // Two instances that try again at once would only fence each other again.
                discard();
                Time time = cluster.time();
                Deadline backoff =
                        time.after(Duration.ofMillis(Math.floorMod(time.randomLong(), attempt * BACKOFF_MILLIS)));
                while (backoff.pause(this)) {
                    // Nothing notifies.
                }
            }
            discard();
        }
    }

    private boolean isCurrent() {
        List<Long> ends = cluster.endOffsets(topic, knownEnds.length);
        return IntStream.range(0, knownEnds.length).allMatch(partition -> ends.get(partition) <= knownEnds[partition]);
    }

    private void takeOver() {
        if (closed) {
            throw SqlState.CANNOT_CONNECT_NOW.error("the server is stopping");
        }
        if (producer == null) {
            // A producer would have the broker make a missing topic, empty and with a retention.
            int partitions = cluster.partitionCount(topic)
                    .orElseThrow(() -> SqlState.CANNOT_CONNECT_NOW.error("topic \"%s\" does not exist", topic));
            producer = cluster.transactions(topic, timeout);
            try {
                knownEnds = cluster.endOffsets(topic, partitions).stream()
                        .mapToLong(Long::longValue)
                        .toArray();
                catchUp.run();
            } catch (RuntimeException e) {
                discard();
                throw e;
            }
        }
    }

    /** Writes all the messages or none, and returns the offset after the last. */
    public synchronized long commit(Iterable<Outgoing> messages) {
        try {
            Map<Partition, Long> ends = requireNonNull(producer).commit(messages);
            commits++;
            // The transaction's marker takes an offset too.
            ends.forEach((partition, end) -> knownEnds[partition.index()] = end + 1);
            return Collections.max(ends.values());
        } catch (RuntimeException e) {
            discard();
            throw e;
        }
    }

    private void discard() {
        if (producer != null) {
            producer.close();
            producer = null;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        discard();
    }
}
