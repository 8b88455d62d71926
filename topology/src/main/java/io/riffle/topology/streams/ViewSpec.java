package io.riffle.topology.streams;

import io.riffle.core.plan.Plan;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * What it takes to run a view.
 *
 * @param applicationId names its consumer group, topics and local state
 * @param starts for each input topic, the offset at which the view starts in each partition
 */
public record ViewSpec(String applicationId, String name, Plan plan, Map<String, List<Long>> starts) {
    static final String STORE = "state";

    public String exchangeTopic() {
        return applicationId + "-exchange";
    }

    public String changelogTopic() {
        return applicationId + "-" + STORE + "-changelog";
    }

    List<TopicPartition> inputPartitions() {
        return starts.entrySet().stream()
                .flatMap(topic ->
                        Cluster.partitions(topic.getKey(), topic.getValue().size()).stream())
                .toList();
    }
}
