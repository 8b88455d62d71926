package io.riffle.topology.input;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * How far some partitions reach. A table that advances by whole transactions is read up to the offsets that are admitted, and then
 * stands for all that has been judged.
 *
 * <pre>
 * extent = ends judged admitted      each as {@link Input#write} has it
 * </pre>
 *
 * @param judged all whole transactions before these offsets are admitted
 * @param admitted where the last whole transaction ends
 */
public record Extent(SortedMap<Input, Long> ends, SortedMap<Input, Long> judged, SortedMap<Input, Long> admitted) {
    public Extent() {
        this(new TreeMap<>(), new TreeMap<>(), new TreeMap<>());
    }

    public static Extent ofEnds(SortedMap<Input, Long> ends) {
        return new Extent(ends, new TreeMap<>(), new TreeMap<>());
    }

    private List<SortedMap<Input, Long>> parts() {
        return List.of(ends, judged, admitted);
    }

    /** Moves on to the offsets of another where those are later, and returns whether any were. */
    public boolean advanceTo(Extent other) {
        return Stream.of(advance(ends, other.ends), advance(judged, other.judged), advance(admitted, other.admitted))
                .toList()
                .contains(true);
    }

    private static boolean advance(Map<Input, Long> offsets, Map<Input, Long> later) {
        boolean any = false;
        for (Map.Entry<Input, Long> each : later.entrySet()) {
            if (each.getValue() > offsets.getOrDefault(each.getKey(), -1L)) {
                offsets.put(each.getKey(), each.getValue());
                any = true;
            }
        }
        return any;
    }

    public Extent copy() {
        return new Extent(new TreeMap<>(ends), new TreeMap<>(judged), new TreeMap<>(admitted));
    }

    /** For each topic, under its first partition, the sums of its offsets. */
    public Extent sums() {
        Extent sums = new Extent();
        for (int part = 0; part < parts().size(); part++) {
            Map<Input, Long> sum = sums.parts().get(part);
            parts().get(part).forEach((input, offset) -> sum.merge(input.at(0), offset, Long::sum));
        }
        return sums;
    }

    /** The offsets of a topic, which is given by its first partition. */
    public static SortedMap<Input, Long> ofTopic(SortedMap<Input, Long> offsets, Input topic) {
        return offsets.subMap(topic, topic.at(Integer.MAX_VALUE));
    }

    public ByteWriter write(ByteWriter out) {
        parts().forEach(offsets -> Input.write(offsets, out));
        return out;
    }

    public static Extent read(ByteReader in) {
        return new Extent(Input.read(in), Input.read(in), Input.read(in));
    }
}
