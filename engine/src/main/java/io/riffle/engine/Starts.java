package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.topic.TopicSet;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Messages;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Finds where the reading of a table begins. */
record Starts(Cluster cluster) {
    private static final int OLDEST_MESSAGES = 1000;
    private static final Duration OLDEST_TIMEOUT = Duration.ofSeconds(20);

    /** The entry of a new view, with the offsets from which its plan reads. */
    Entry fix(Entry entry, Plan plan) {
        Map<String, List<Long>> starts = new HashMap<>();
        Map<String, String> ids = new HashMap<>();
        for (Node.Source source : plan.sources()) {
            Table table = source.table();
            if (table.envelope() == Table.Envelope.BATCHES) {
                starts.put(table.topic(), Collections.nCopies(table.partitions(), 0L));
            } else {
                starts.merge(table.topic(), of(table), Starts::earlier);
                ids.put(table.topic(), topicId(table.topic()));
            }
        }
        return entry.reading(starts, ids);
    }

    /** Whether a view's topics are still the ones that it began to read. */
    boolean stillFit(Entry view) {
        return view.topicIds().entrySet().stream()
                .allMatch(topic -> topic.getValue().equals(topicId(topic.getKey())));
    }

    /** For each partition of a user's topic, the first offset that it still has of a table. */
    List<Long> of(Table table) {
        Reading.Start start = table.reading().start();
        if (!start.equals(Reading.Start.EARLIEST) && !start.topicId().equals(topicId(table.topic()))) {
            throw SqlState.DATA_EXCEPTION.error(
                    "%s since table \"%s\" took its start; drop the table and create it again",
                    TopicSet.describeLoss(table.topic()), table.name());
        }
        List<Long> earliest = cluster.startOffsets(table.topic(), table.partitions());
        return IntStream.range(0, earliest.size())
                .mapToObj(partition -> Math.max(earliest.get(partition), start.offset(partition)))
                .toList();
    }

    /** Says what a table lacks, if its messages build on earlier ones and its topic has lost some. */
    Optional<String> lostBeginning(Table table, List<Long> starts) {
        return table.envelope() == Table.Envelope.APPEND
                ? Optional.empty()
                : cut(table, starts, Collections.nCopies(starts.size(), 0L)).stream()
                        .findFirst()
                        .map(partition -> describeCut(table, starts, partition));
    }

    /** The partitions in which a table now starts later than at some offsets, unless compaction alone did that. */
    List<Integer> cut(Table table, List<Long> starts, List<Long> before) {
        List<Integer> cut = IntStream.range(0, Math.min(starts.size(), before.size()))
                .filter(partition -> starts.get(partition)
                        > Math.max(
                                before.get(partition), table.reading().start().offset(partition)))
                .boxed()
                .toList();
        return cut.isEmpty()
                        || (table.isUpserted()
                                && cluster.retention(table.topic()).isCompactedOnly())
                ? List.of()
                : cut;
    }

    static String describeCut(Table table, List<Long> starts, int partition) {
        return "partition %s of topic \"%s\" has lost the messages before offset %s"
                .formatted(partition, table.topic(), starts.get(partition));
    }

    /** The first few messages of each partition that has any. */
    Map<Integer, List<Messages.Plain>> oldestMessages(String topic, List<Long> starts) {
        List<Long> ends = cluster.offsets(Partition.of(topic, starts.size()), Cluster.Bound.STABLE);
        Map<Integer, List<Messages.Plain>> oldest = new TreeMap<>();
        Scan.read(
                cluster,
                Scan.ranges(
                        topic,
                        starts,
                        IntStream.range(0, ends.size())
                                .mapToObj(index -> Math.min(ends.get(index), starts.get(index) + OLDEST_MESSAGES))
                                .toList()),
                OLDEST_TIMEOUT,
                messages -> oldest.computeIfAbsent(messages.partition(), unused -> new ArrayList<>())
                        .addAll(messages.plain()));
        return oldest;
    }

    String topicId(String topic) {
        return cluster.required(topic).id();
    }

    private static List<Long> earlier(List<Long> some, List<Long> others) {
        return IntStream.range(0, Math.min(some.size(), others.size()))
                .mapToObj(partition -> Math.min(some.get(partition), others.get(partition)))
                .toList();
    }
}
