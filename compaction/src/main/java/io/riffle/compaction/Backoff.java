package io.riffle.compaction;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The files to leave alone for now. It is kept by file, as a group is a different one with every append. */
final class Backoff {
    private static final int MAX_DOUBLINGS = 6;

    private final Duration first;
    private final InstantSource clock;
    private final Map<String, Hold> holds = new HashMap<>();

    private record Hold(int doublings, Instant until) {}

    Backoff(Duration first, InstantSource clock) {
        this.first = first;
        this.clock = clock;
    }

    synchronized void failed(List<String> locations) {
        Instant now = clock.instant();
        // A file that has not failed again so long after its hold ended is gone or mended.
        Instant forgotten = now.minus(first.multipliedBy(2L << MAX_DOUBLINGS));
        holds.values().removeIf(hold -> hold.until.isBefore(forgotten));
        for (String location : locations) {
            Hold last = holds.get(location);
            int doublings = last == null ? 0 : Math.min(last.doublings + 1, MAX_DOUBLINGS);
            holds.put(location, new Hold(doublings, now.plus(first.multipliedBy(1L << doublings))));
        }
    }

    synchronized boolean holds(String location) {
        Hold hold = holds.get(location);
        return hold != null && clock.instant().isBefore(hold.until);
    }
}
