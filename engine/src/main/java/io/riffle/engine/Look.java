package io.riffle.engine;

import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** One look at where topics end. Hundreds of views may read one topic, and Kafka is asked once for all. Not for use by several threads. */
final class Look {
    private final Cluster cluster;
    private final Map<List<Partition>, Optional<List<Long>>> ends = new HashMap<>();
    private final Map<Map<Partition, Long>, Optional<String>> transactions = new HashMap<>();

    Look(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Nothing if Kafka does not answer soon. */
    Optional<Map<Partition, Long>> ends(List<Partition> partitions) {
        Map<Partition, Long> all = new HashMap<>();
        for (List<Partition> ofTopic : partitions.stream()
                .collect(Collectors.groupingBy(Partition::topic))
                .values()) {
            Optional<List<Long>> found = ends.computeIfAbsent(ofTopic, asked -> cluster.peek(asked, Cluster.Bound.END));
            if (found.isEmpty()) {
                return Optional.empty();
            }
            all.putAll(Running.zip(ofTopic, found.get()));
        }
        return Optional.of(all);
    }

    /** See {@link Cluster#openTransaction}. */
    Optional<String> openTransaction(Map<Partition, Long> before) {
        return transactions.computeIfAbsent(before, cluster::openTransaction);
    }
}
