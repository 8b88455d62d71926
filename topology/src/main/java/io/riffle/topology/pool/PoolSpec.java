package io.riffle.topology.pool;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import java.util.HashMap;
import java.util.Map;

/**
 * One generation of a pool. Resizing makes another.
 *
 * @param applicationId names its consumer group, topics and local state
 * @param threads the most that one instance gives it
 */
public record PoolSpec(String applicationId, int tasks, int threads) {
    public static final String STORE = "state";

    /** Only whole segments are purged or compacted, so those are small. */
    public static final Map<String, String> TOPIC_CONFIG = Map.of(
            "segment.bytes", Integer.toString(2 * Cluster.MAX_MESSAGE_BYTES),
            "max.message.bytes", Integer.toString(Cluster.MAX_MESSAGE_BYTES));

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

    public void createTopics(Cluster cluster) {
        Map<String, String> compacted = new HashMap<>(Cluster.COMPACTED);
        compacted.putAll(TOPIC_CONFIG);
        cluster.createTopic(exchangeTopic(), tasks, TOPIC_CONFIG);
        cluster.createTopic(changelogTopic(), tasks, compacted);
    }

    public static SqlException lost(String topic) {
        return SqlState.DATA_CORRUPTED.error(
                "topic \"%s\" has lost messages on which the state of a pool rests; restore it, or have the pool's views read"
                        + " their topics again with ALTER POOL ... START OVER",
                topic);
    }
}
