package io.riffle.bench.speed;

import io.riffle.app.harness.Topics;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Input topics, and a view of them that goes to an upsert topic.
 *
 * @param flinkQuery the same view in Flink's SQL
 * @param load fills the topics, and adds the rows that the view must end with
 * @param byHand the same view on Kafka Streams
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
        HandWritten.Job byHand) {
    /** A table over the topic of its name. With a key it holds upserts, whose message key is an object. */
    record Input(String name, String columns, String key) {}

    String topic(Input input) {
        return name + "-" + input.name();
    }

    List<String> topics() {
        return inputs.stream().map(this::topic).toList();
    }
}
