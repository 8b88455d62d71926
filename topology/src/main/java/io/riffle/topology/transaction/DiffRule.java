package io.riffle.topology.transaction;

import static java.util.Objects.requireNonNull;

import io.riffle.core.time.Time;
import io.riffle.serdes.Messages;
import io.riffle.serdes.transaction.Mark;
import io.riffle.topology.input.Input;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Admits the epochs that a {@code diff} sink has ended in all partitions. A topic that proves to have no such ends is not held. */
final class DiffRule implements Rule {
    /** For this long, the first epoch of a topic that has never had an end may still get one. */
    private static final long FIRST_END_MILLIS = 5000;

    private static final class Track {
        /** By epoch, the offset after its end. */
        final NavigableMap<Long, Long> ends = new TreeMap<>();

        /** The epoch of the rows that no end has followed. */
        @Nullable
        Long open;

        long lastEnded() {
            return ends.isEmpty() ? Long.MIN_VALUE : ends.lastKey();
        }
    }

    private final Map<Lane, Track> tracks = new LinkedHashMap<>();

    /** How many partitions the epochs from each on have. */
    private final NavigableMap<Long, Integer> widths = new TreeMap<>();

    private boolean lacksEnds;
    private boolean isPatient;

    @Override
    public void add(Lane lane) {
        tracks.put(lane, new Track());
    }

    @Override
    public void take(Lane lane, Messages messages, List<Mark> marks, long nowMillis) {
        Track track = requireNonNull(tracks.get(lane));
        for (int message = 0; message < marks.size(); message++) {
            if (marks.get(message) instanceof Mark.EpochEnd end) {
                track.ends.put(end.epoch(), messages.offset(message) + 1);
                track.open = null;
                widths.put(end.epoch(), end.partitions());
            } else if (marks.get(message) instanceof Mark.InEpoch row) {
                lacksEnds |= track.open != null && track.open != row.epoch();
                track.open = row.epoch();
            }
        }
    }

    @Override
    public Finding judge(Set<String> released, long nowMillis) {
        Optional<Long> open = tracks.values().stream()
                .map(track -> track.open)
                .filter(Objects::nonNull)
                .min(Long::compare);
        long quietAtMillis = FIRST_END_MILLIS
                + tracks.keySet().stream()
                        .mapToLong(lane -> lane.readAtMillis)
                        .max()
                        .orElse(0);
        boolean isEndless = widths.isEmpty() && (open.isEmpty() || lacksEnds || nowMillis >= quietAtMillis);
        OptionalLong whole = widths.descendingKeySet().stream()
                .mapToLong(Long::longValue)
                .filter(this::isWhole)
                .findFirst();
        long next = Optional.ofNullable(widths.higherKey(whole.orElse(Long.MIN_VALUE)))
                .or(() -> open)
                .orElse(Long.MAX_VALUE);
        SortedMap<Input, Long> offsets = new TreeMap<>();
        isPatient = widths.isEmpty() && !isEndless;
        if (isEndless || next == Long.MAX_VALUE || released.contains(Long.toString(next))) {
            tracks.keySet().forEach(lane -> offsets.put(lane.input, lane.position));
            whole.ifPresent(this::forgetBefore);
            return new Finding(Optional.of(offsets), Optional.empty(), Time.NEVER);
        }
        long epoch = whole.orElse(Long.MIN_VALUE);
        tracks.forEach((lane, track) -> offsets.put(lane.input, track.ends.getOrDefault(epoch, 0L)));
        forgetBefore(epoch);
        List<Integer> lacking = tracks.entrySet().stream()
                .filter(each -> each.getValue().lastEnded() < next)
                .map(each -> each.getKey().input.index())
                .toList();
        return new Finding(
                Optional.of(offsets)
                        .filter(any ->
                                whole.isPresent() || tracks.keySet().stream().allMatch(lane -> lane.start == 0)),
                Optional.of(new Awaited(Long.toString(next), "it has not ended in the partitions " + lacking)),
                isPatient ? quietAtMillis : Time.NEVER);
    }

    private boolean isWhole(long epoch) {
        return tracks.values().stream()
                        .filter(track -> track.ends.containsKey(epoch))
                        .count()
                >= requireNonNull(widths.get(epoch));
    }

    private void forgetBefore(long epoch) {
        widths.headMap(epoch).clear();
        tracks.values().forEach(track -> track.ends.headMap(epoch).clear());
    }

    @Override
    public long judged(Lane lane) {
        return isPatient ? 0 : lane.position;
    }

    @Override
    public boolean isFull(Lane lane) {
        return false;
    }

    @Override
    public boolean needsMoreHistory() {
        boolean hasEpochs = !widths.isEmpty() || tracks.values().stream().anyMatch(track -> track.open != null);
        return hasEpochs && !lacksEnds && widths.keySet().stream().noneMatch(this::isWhole);
    }
}
