package io.riffle.kafka;

import java.util.List;
import java.util.stream.IntStream;

/** A partition of a topic. */
public record Partition(String topic, int index) {
    public static List<Partition> of(String topic, int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> new Partition(topic, index))
                .toList();
    }

    @Override
    public String toString() {
        return "partition %s of topic \"%s\"".formatted(index, topic);
    }
}
