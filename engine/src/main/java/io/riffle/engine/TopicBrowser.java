package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.topic.TopicSet;
import io.riffle.core.type.TextForm;
import io.riffle.engine.status.TopicMessage;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Messages;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Reads a few messages of a user's topic, for a person to look at. */
record TopicBrowser(CatalogSchema schema) {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final long MAX_BYTES = 4 << 20;
    private static final int MAX_PARTITIONS = 64;

    private static final Comparator<TopicMessage> BY_OFFSET =
            Comparator.comparingLong(each -> each.message().offset());
    private static final Comparator<TopicMessage> BY_TIME = Comparator.<TopicMessage>comparingLong(
                    each -> each.message().timestampMillis())
            .thenComparing(BY_OFFSET)
            .thenComparingInt(TopicMessage::partition);

    /** The newest first. Of a topic with very many partitions it looks at the first ones, unless it is told which. */
    List<TopicMessage> newest(String topic, OptionalInt partition, OptionalLong before, int limit) {
        int count = schema.partitionsOf(TopicSet.checkName(topic))
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("topic %s does not exist", TextForm.quote(topic)));
        if (partition.stream().anyMatch(index -> index < 0 || index >= count)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("partition must be between 0 and %s", count - 1);
        }
        if (before.isPresent() && partition.isEmpty()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("before is an offset, and needs a partition");
        }
        Cluster cluster = schema.cluster();
        List<Partition> partitions = partition.isPresent()
                ? List.of(new Partition(topic, partition.getAsInt()))
                : Partition.of(topic, Math.min(count, MAX_PARTITIONS));
        List<Long> starts = cluster.offsets(partitions, Cluster.Bound.START);
        List<Long> ends = cluster.offsets(partitions, Cluster.Bound.STABLE);
        List<Scan.Range> ranges = new ArrayList<>();
        for (int place = 0; place < partitions.size(); place++) {
            long until = Math.max(0, Math.min(ends.get(place), before.orElse(Long.MAX_VALUE)));
            // Each message may be followed by the marker of its transaction.
            ranges.add(new Scan.Range(partitions.get(place), Math.max(starts.get(place), until - 2L * limit), until));
        }
        NavigableSet<TopicMessage> kept = new TreeSet<>(partition.isPresent() ? BY_OFFSET : BY_TIME);
        long[] bytes = {0};
        Scan.read(
                cluster,
                ranges,
                PATIENCE,
                messages -> messages.plain().forEach(message -> {
                    kept.add(new TopicMessage(messages.partition(), message));
                    bytes[0] += size(message);
                    while (kept.size() > limit || (bytes[0] > MAX_BYTES && kept.size() > 1)) {
                        bytes[0] -= size(requireNonNull(kept.pollFirst()).message());
                    }
                }));
        return List.copyOf(kept.descendingSet());
    }

    private static long size(Messages.Plain message) {
        return Stream.of(message.key(), message.value())
                .filter(Objects::nonNull)
                .mapToLong(part -> part.length)
                .sum();
    }
}
