package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.serdes.Messages;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Finds where the reading of a table begins. */
record Starts(Cluster cluster) {
    private static final int OLDEST_MESSAGES = 1000;
    private static final Duration OLDEST_TIMEOUT = Duration.ofSeconds(3);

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
                    "topic \"%s\" was deleted and made again since table \"%s\" took its start; create the table again",
                    table.topic(), table.name());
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
        return cut.isEmpty() || (table.isUpserted() && cluster.isCompactedOnly(table.topic())) ? List.of() : cut;
    }

    static String describeCut(Table table, List<Long> starts, int partition) {
        return "partition %s of topic \"%s\" has lost the messages before offset %s"
                .formatted(partition, table.topic(), starts.get(partition));
    }

    /** The first few messages of each partition that has any, as far as they can be read soon. */
    Map<Integer, List<Messages.Plain>> oldestMessages(String topic, List<Long> starts) {
        List<Long> ends = cluster.endOffsets(topic, starts.size());
        List<TopicPartition> open = new ArrayList<>(Cluster.partitions(topic, starts.size()));
        Map<Integer, List<Messages.Plain>> oldest = new HashMap<>();
        KafkaConsumer<byte[], byte[]> consumer = cluster.consumer();
        try {
            consumer.assign(open);
            open.forEach(partition -> consumer.seek(partition, starts.get(partition.partition())));
            Instant deadline = Instant.now().plus(OLDEST_TIMEOUT);
            while (!open.isEmpty() && Instant.now().isBefore(deadline)) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(100))) {
                    List<Messages.Plain> first =
                            oldest.computeIfAbsent(record.partition(), unused -> new ArrayList<>());
                    if (first.size() < OLDEST_MESSAGES) {
                        first.add(
                                new Messages.Plain(record.offset(), record.timestamp(), record.key(), record.value()));
                    }
                }
                List<TopicPartition> done = open.stream()
                        .filter(partition -> consumer.position(partition) >= ends.get(partition.partition())
                                || oldest.getOrDefault(partition.partition(), List.of())
                                                .size()
                                        == OLDEST_MESSAGES)
                        .toList();
                consumer.pause(done);
                open.removeAll(done);
            }
            return oldest;
        } catch (KafkaException e) {
            throw Cluster.failure(e);
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    String topicId(String topic) {
        return cluster.describe(topic)
                .orElseThrow(() -> SqlState.UNDEFINED_OBJECT.error("topic \"%s\" does not exist", topic))
                .topicId()
                .toString();
    }

    private static List<Long> earlier(List<Long> some, List<Long> others) {
        return IntStream.range(0, Math.min(some.size(), others.size()))
                .mapToObj(partition -> Math.min(some.get(partition), others.get(partition)))
                .toList();
    }
}
