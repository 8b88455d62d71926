package io.riffle.kafka;

import io.riffle.core.error.SqlState;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;

/** A compacted topic of one partition, whose content means something only as a whole. */
public final class CompactedTopic {
    private CompactedTopic() {}

    /** Makes the topic unless it is there, and returns a consumer at its very first offset that skips no message. */
    public static KafkaConsumer<byte[], byte[]> open(Cluster cluster, String topic) {
        cluster.createTopic(topic, 1, Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT));
        String policy = cluster.cleanupPolicy(topic).orElse(TopicConfig.CLEANUP_POLICY_COMPACT);
        if (!policy.equals(TopicConfig.CLEANUP_POLICY_COMPACT)) {
            throw SqlState.DATA_CORRUPTED.error(
                    "topic %s has cleanup.policy=%s, under which its messages can expire; set it to compact",
                    topic, policy);
        }
        // Compaction leaves a log's start where it is. Only retention or a request to delete moves it.
        long start = cluster.startOffsets(topic, 1).get(0);
        if (start > 0) {
            throw SqlState.DATA_CORRUPTED.error(
                    "topic %s has lost its messages before offset %s; restore it from a copy", topic, start);
        }
        TopicPartition partition = new TopicPartition(topic, 0);
        KafkaConsumer<byte[], byte[]> consumer = cluster.gaplessConsumer();
        consumer.assign(List.of(partition));
        consumer.seek(partition, 0);
        return consumer;
    }
}
