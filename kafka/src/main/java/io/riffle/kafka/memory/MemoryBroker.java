package io.riffle.kafka.memory;

import io.riffle.core.error.SqlState;
import io.riffle.core.time.Timeline;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Transactions;
import io.riffle.serdes.Messages;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.config.TopicConfig;

/** The topics, transactional ids and groups that the processes of one {@link Timeline} share. */
public final class MemoryBroker {
    record Stored(String id, List<MemoryLog> logs, Map<String, String> config) {}

    private final Map<String, Stored> topics = new TreeMap<>();
    private final Map<String, Long> writerEpochs = new HashMap<>();
    private final Map<String, Set<String>> groups = new TreeMap<>();
    private final Map<String, Map<Partition, Long>> offsets = new HashMap<>();
    private final Set<Consumer<Partition>> listeners = new LinkedHashSet<>();
    private long topicsMade;

    /** Does nothing if the topic is there. */
    public void createTopic(String topic, int partitions, Map<String, String> config) {
        if (!topics.containsKey(topic)) {
            topics.put(topic, new Stored("topic-" + ++topicsMade, new ArrayList<>(), Map.copyOf(config)));
            addPartitions(topic, partitions);
        }
    }

    public void addPartitions(String topic, int more) {
        Stream.generate(MemoryLog::new).limit(more).forEach(stored(topic).logs()::add);
    }

    public void deleteTopic(String topic) {
        topics.remove(topic);
    }

    public Set<String> topics() {
        return new TreeSet<>(topics.keySet());
    }

    public Optional<Cluster.Topic> describe(String topic) {
        return find(topic)
                .map(found -> new Cluster.Topic(found.id(), found.logs().size()));
    }

    Optional<Stored> find(String topic) {
        return Optional.ofNullable(topics.get(topic));
    }

    private Stored stored(String topic) {
        return find(topic)
                .orElseThrow(() -> SqlState.CONNECTION_FAILURE.error("Kafka: there is no topic \"%s\"", topic));
    }

    MemoryLog log(Partition partition) {
        List<MemoryLog> logs = stored(partition.topic()).logs();
        if (partition.index() >= logs.size()) {
            throw SqlState.CONNECTION_FAILURE.error("Kafka: there is no %s", partition);
        }
        return logs.get(partition.index());
    }

    public long start(Partition partition) {
        return log(partition).start();
    }

    public long end(Partition partition) {
        return log(partition).end();
    }

    public List<Messages.Plain> read(Partition partition, long from, int most) {
        return log(partition).read(from, most);
    }

    public void append(Outgoing message, long timestampMillis) {
        log(message.partition()).append(message, timestampMillis);
        announce(message.partition());
    }

    public void truncate(Partition partition, long before) {
        log(partition).truncate(before);
    }

    /** Compacts all topics that ask for it. */
    public void compact() {
        topics.values().stream()
                .filter(topic -> TopicConfig.CLEANUP_POLICY_COMPACT.equals(
                        topic.config().get(TopicConfig.CLEANUP_POLICY_CONFIG)))
                .forEach(topic -> topic.logs().forEach(MemoryLog::compact));
    }

    public void compact(Partition partition) {
        log(partition).compact();
    }

    /** Fences the writers that had a transactional id, and returns the epoch of the new one. */
    public long fence(String id) {
        return writerEpochs.merge(id, 1L, Long::sum);
    }

    public long writerEpoch(String id) {
        return writerEpochs.getOrDefault(id, 0L);
    }

    /** See {@link Transactions#commit}. */
    public Map<Partition, Long> commit(String id, long epoch, List<Outgoing> messages, long timestampMillis) {
        Set<Partition> touched = new LinkedHashSet<>();
        messages.forEach(message -> touched.add(message.partition()));
        List<MemoryLog> logs = touched.stream().map(this::log).toList();
        if (writerEpoch(id) != epoch) {
            throw SqlState.SERIALIZATION_FAILURE.error("another instance is writing too; nothing was changed");
        }
        Map<Partition, Long> ends = new HashMap<>();
        for (Outgoing message : messages) {
            MemoryLog log = log(message.partition());
            log.append(message, timestampMillis);
            ends.merge(message.partition(), log.end(), Math::max);
        }
        logs.forEach(MemoryLog::skip);
        touched.forEach(this::announce);
        return ends;
    }

    /** What a group has committed. */
    public Map<Partition, Long> offsets(String group) {
        return offsets.computeIfAbsent(group, unused -> new HashMap<>());
    }

    public List<String> members(String group) {
        return List.copyOf(groups.getOrDefault(group, Set.of()));
    }

    public void join(String group, String member) {
        if (groups.computeIfAbsent(group, unused -> new TreeSet<>()).add(member)) {
            rebalance(group);
        }
    }

    /** Takes a member out of some groups, as when its session has ended. None of its tasks can commit any more. */
    public void leave(Predicate<String> which, String member) {
        groups.forEach((group, members) -> {
            if (which.test(group) && members.remove(member)) {
                fence(group + " " + member);
                rebalance(group);
            }
        });
    }

    /** Changes whenever a member has been taken out of a group. */
    public long session(String group, String member) {
        return writerEpoch(group + " " + member);
    }

    /** Has a listener run when a group's members change, until the result is run. */
    public Runnable listenToGroup(String group, Runnable listener) {
        return listen(partition -> {
            if (partition.topic().equals(group)) {
                listener.run();
            }
        });
    }

    private void rebalance(String group) {
        announce(new Partition(group, 0));
    }

    /** Has a listener told of each partition that grows, until the result is run. */
    public Runnable listen(Consumer<Partition> listener) {
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    private void announce(Partition partition) {
        listeners.forEach(listener -> listener.accept(partition));
    }
}
