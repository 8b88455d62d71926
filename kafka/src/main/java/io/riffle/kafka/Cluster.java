package io.riffle.kafka;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Time;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;

/** A Kafka cluster, as far as Riffle uses it outside Streams. Failures are {@link SqlException}s. */
public interface Cluster {
    /** The most that a row, or a message of a sink, may have. In Riffle's own topics a large value travels in parts. */
    int MAX_MESSAGE_BYTES = 64 << 20;

    /** For a topic that keeps each key's last message. Only whole segments are compacted, so those are small. */
    Map<String, String> COMPACTED = Map.of(
            TopicConfig.CLEANUP_POLICY_CONFIG,
            TopicConfig.CLEANUP_POLICY_COMPACT,
            TopicConfig.SEGMENT_BYTES_CONFIG,
            Integer.toString(4 << 20));

    /** A topic that is made again has another id. */
    record Topic(String id, int partitions) {}

    /** A place in a partition. */
    enum Bound {
        START,
        /** As far as a reader can get now: before any open transaction. It can miss one that has just committed. */
        STABLE,
        /** The high watermark. */
        END
    }

    Time time();

    Optional<Topic> describe(String topic);

    /** Nothing if it may not be asked for. */
    Optional<String> setting(String topic, String name);

    Set<String> topics();

    /**
     * Throws unless the brokers are new enough, and the account has all that Riffle needs on one of its topics, on the transactional id of
     * that name, and on a group.
     */
    void checkUsable(String topic, String group);

    /** Names a producer's transaction that has kept readers from some offsets for a while, if Kafka says so soon. */
    Optional<String> openTransaction(Map<Partition, Long> before);

    /** Creates a topic unless it is there. All settings but its cleanup policy and retention are wishes, which the cluster may refuse. */
    void createUsersTopic(String topic, int partitions, Map<String, String> config);

    /** Changes settings of a topic, unless the cluster refuses them. */
    void wish(String topic, Map<String, String> config);

    void deleteTopic(String topic);

    /** Deletes the messages before some offsets. */
    void truncate(Map<Partition, Long> before);

    List<Long> offsets(List<Partition> partitions, Bound bound);

    /** In each partition, the offset of the first message whose timestamp is not before a time, or else its end. */
    List<Long> offsetsAt(List<Partition> partitions, long timestampMillis);

    /** As {@link #offsets}, for a status that should not wait: nothing if Kafka does not answer soon. */
    Optional<List<Long>> peek(List<Partition> partitions, Bound bound);

    /** Takes whether it is to wait at the ends of its partitions for more. One that does is slow to turn to another. */
    TopicReader reader(String name, boolean follows, TopicReader.Receiver receiver);

    /** Writes a message outside any transaction. Those to one partition keep their order. */
    CompletableFuture<Void> send(Outgoing message);

    /** Fences all earlier writers with the id, and ends their transactions. */
    Transactions transactions(String id, Duration timeout);

    /** Fences all earlier writers with the id, and ends their transactions. */
    TopicWriter writer(String id, String topic);

    /** Aborts the transaction that has an id, if one is open. */
    void abortTransaction(String id);

    boolean hasMembers(String group);

    void deleteGroup(String group);

    /** Sets the offsets of a consumer group that has no members. */
    void commitOffsets(String group, Map<Partition, Long> offsets);

    /** Creates a topic whose messages never expire, unless it is there. */
    default void createTopic(String topic, int partitions, Map<String, String> config) {
        Map<String, String> all = new HashMap<>(config);
        all.putIfAbsent(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE);
        all.put(TopicConfig.RETENTION_MS_CONFIG, "-1");
        all.put(TopicConfig.RETENTION_BYTES_CONFIG, "-1");
        // A broker refuses timestamps that are far from its clock, unless it sets them itself.
        all.put(TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG, "LogAppendTime");
        // Kafka's default, which a broker may have lowered.
        all.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, "1048588");
        createUsersTopic(topic, partitions, all);
    }

    default Topic required(String topic) {
        return describe(topic).orElseThrow(() -> SqlState.UNDEFINED_OBJECT.error("topic \"%s\" does not exist", topic));
    }

    default Optional<Integer> partitionCount(String topic) {
        return describe(topic).map(Topic::partitions);
    }

    default List<Long> startOffsets(String topic, int partitions) {
        return offsets(Partition.of(topic, partitions), Bound.START);
    }

    default List<Long> endOffsets(String topic, int partitions) {
        return offsets(Partition.of(topic, partitions), Bound.END);
    }

    default long offset(Partition partition, Bound bound) {
        return offsets(List.of(partition), bound).get(0);
    }

    /** Whether a topic has no messages, either because none were written or because all were deleted. */
    default boolean isEmpty(String topic, int partitions) {
        return startOffsets(topic, partitions).equals(endOffsets(topic, partitions));
    }

    default Retention retention(String topic) {
        return new Retention(this, topic);
    }

    /** Whether a failure says only that Kafka or another instance could not be had just then. */
    static boolean isPassing(SqlException failure) {
        return switch (failure.state()) {
            case CONNECTION_FAILURE -> !(failure.getCause() instanceof AuthorizationException);
            case CANNOT_CONNECT_NOW, QUERY_CANCELED, SERIALIZATION_FAILURE, STATEMENT_COMPLETION_UNKNOWN, IO_ERROR ->
                true;
            default -> false;
        };
    }

    /** Whether a failure says that no broker has answered, as opposed to one having refused. */
    static boolean isAway(SqlException failure) {
        return failure.getCause() instanceof RetriableException;
    }

    /** Waits for a message that was {@linkplain #send sent}. */
    static void await(CompletableFuture<Void> sent) {
        try {
            sent.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof SqlException cause ? cause : e;
        }
    }
}
