package io.riffle.compaction.sink;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.util.JsonUtil;

/**
 * The messages that a sink's rows are computed from. Each commit records them in the table, so that a later sink can tell
 * whether its view has lost some of them.
 *
 * @param topics where the reading of each topic began, by the topic's name
 */
public record Inputs(Map<String, Start> topics) {
    public static final Inputs NONE = new Inputs(Map.of());

    private static final String PROPERTY = "riffle.inputs";
    private static final String ID = "id";
    private static final String OFFSETS = "offsets";

    /**
     * Where the reading of a topic began.
     *
     * @param topicId Kafka's, which tells a topic from a later one of the same name
     * @param offsets the first that was read of each partition
     */
    public record Start(String topicId, List<Long> offsets) {
        private boolean covers(Start other) {
            return topicId.equals(other.topicId)
                    && IntStream.range(0, Math.min(offsets.size(), other.offsets.size()))
                            .allMatch(partition -> offsets.get(partition) <= other.offsets.get(partition));
        }
    }

    /** The inputs of a table's rows, if it records them. */
    static Optional<Inputs> of(Table table) {
        return Optional.ofNullable(table.properties().get(PROPERTY))
                .map(text -> JsonUtil.parse(text, json -> {
                    Map<String, Start> topics = new TreeMap<>();
                    json.properties()
                            .forEach(topic -> topics.put(
                                    topic.getKey(),
                                    new Start(
                                            JsonUtil.getString(ID, topic.getValue()),
                                            JsonUtil.getLongList(OFFSETS, topic.getValue()))));
                    return new Inputs(topics);
                }));
    }

    UpdateProperties putOn(UpdateProperties update) {
        ObjectNode json = JsonUtil.mapper().createObjectNode();
        new TreeMap<>(topics)
                .forEach((topic, start) -> start.offsets.forEach(
                        json.putObject(topic).put(ID, start.topicId).putArray(OFFSETS)::add));
        return update.set(PROPERTY, json.toString());
    }

    /** A topic of which other inputs have messages that these lack. */
    Optional<String> lacking(Inputs others) {
        return others.topics.entrySet().stream()
                .filter(topic -> {
                    Start own = topics.get(topic.getKey());
                    return own == null || !own.covers(topic.getValue());
                })
                .map(Map.Entry::getKey)
                .sorted()
                .findFirst();
    }
}
