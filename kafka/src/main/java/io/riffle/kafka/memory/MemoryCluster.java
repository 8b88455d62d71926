package io.riffle.kafka.memory;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Timeline;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.TopicReader;
import io.riffle.kafka.TopicWriter;
import io.riffle.kafka.Transactions;
import io.riffle.serdes.Labels;
import io.riffle.serdes.Partitioners;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;

/** One process's connection to a {@link MemoryBroker}. */
public record MemoryCluster(MemoryBroker broker, Timeline.Process time, Hazards hazards) implements Cluster {
    private MemoryBroker ask() {
        time.checkAlive();
        hazards.beforeRequest();
        time.checkAlive();
        return broker;
    }

    private void change(Consumer<MemoryBroker> request) {
        request.accept(ask());
        hazards.afterChange();
    }

    @Override
    public Optional<Topic> describe(String topic) {
        return ask().describe(topic);
    }

    @Override
    public Optional<String> setting(String topic, String name) {
        String usual = name.equals(TopicConfig.CLEANUP_POLICY_CONFIG) ? TopicConfig.CLEANUP_POLICY_DELETE : null;
        return ask().find(topic).map(found -> found.config().getOrDefault(name, usual));
    }

    @Override
    public Set<String> topics() {
        return ask().topics();
    }

    @Override
    public void createUsersTopic(String topic, int partitions, Map<String, String> config) {
        change(broker -> broker.createTopic(topic, partitions, config));
    }

    @Override
    public void wish(String topic, Map<String, String> config) {
        // There are no segments.
        ask();
    }

    @Override
    public void deleteTopic(String topic) {
        change(broker -> broker.deleteTopic(topic));
    }

    @Override
    public void truncate(Map<Partition, Long> before) {
        change(broker -> before.forEach(broker::truncate));
    }

    @Override
    public List<Long> offsets(List<Partition> partitions, Bound bound) {
        ask();
        return partitions.stream()
                .map(bound == Bound.START ? broker::start : broker::end)
                .toList();
    }

    @Override
    public List<Long> offsetsAt(List<Partition> partitions, long timestampMillis) {
        return partitions.stream()
                .map(partition -> ask().log(partition).firstAt(timestampMillis))
                .toList();
    }

    @Override
    public Optional<List<Long>> peek(List<Partition> partitions, Bound bound) {
        try {
            return Optional.of(offsets(partitions, bound));
        } catch (SqlException e) {
            return Optional.empty();
        }
    }

    @Override
    public TopicReader reader(String name, boolean follows, TopicReader.Receiver receiver) {
        return new MemoryReader(name, broker, time, hazards, receiver);
    }

    @Override
    public CompletableFuture<Void> send(Outgoing message) {
        try {
            change(broker -> broker.append(message, time.wallMillis()));
            return CompletableFuture.completedFuture(null);
        } catch (SqlException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    @Override
    public Transactions transactions(String id, Duration timeout) {
        long epoch = ask().fence(id);
        return new Transactions() {
            @Override
            public Map<Partition, Long> commit(Iterable<Outgoing> messages) {
                List<Outgoing> all = new ArrayList<>();
                messages.forEach(all::add);
                Map<Partition, Long> ends = ask().commit(id, epoch, all, time.wallMillis());
                try {
                    hazards.afterChange();
                } catch (SqlException e) {
                    throw SqlState.STATEMENT_COMPLETION_UNKNOWN.error(
                            "Kafka did not confirm the commit: %s", e.detail());
                }
                return ends;
            }

            @Override
            public void close() {
                // Nothing is written before its commit.
            }
        };
    }

    @Override
    public TopicWriter writer(String id, String topic) {
        Transactions transactions = transactions(id, Duration.ZERO);
        List<Outgoing> open = new ArrayList<>();
        return new TopicWriter() {
            @Override
            public void begin() {
                open.clear();
            }

            @Override
            public Bundle bundle(int partitions) {
                return bundleOf(topic, partitions, open);
            }

            @Override
            public void sendElsewhere(Outgoing message) {
                open.add(message);
            }

            @Override
            public void commit() {
                transactions.commit(open);
            }

            @Override
            public void close() {
                transactions.close();
            }
        };
    }

    private static TopicWriter.Bundle bundleOf(String topic, int partitions, List<Outgoing> transaction) {
        List<Outgoing> messages = new ArrayList<>();
        return new TopicWriter.Bundle() {
            @Override
            public void add(
                    @Nullable Integer partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels) {
                int chosen = partition != null ? partition : key == null ? 0 : partitionOf(key, partitions);
                messages.add(new Outgoing(new Partition(topic, chosen), key, value, labels));
            }

            @Override
            public void send() {
                transaction.addAll(messages);
            }
        };
    }

    /** Where Kafka's Java producer puts a key. */
    public static int partitionOf(byte[] key, int partitions) {
        return Partitioners.ofJavaClient(key, partitions);
    }

    @Override
    public void abortTransaction(String id) {
        // None is ever open.
        ask();
    }

    @Override
    public Optional<String> openTransaction(Map<Partition, Long> before) {
        return Optional.empty();
    }

    @Override
    public void checkUsable(String topic, String group) {
        // Everything is allowed.
    }

    @Override
    public boolean hasMembers(String group) {
        return !ask().members(group).isEmpty();
    }

    @Override
    public void commitOffsets(String group, Map<Partition, Long> offsets) {
        ask().offsets(group).putAll(offsets);
    }

    @Override
    public void deleteGroup(String group) {
        ask().offsets(group).clear();
        change(broker -> broker.members(group).forEach(member -> broker.leave(group::equals, member)));
    }
}
