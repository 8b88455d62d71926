package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Table;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.sql.schema.Relation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** How far the tables that a session has changed must have been read for it to see those changes. */
final class OwnWrites {

    private final Cluster cluster;
    private final Map<String, Integer> unasked = new TreeMap<>();
    private final Map<Partition, Long> ends = new HashMap<>();

    OwnWrites(Cluster cluster) {
        this.cluster = cluster;
    }

    void add(Relation written) {
        Table table = requireNonNull(written.table());
        unasked.put(table.topic(), table.partitions());
    }

    /** Whether {@link #floor} has no need to ask Kafka. */
    boolean areKnown() {
        return unasked.isEmpty();
    }

    /** It asks Kafka only the first time after a write. Takes what says whether a topic's table still stands. */
    Map<Partition, Long> floor(Predicate<String> stands) {
        if (!unasked.isEmpty()) {
            ends.keySet().removeIf(partition -> !stands.test(partition.topic()));
            List<Partition> partitions = unasked.entrySet().stream()
                    .filter(topic -> stands.test(topic.getKey()))
                    .flatMap(topic -> Partition.of(topic.getKey(), topic.getValue()).stream())
                    .toList();
            List<Long> offsets = partitions.isEmpty() ? List.of() : cluster.offsets(partitions, Cluster.Bound.END);
            IntStream.range(0, offsets.size()).forEach(place -> ends.put(partitions.get(place), offsets.get(place)));
            unasked.clear();
        }
        return ends;
    }
}
