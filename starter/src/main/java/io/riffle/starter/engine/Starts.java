package io.riffle.starter.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.starter.catalog.Entry;
import io.riffle.topology.streams.Cluster;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Finds where the reading of a table begins. */
record Starts(Cluster cluster) {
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
