package io.riffle.topology.read;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.kafka.Partition;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Input;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What readers may know of a pool's clock.
 *
 * <pre>
 * cut = version:byte sequence epoch offsets seen n (view:text epoch)*
 * </pre>
 *
 * @param sequence grows with every change
 * @param epoch the last that has been issued
 * @param offsets what the last tick fixed
 * @param seen how far the clock knows the partitions to reach
 * @param levels the views that are on this cut, or will be once they have completed it, each with the epoch to read it at
 */
public record Cut(
        long sequence,
        long epoch,
        SortedMap<Input, Long> offsets,
        SortedMap<Input, Long> seen,
        Map<String, Long> levels) {
    public static final Cut NONE = new Cut(0, 0, new TreeMap<>(), new TreeMap<>(), Map.of());

    private static final int VERSION = 1;

    public byte[] toBytes() {
        ByteWriter out =
                new ByteWriter(1024).writeByte(VERSION).writeLong(sequence).writeLong(epoch);
        Input.write(seen, Input.write(offsets, out));
        return out.writeAll(
                        levels.entrySet(),
                        level -> out.writeText(level.getKey()).writeLong(level.getValue()))
                .toBytes();
    }

    public static Cut read(byte[] bytes) {
        ByteReader in = new ByteReader(bytes).expectVersion("another instance's cut", VERSION);
        Cut cut = new Cut(in.readLong(), in.readLong(), Input.read(in), Input.read(in), new HashMap<>());
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            cut.levels.put(in.readText(), in.readLong());
        }
        return cut;
    }

    /** The offsets of the partitions that a view reads, itself or through its imports. */
    public Map<Partition, Long> offsetsOf(ViewSpec view) {
        Map<Partition, Long> found = new HashMap<>();
        for (Input topic : view.allTopics()) {
            offsets.subMap(topic, topic.at(Integer.MAX_VALUE))
                    .forEach((input, offset) -> found.put(input.partition(), offset));
        }
        return found;
    }
}
