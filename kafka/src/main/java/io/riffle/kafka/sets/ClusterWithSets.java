package io.riffle.kafka.sets;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Time;
import io.riffle.core.topic.TopicSet;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.TopicReader;
import io.riffle.kafka.TopicWriter;
import io.riffle.kafka.Transactions;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.TopicConfig;

/**
 * A cluster in which each {@link TopicSet} can be read as one topic. That has the partitions of all the set's topics, and so gains
 * partitions when a topic comes. It has at least one, which is empty until the first topic does.
 */
public final class ClusterWithSets implements Cluster {
    private final Cluster cluster;
    private final Membership membership;
    private final Map<String, Membership.Layout> layouts = new ConcurrentHashMap<>();
    private final Set<SetReader> readers = ConcurrentHashMap.newKeySet();

    /** Takes the topic that records the sets' partitions, which is made with the first set, and what tells the topics that none may have. */
    public ClusterWithSets(Cluster cluster, String topic, Predicate<String> isInternal) {
        this.cluster = cluster;
        this.membership = new Membership(cluster, topic, isInternal);
    }

    @Override
    public Optional<Topic> describe(String topic) {
        return TopicSet.named(topic)
                .map(this::refresh)
                .map(layout ->
                        new Topic(layout.id(), Math.max(1, layout.partitions().size())))
                .or(() -> cluster.describe(topic));
    }

    /** Of two answers that cross, the one with more partitions is the later. */
    private Membership.Layout refresh(TopicSet set) {
        Membership.Layout layout = membership.refresh(set);
        layouts.merge(
                set.name(),
                layout,
                (before, now) -> before.id().equals(now.id())
                                && before.partitions().size() > now.partitions().size()
                        ? before
                        : now);
        readers.forEach(SetReader::retry);
        return layout;
    }

    /** The topics that a table reads under a name. */
    public List<String> topicsOf(String name) {
        return TopicSet.named(name).map(set -> refresh(set).topics()).orElse(List.of(name));
    }

    /** The partitions that a table reads under a name, as far as they are known without asking. */
    public List<Partition> knownPartitions(String name, int atLeast) {
        Membership.Layout known = layouts.get(name);
        return Partition.of(
                name, Math.max(atLeast, known == null ? 0 : known.partitions().size()));
    }

    /** For a set, the setting under which its topics lose the most. */
    @Override
    public Optional<String> setting(String topic, String name) {
        if (TopicSet.named(topic).isEmpty()) {
            return cluster.setting(topic, name);
        }
        Membership.Layout known = layouts.get(topic);
        List<Optional<String>> all = (known == null ? topicsOf(topic) : known.topics())
                .stream().map(member -> cluster.setting(member, name)).toList();
        if (all.isEmpty() || all.contains(Optional.<String>empty())) {
            return Optional.empty();
        }
        Stream<String> values = all.stream().flatMap(Optional::stream);
        return Optional.of(
                name.equals(TopicConfig.CLEANUP_POLICY_CONFIG)
                        ? values.flatMap(policy -> Stream.of(policy.split(",", -1)))
                                .distinct()
                                .collect(Collectors.joining(","))
                        : Long.toString(values.mapToLong(Long::parseLong)
                                .filter(limit -> limit >= 0)
                                .min()
                                .orElse(-1)));
    }

    @Override
    public List<Long> offsets(List<Partition> partitions, Bound bound) {
        return ofOrigins(partitions, origins -> Optional.of(cluster.offsets(origins, bound)))
                .orElseThrow();
    }

    @Override
    public List<Long> offsetsAt(List<Partition> partitions, long timestampMillis) {
        return ofOrigins(partitions, origins -> Optional.of(cluster.offsetsAt(origins, timestampMillis)))
                .orElseThrow();
    }

    @Override
    public Optional<List<Long>> peek(List<Partition> partitions, Bound bound) {
        try {
            return ofOrigins(partitions, origins -> cluster.peek(origins, bound));
        } catch (SqlException e) {
            return Optional.empty();
        }
    }

    @Override
    public Optional<String> openTransaction(Map<Partition, Long> before) {
        return cluster.openTransaction(ofOrigins(before));
    }

    private Map<Partition, Long> ofOrigins(Map<Partition, Long> offsets) {
        Map<Partition, Long> origins = new HashMap<>();
        offsets.forEach((partition, offset) -> origin(partition).ifPresent(origin -> origins.put(origin, offset)));
        return origins;
    }

    /** A partition that has none behind it is empty. */
    private Optional<List<Long>> ofOrigins(
            List<Partition> partitions, Function<List<Partition>, Optional<List<Long>>> ask) {
        for (Partition partition : partitions) {
            Membership.Layout known = layouts.get(partition.topic());
            if (known == null
                    || partition.index() >= Math.max(1, known.partitions().size())) {
                TopicSet.named(partition.topic()).ifPresent(this::refresh);
            }
        }
        List<Optional<Partition>> origins =
                partitions.stream().map(this::origin).toList();
        return ask.apply(origins.stream().flatMap(Optional::stream).toList()).map(found -> {
            Iterator<Long> next = found.iterator();
            return origins.stream()
                    .map(origin -> origin.isPresent() ? next.next() : 0L)
                    .toList();
        });
    }

    /** A partition as Kafka knows it, or nothing if a set has none there yet. It never waits. */
    public Optional<Partition> origin(Partition partition) {
        return TopicSet.named(partition.topic()).isEmpty()
                ? Optional.of(partition)
                : Optional.ofNullable(layouts.get(partition.topic())).flatMap(layout -> layout.at(partition.index()));
    }

    @Override
    public TopicReader reader(String name, boolean follows, TopicReader.Receiver receiver) {
        SetReader reader =
                new SetReader(each -> cluster.reader(name, follows, each), this::origin, readers::remove, receiver);
        readers.add(reader);
        return reader;
    }

    @Override
    public Time time() {
        return cluster.time();
    }

    @Override
    public Set<String> topics() {
        return cluster.topics();
    }

    @Override
    public void createUsersTopic(String topic, int partitions, Map<String, String> config) {
        cluster.createUsersTopic(topic, partitions, config);
    }

    @Override
    public void deleteTopic(String topic) {
        cluster.deleteTopic(topic);
    }

    @Override
    public void truncate(Map<Partition, Long> before) {
        cluster.truncate(before);
    }

    @Override
    public CompletableFuture<Void> send(Outgoing message) {
        return cluster.send(message);
    }

    @Override
    public Transactions transactions(String id, Duration timeout) {
        return cluster.transactions(id, timeout);
    }

    @Override
    public TopicWriter writer(String id, String topic) {
        return cluster.writer(id, topic);
    }

    @Override
    public void abortTransaction(String id) {
        cluster.abortTransaction(id);
    }

    @Override
    public boolean hasMembers(String group) {
        return cluster.hasMembers(group);
    }

    @Override
    public void commitOffsets(String group, Map<Partition, Long> offsets) {
        cluster.commitOffsets(group, ofOrigins(offsets));
    }

    @Override
    public void deleteGroup(String group) {
        cluster.deleteGroup(group);
    }

    @Override
    public void wish(String topic, Map<String, String> config) {
        cluster.wish(topic, config);
    }

    @Override
    public void checkUsable(String topic, String group) {
        cluster.checkUsable(topic, group);
    }
}
