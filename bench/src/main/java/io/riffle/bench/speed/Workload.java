package io.riffle.bench.speed;

import io.riffle.app.harness.Topics;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Input topics, and a view of them that goes to a topic.
 *
 * @param flinkQuery the same view in Flink's SQL
 * @param key of an upsert topic; empty if the view only gains rows, which are then appended
 * @param load makes and fills the topics, and adds the rows that the view must end with
 * @param byHand the same view on Kafka Streams, if it has been written
 */
record Workload(
        String name,
        List<Input> inputs,
        String query,
        String flinkQuery,
        String columns,
        String key,
        long messages,
        BiConsumer<Topics, Digest> load,
        HandWritten.@Nullable Job byHand) {
    /** A table over a topic. With a key it holds upserts or Debezium's events, whose message key is an object. */
    record Input(String topic, String columns, String flinkColumns, String key, boolean isDebezium) {
        Input(String topic, String columns, String key) {
            this(topic, columns, columns, key, false);
        }

        /** What follows the topic's last dash. */
        String name() {
            return topic.substring(topic.lastIndexOf('-') + 1);
        }
    }

    /** What follows an input's columns in both engines: a watermark, if the query has windows of it. */
    String watermarkOf(Input input) {
        Matcher window = Pattern.compile("TABLE " + input.name() + "\\b[^,]*, DESCRIPTOR\\((\\w+)")
                .matcher(flinkQuery);
        return window.find() ? ", WATERMARK FOR %1$s AS %1$s - INTERVAL '4' SECOND".formatted(window.group(1)) : "";
    }

    List<String> topics() {
        return inputs.stream().map(Input::topic).toList();
    }
}
