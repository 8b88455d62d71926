package io.riffle.topology.input;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.kafka.Partition;
import java.util.Comparator;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A partition that views read.
 *
 * @param topicId Kafka's id of a user's topic, since one that is made again has other offsets; empty for an own table's
 */
public record Input(String topic, String topicId, int index) implements Comparable<Input> {
    private static final Comparator<Input> ORDER =
            Comparator.comparing(Input::topic).thenComparing(Input::topicId).thenComparingInt(Input::index);

    public Partition partition() {
        return new Partition(topic, index);
    }

    /** Whether it is of one of Riffle's own tables. */
    public boolean isOwn() {
        return topicId.isEmpty();
    }

    /** Another partition of the topic. The first stands for the topic itself. */
    public Input at(int other) {
        return new Input(topic, topicId, other);
    }

    @Override
    public int compareTo(Input other) {
        return ORDER.compare(this, other);
    }

    /** Writes an offset for each of some inputs: {@code n (topic:text topicId:text index offset)*}, with no text for a repeated topic. */
    public static ByteWriter write(SortedMap<Input, Long> offsets, ByteWriter out) {
        Input before = null;
        out.writeLong(offsets.size());
        for (Map.Entry<Input, Long> entry : offsets.entrySet()) {
            Input input = entry.getKey();
            if (before != null && before.at(input.index).equals(input)) {
                out.writeText("");
            } else {
                out.writeText(input.topic).writeText(input.topicId);
            }
            out.writeLong(input.index).writeLong(entry.getValue());
            before = input;
        }
        return out;
    }

    public static SortedMap<Input, Long> read(ByteReader in) {
        SortedMap<Input, Long> offsets = new TreeMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            String topic = in.readText();
            Input input = topic.isEmpty()
                    ? offsets.lastKey().at(in.readInt())
                    : new Input(topic, in.readText(), in.readInt());
            offsets.put(input, in.readLong());
        }
        return offsets;
    }
}
