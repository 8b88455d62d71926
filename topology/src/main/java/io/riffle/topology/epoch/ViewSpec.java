package io.riffle.topology.epoch;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Timing;
import io.riffle.kafka.Partition;
import io.riffle.topology.input.Claim;
import io.riffle.topology.input.Input;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What it takes to run a view.
 *
 * @param starts for each input topic, the offset at which the view starts in each partition that it had then
 * @param topicIds the id that each of users' topics had then, which a topic that is made again does not have
 * @param epochBase it is read only at epochs above this, which lie above those of the definitions that it has replaced
 * @param passesOn whether it forgets its rows once its sink has them
 * @param below what lies under its imports
 */
public record ViewSpec(
        String id,
        String name,
        Plan plan,
        Map<String, List<Long>> starts,
        Map<String, String> topicIds,
        long epochBase,
        Mode mode,
        boolean passesOn,
        Below below) {
    /**
     * What a view rests on through its imports, and theirs.
     * @param topics the first partition of each that those read, or take their markers from
     * @param gated those of them that advance by whole transactions
     * @param epochBase the highest of theirs. Up to that epoch the view may still show definitions that they have replaced
     */
    public record Below(List<Input> topics, Set<Input> gated, long epochBase) {
        public static final Below NOTHING = new Below(List.of(), Set.of(), 0);
    }

    /** Whether a view takes steps. */
    public enum Mode {
        RUNNING,
        PAUSED,
        /** Another definition has taken over. This one never moves again. */
        RETIRED
    }

    /** The first partition of each input topic. */
    public List<Input> topics() {
        return starts.keySet().stream().sorted().map(this::topic).toList();
    }

    /** The first partition of one of them. */
    public Input topic(String name) {
        return new Input(name, topicIds.getOrDefault(name, ""), 0);
    }

    /** Those that advance by whole transactions, and the topics of their markers. */
    public Set<Input> gated() {
        Set<Input> gated = new TreeSet<>();
        for (Node.Source source : plan.sources()) {
            Timing.Markers markers = source.table().timing().markers();
            if (source.table().isTransactional()) {
                gated.add(topic(source.table().topic()));
            }
            if (!markers.equals(Timing.Markers.NONE)) {
                gated.add(new Input(markers.topic(), markers.topicId(), 0));
            }
        }
        return gated;
    }

    /** All topics on which it rests, also through its imports. */
    public List<Input> allTopics() {
        return Stream.of(topics(), gated(), below.topics())
                .flatMap(Collection::stream)
                .distinct()
                .toList();
    }

    /** Whether one of those advances by whole transactions. */
    public boolean isGated(Input topic) {
        return gated().contains(topic)
                || (!starts.containsKey(topic.topic()) && below.gated().contains(topic));
    }

    /** Fresh reads and new sinks want an epoch above this. */
    public long freshAfter() {
        return Math.max(epochBase, below.epochBase());
    }

    /** The bucket that says how far the view has got in a partition. */
    public int bucketOf(Partition partition) {
        return starts.containsKey(partition.topic()) ? partition.index() % width(partition.topic()) : 0;
    }

    private int width(String topic) {
        return Math.min(plan.buckets(), requireNonNull(starts.get(topic)).size());
    }

    /**
     * Streams deals tasks to its threads in turn at first, and in blocks after a restart. Steps of the golden ratio spread
     * neighbouring slots over the threads either way.
     */
    public int taskOf(int bucket, int tasks) {
        long place = plan.slots().get(bucket);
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
            List<Long> all = requireNonNull(starts.get(topic.topic()));
            IntStream.range(0, all.size())
                    .filter(index -> index % width(topic.topic()) == bucket)
                    .forEach(index -> offsets.put(topic.at(index), all.get(index)));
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
