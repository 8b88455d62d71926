package io.riffle.topology.epoch;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.kafka.Partition;
import io.riffle.topology.input.Claim;
import io.riffle.topology.input.Input;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What it takes to run a view.
 *
 * @param starts for each input topic, the offset at which the view starts in each partition that it had then
 * @param topicIds the id that each of users' topics had then, which a topic that is made again does not have
 * @param epochBase it is read only at epochs above this, which lie above those of the definitions that it has replaced
 * @param passesOn whether it forgets its rows once its sink has them
 */
public record ViewSpec(
        String id,
        String name,
        Plan plan,
        Map<String, List<Long>> starts,
        Map<String, String> topicIds,
        long epochBase,
        Mode mode,
        boolean passesOn) {
    /** Whether a view takes steps. */
    public enum Mode {
        RUNNING,
        PAUSED,
        /** Another definition has taken over. This one never moves again. */
        RETIRED
    }

    /** The first partition of each input topic. */
    public List<Input> topics() {
        return starts.keySet().stream()
                .sorted()
                .map(topic -> new Input(topic, topicIds.getOrDefault(topic, ""), 0))
                .toList();
    }

    public int bucketOf(Partition partition) {
        return partition.index() % width(partition.topic());
    }

    private int width(String topic) {
        return requireNonNull(starts.get(topic)).size();
    }

    /**
     * Views of one topic lie in the same tasks, so that one instance fetches each partition. Others are spread. Streams
     * deals tasks to its threads in turn at first, and in blocks after a restart; steps of the golden ratio spread a
     * view's buckets over the threads either way.
     */
    public int taskOf(int bucket, int tasks) {
        String anchor = starts.isEmpty() ? id : Collections.min(starts.keySet());
        long place = (long) anchor.hashCode() * (starts.isEmpty() ? 1 : width(anchor)) + bucket;
        int step = (tasks * 618 + 999) / 1000;
        while (gcd(step, tasks) > 1) {
            step++;
        }
        return Math.floorMod(place * step, tasks);
    }

    private static int gcd(int one, int other) {
        return other == 0 ? one : gcd(other, one % other);
    }

    /** Where a bucket starts to read. */
    public SortedMap<Input, Long> startsOf(int bucket) {
        SortedMap<Input, Long> offsets = new TreeMap<>();
        for (Input topic : topics()) {
            if (bucket < width(topic.topic())) {
                offsets.put(
                        topic.at(bucket),
                        requireNonNull(starts.get(topic.topic())).get(bucket));
            }
        }
        return offsets;
    }

    List<Claim> claimsOf(int bucket) {
        List<Claim> claims = new ArrayList<>();
        for (Input topic : topics()) {
            List<Node.Source> sources = plan.sources().stream()
                    .filter(source -> source.table().topic().equals(topic.topic()))
                    .toList();
            if (bucket < width(topic.topic())) {
                boolean fixed = !sources.stream().allMatch(source -> plan.takesMorePartitions(source.table()));
                claims.add(new Claim(topic, bucket, width(topic.topic()), fixed, sources));
            }
        }
        return claims;
    }
}
