package io.riffle.topology.epoch;

import io.riffle.state.Hold;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/**
 * The epochs that a bucket keeps apart for sinks, durably. A sink commits an epoch only once every bucket has pinned it,
 * and a pin goes only when the sink is known to have committed a later one. So whatever its target holds after any crash
 * or outage is still there.
 */
record SinkHolds(SortedMap<String, Progress.Kept> bySink) {
    /** New epochs are pinned unasked while a sink has fewer pins, so that one that keeps up never waits for a pin. */
    private static final int PINS_AHEAD = 8;

    /** Takes what says whether an epoch can still be told from later ones. */
    void keep(Message.Keep keep, LongPredicate isApart) {
        Progress.Kept before = bySink.getOrDefault(keep.sink(), new Progress.Kept(0, new TreeSet<>()));
        long committed = Math.max(before.committed(), keep.committed());
        SortedSet<Long> pins = new TreeSet<>(before.pins().tailSet(committed));
        LongStream.of(committed, keep.wanted())
                .filter(epoch -> epoch > 0 && epoch >= committed && isApart.test(epoch))
                .forEach(pins::add);
        bySink.put(keep.sink(), new Progress.Kept(committed, pins));
    }

    void offer(long epoch) {
        bySink.values().stream()
                .filter(kept -> kept.pins().size() < PINS_AHEAD)
                .forEach(kept -> kept.pins().add(epoch));
    }

    Hold hold() {
        return Hold.of(
                bySink.values().stream().flatMap(kept -> kept.pins().stream()).toList());
    }

    /** The last epoch that all sinks are known to have, or 0. */
    long committed() {
        return bySink.values().stream()
                .mapToLong(Progress.Kept::committed)
                .min()
                .orElse(0);
    }

    Map<String, List<Long>> pins() {
        Map<String, List<Long>> pins = new TreeMap<>();
        bySink.forEach((sink, kept) -> pins.put(sink, List.copyOf(kept.pins())));
        return pins;
    }
}
