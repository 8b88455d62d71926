package io.riffle.topology.time;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;

/**
 * What a bucket remembers of event time. Each bucket tells all others its {@link Fronts} when it closes an epoch, and steps that only
 * once it has heard them all. So an epoch's watermarks are those of its own cut, and the same in every bucket.
 *
 * <pre>
 * watermarks = n (table:text n (partition mark)*)* time heard fronts fronts floors n (epoch watermarks)*
 * </pre>
 */
public final class Watermarks {
    /** By table, those of the bucket's own partitions. */
    final SortedMap<String, SortedMap<Integer, Mark>> marks = new TreeMap<>();

    /** The time of the last epoch that the bucket has closed. */
    long timeMillis;

    /** Those of all buckets in the last epoch that is settled. */
    Fronts last = new Fronts();

    /** Those of the tables that the view itself reads. They never go back. */
    final SortedMap<String, Watermark> floors = new TreeMap<>();

    private Fronts gathered = new Fronts();
    private int heard;
    private final NavigableMap<Long, SortedMap<String, Watermark>> byEpoch = new TreeMap<>();

    /** Takes what one of so many buckets says of an epoch. A view has only one that is not complete. Returns what all have said, once they have. */
    public Optional<Fronts> hear(long epoch, Fronts fronts, int buckets) {
        gathered.add(fronts);
        if (++heard < buckets) {
            return Optional.empty();
        }
        gathered.read()
                .forEach((table, front) -> floors.merge(
                        table,
                        front.watermark(table),
                        (before, now) -> new Watermark(Math.max(before.micros(), now.micros()), now.heldBy())));
        SortedMap<String, Watermark> settled = new TreeMap<>(floors);
        gathered.imported().forEach((table, watermark) -> settled.merge(table, watermark, Watermark::least));
        byEpoch.put(epoch, settled);
        last = gathered;
        gathered = new Fronts();
        heard = 0;
        return Optional.of(last);
    }

    public boolean isSettled(long epoch) {
        return byEpoch.containsKey(epoch);
    }

    /** Nothing for an epoch that is not kept. */
    public SortedMap<String, Watermark> at(long epoch) {
        return byEpoch.getOrDefault(epoch, Collections.emptySortedMap());
    }

    public Map<String, Long> microsAt(long epoch) {
        return at(epoch).entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, each -> each.getValue().micros()));
    }

    public void keepOnly(LongPredicate epochs) {
        byEpoch.keySet().removeIf(epoch -> !epochs.test(epoch));
    }

    public void write(ByteWriter out) {
        out.writeAll(
                marks.entrySet(),
                table -> out.writeText(table.getKey())
                        .writeAll(
                                table.getValue().entrySet(),
                                mark -> mark.getValue().write(out.writeLong(mark.getKey()))));
        Watermark.write(
                floors, last.write(gathered.write(out.writeLong(timeMillis).writeLong(heard))));
        out.writeAll(byEpoch.entrySet(), epoch -> Watermark.write(epoch.getValue(), out.writeLong(epoch.getKey())));
    }

    public void read(ByteReader in) {
        for (int tables = in.readInt(); tables > 0; tables--) {
            SortedMap<Integer, Mark> ofTable = marks.computeIfAbsent(in.readText(), table -> new TreeMap<>());
            for (int remaining = in.readInt(); remaining > 0; remaining--) {
                ofTable.put(in.readInt(), new Mark(in));
            }
        }
        timeMillis = in.readLong();
        heard = in.readInt();
        gathered = Fronts.read(in);
        last = Fronts.read(in);
        floors.putAll(Watermark.readAll(in));
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            byEpoch.put(in.readLong(), Watermark.readAll(in));
        }
    }
}
