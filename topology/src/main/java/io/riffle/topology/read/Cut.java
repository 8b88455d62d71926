package io.riffle.topology.read;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.kafka.Partition;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Extent;
import io.riffle.topology.input.Input;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;

/**
 * What readers may know of a pool's clock.
 *
 * <pre>
 * cut = version:byte sequence epoch offsets:extent seen:extent n (view:text epoch)* n (topic:text wait:text)*
 * </pre>
 *
 * @param sequence grows with every change
 * @param epoch the last that has been issued
 * @param offsets what the last tick fixed
 * @param seen how far the clock knows the partitions to reach
 * @param levels the views that are on this cut, or will be once they have completed it, each with the epoch to read it at
 * @param waits by the topic of its markers, what each source that is held waits for
 */
public record Cut(
        long sequence, long epoch, Extent offsets, Extent seen, Map<String, Long> levels, Map<String, String> waits) {
    public static final Cut NONE = new Cut(0, 0, new Extent(), new Extent(), Map.of(), Map.of());

    private static final int VERSION = 1;

    public byte[] toBytes() {
        ByteWriter out =
                new ByteWriter(1024).writeByte(VERSION).writeLong(sequence).writeLong(epoch);
        seen.write(offsets.write(out));
        out.writeAll(levels.entrySet(), level -> out.writeText(level.getKey()).writeLong(level.getValue()));
        return out.writeAll(
                        waits.entrySet(), wait -> out.writeText(wait.getKey()).writeText(wait.getValue()))
                .toBytes();
    }

    public static Cut read(byte[] bytes) {
        ByteReader in = new ByteReader(bytes).expectVersion("another instance's cut", VERSION);
        Cut cut = new Cut(
                in.readLong(), in.readLong(), Extent.read(in), Extent.read(in), new HashMap<>(), new HashMap<>());
        in.readAll(() -> cut.levels.put(in.readText(), in.readLong()));
        in.readAll(() -> cut.waits.put(in.readText(), in.readText()));
        return cut;
    }

    /** The offsets that a view stands for in the partitions on which it rests. */
    public Map<Partition, Long> offsetsOf(ViewSpec view) {
        return offsetsOf(view, offsets.judged());
    }

    /** The offsets that it has read up to. They differ where a transaction is not whole. */
    public Map<Partition, Long> readBy(ViewSpec view) {
        return offsetsOf(view, offsets.admitted());
    }

    private Map<Partition, Long> offsetsOf(ViewSpec view, SortedMap<Input, Long> gated) {
        Map<Partition, Long> found = new HashMap<>();
        for (Input topic : view.allTopics()) {
            Extent.ofTopic(view.isGated(topic) ? gated : offsets.ends(), topic)
                    .forEach((input, offset) -> found.put(input.partition(), offset));
        }
        return found;
    }
}
