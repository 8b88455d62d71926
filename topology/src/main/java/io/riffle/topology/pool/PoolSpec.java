package io.riffle.topology.pool;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Messages;
import io.riffle.topology.epoch.Letter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * One generation of a pool. Resizing makes another.
 *
 * @param applicationId names its consumer group, topics and local state
 * @param threads the most that one instance gives it
 */
public record PoolSpec(String applicationId, int tasks, int threads) {
    public static final String STORE = "state";

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** Only whole segments are purged or compacted, so those are small and end soon. */
    private static final Map<String, String> TOPIC_CONFIG = Map.of(
            "segment.bytes",
            Integer.toString(32 << 20),
            "segment.ms",
            Long.toString(Duration.ofMinutes(10).toMillis()));

    public String exchangeTopic() {
        return applicationId + "-exchange";
    }

    public String changelogTopic() {
        return applicationId + "-" + STORE + "-changelog";
    }

    public Partition exchange(int task) {
        return new Partition(exchangeTopic(), task);
    }

    public Partition changelog(int task) {
        return new Partition(changelogTopic(), task);
    }

    /**
     * Makes its topics so that they can be told from ones that were deleted and made again: each task has an entry from the
     * start, and each exchange partition begins with an empty envelope, which nobody else writes.
     */
    public void createTopics(Cluster cluster) {
        Map<String, String> compacted = new HashMap<>(Cluster.COMPACTED);
        compacted.putAll(TOPIC_CONFIG);
        cluster.createTopic(exchangeTopic(), tasks, TOPIC_CONFIG);
        cluster.createTopic(changelogTopic(), tasks, compacted);
        List<CompletableFuture<Void>> sent = new ArrayList<>();
        Map<Partition, Long> starts = new HashMap<>();
        for (int task = 0; task < tasks; task++) {
            sent.add(cluster.send(new Outgoing(exchange(task), null, Letter.emptyEnvelope())));
            sent.add(cluster.send(new Outgoing(changelog(task), Task.OFFSET_KEY, Task.offsetEntry(1))));
            starts.put(exchange(task), 1L);
        }
        sent.forEach(Cluster::await);
        cluster.truncate(starts);
    }

    /** Throws unless a task that has read its exchange partition up to an offset, or has no entry and so 0, can go on. */
    public void checkNothingLost(Cluster cluster, int task, long offset) {
        if (offset == 0) {
            throw lost(changelogTopic());
        }
        long start = cluster.offset(exchange(task), Cluster.Bound.START);
        if (offset < start
                || offset > cluster.offset(exchange(task), Cluster.Bound.END)
                || (start == 0 && !hasFirstEnvelope(cluster, task))) {
            throw lost(exchangeTopic());
        }
    }

    /** A broker that was killed may have forgotten that it deleted this. */
    private boolean hasFirstEnvelope(Cluster cluster, int task) {
        List<Messages.Plain> first = new ArrayList<>();
        Scan.read(
                cluster,
                List.of(new Scan.Range(exchange(task), 0, 1)),
                PATIENCE,
                messages -> first.addAll(messages.plain()));
        return first.stream().anyMatch(message -> Arrays.equals(message.value(), Letter.emptyEnvelope()));
    }

    static SqlException lost(String topic) {
        return SqlState.DATA_CORRUPTED.error(
                "topic \"%s\" has lost messages on which the state of a pool rests; restore it, or have the pool's views read"
                        + " their topics again with ALTER POOL ... START OVER",
                topic);
    }
}
