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
 * @param topicIds the id that each of users' topics had then, which a topic that is made again does not have
 * @param epochBase what readers see added to its epochs
 */
public record ViewSpec(
        String applicationId,
        String name,
        Plan plan,
        Map<String, List<Long>> starts,
        Map<String, String> topicIds,
        long epochBase) {
    static final String STORE = "state";

    /** The offset before which the view reads nothing. */
    long start(TopicPartition partition) {
        List<Long> offsets = starts.get(partition.topic());
        return offsets == null ? 0 : offsets.get(partition.partition());
    }

    public String exchangeTopic() {
        return applicationId + "-exchange";
    }

    public String changelogTopic() {
        return applicationId + "-" + STORE + "-changelog";
    }
}
