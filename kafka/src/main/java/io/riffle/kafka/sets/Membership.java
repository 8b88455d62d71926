package io.riffle.kafka.sets;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.topic.TopicSet;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Messages;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Gives each partition of a {@link TopicSet}'s topics its index in the set. Views store their positions under those, so an index is never
 * given again, and all instances must agree on it. It is the place at which the partition first appears, among those of its set, in a
 * topic that anybody appends to and nobody changes.
 *
 * <pre>
 * message = version set:text topic:text topicId:text partition
 * </pre>
 */
final class Membership {
    private static final int VERSION = 1;
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private record Member(Partition partition, String topicId) {}

    /**
     * A set as it is now.
     *
     * @param id changes when one of its topics is deleted
     * @param partitions in the order of their indexes, with nothing in the places of deleted ones
     */
    record Layout(String id, List<Optional<Partition>> partitions) {
        Optional<Partition> at(int index) {
            return index < partitions.size() ? partitions.get(index) : Optional.empty();
        }

        List<String> topics() {
            return partitions.stream()
                    .flatMap(Optional::stream)
                    .map(Partition::topic)
                    .distinct()
                    .toList();
        }
    }

    private final Cluster cluster;
    private final Partition log;
    private final Predicate<String> isInternal;
    private final Map<String, Set<Member>> members = new HashMap<>();
    private String logId = "";
    private long position;

    Membership(Cluster cluster, String topic, Predicate<String> isInternal) {
        this.cluster = cluster;
        this.log = new Partition(topic, 0);
        this.isInternal = isInternal;
    }

    /** Asks Kafka, and gives indexes to the partitions that are new. */
    Layout refresh(TopicSet set) {
        String id = catchUp();
        Map<String, Optional<Cluster.Topic>> found = new TreeMap<>();
        Function<String, Optional<Cluster.Topic>> describe = topic -> found.computeIfAbsent(topic, cluster::describe);
        Set<Member> known = new HashSet<>(membersOf(set));
        List<CompletableFuture<Void>> sent = cluster.topics().stream()
                .filter(isInternal.negate().and(set.members()))
                .sorted()
                .flatMap(name -> describe.apply(name).stream()
                        .flatMap(topic -> Partition.of(name, topic.partitions()).stream()
                                .map(each -> new Member(each, topic.id()))))
                .filter(member -> !known.contains(member))
                .map(member -> cluster.send(message(set, member)))
                .toList();
        if (!sent.isEmpty()) {
            sent.forEach(Cluster::await);
            id = catchUp();
        }
        List<Optional<Partition>> partitions = membersOf(set).stream()
                .map(member -> describe.apply(member.partition().topic())
                        .filter(topic -> topic.id().equals(member.topicId()))
                        .map(topic -> member.partition()))
                .toList();
        return new Layout(
                id + "-" + partitions.stream().filter(Optional::isEmpty).count(), partitions);
    }

    private synchronized List<Member> membersOf(TopicSet set) {
        return List.copyOf(members.getOrDefault(set.name(), Set.of()));
    }

    private Outgoing message(TopicSet set, Member member) {
        return new Outgoing(
                log,
                null,
                new ByteWriter(128)
                        .writeByte(VERSION)
                        .writeText(set.name())
                        .writeText(member.partition().topic())
                        .writeText(member.topicId())
                        .writeLong(member.partition().index())
                        .toBytes());
    }

    /** Returns the id of the log. One that is made again gives other indexes, and so the views that had the old ones fail. */
    private String catchUp() {
        String id = cluster.describe(log.topic())
                .orElseGet(() -> {
                    cluster.createTopic(log.topic(), 1, Map.of());
                    return cluster.required(log.topic());
                })
                .id();
        long from = positionIn(id);
        long end = cluster.offset(log, Cluster.Bound.END);
        List<Messages.Plain> added = new ArrayList<>();
        Scan.read(
                cluster, List.of(new Scan.Range(log, from, end)), PATIENCE, messages -> added.addAll(messages.plain()));
        apply(added, end);
        return id;
    }

    private synchronized long positionIn(String id) {
        if (!id.equals(logId)) {
            members.clear();
            position = 0;
            logId = id;
        }
        return position;
    }

    private synchronized void apply(List<Messages.Plain> added, long end) {
        for (Messages.Plain message : added) {
            ByteReader in =
                    new ByteReader(requireNonNull(message.value())).expectVersion("member of a set of topics", VERSION);
            Set<Member> ofSet = members.computeIfAbsent(in.readText(), set -> new LinkedHashSet<>());
            String topic = in.readText();
            String topicId = in.readText();
            ofSet.add(new Member(new Partition(topic, in.readInt()), topicId));
        }
        position = Math.max(position, end);
    }
}
