package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.time.Time;
import io.riffle.topology.input.Input;
import io.riffle.topology.read.Cut;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;

/**
 * Finds where statements end when no writer tells a pool of that: because it has died, the pool is new, or another producer has written
 * to a table's topic.
 */
final class StatementEnds {
    /** A writer that lives tells within this time. */
    private static final long WAIT_MILLIS = 200;

    private final TableLog log;
    private final Pools pools;
    private final Time time;

    /** The ends that no whole offset is known for, and those that were last looked into. */
    private Map<Input, Long> awaited = Map.of();

    private Map<Input, Long> settled = Map.of();
    private long sinceMillis;

    StatementEnds(TableLog log, Pools pools, Time time) {
        this.log = log;
        this.pools = pools;
        this.time = time;
    }

    /** Returns when to look again. */
    long advance() {
        SortedMap<Input, Long> whole = log.whole();
        Map<Input, Long> unknown = new HashMap<>();
        Map<Input, Long> known = new HashMap<>(whole);
        for (Cut cut : pools.latestCuts()) {
            cut.seen().ends().forEach((input, end) -> {
                long admitted = cut.seen().admitted().getOrDefault(input, -1L);
                if (input.isOwn() && end > admitted && end > whole.getOrDefault(input, -1L)) {
                    unknown.merge(input, end, Math::max);
                    known.merge(input, admitted, Math::max);
                }
            });
        }
        pools.admit(whole);
        if (unknown.isEmpty() || unknown.equals(settled)) {
            return Time.NEVER;
        }
        boolean isNew = unknown.keySet().stream().anyMatch(input -> requireNonNull(known.get(input)) < 0);
        if (awaited.entrySet().stream()
                .noneMatch(end -> unknown.containsKey(end.getKey())
                        && requireNonNull(known.get(end.getKey())) < end.getValue())) {
            awaited = unknown;
            sinceMillis = time.millis();
        }
        if (!isNew && time.millis() < sinceMillis + WAIT_MILLIS) {
            return sinceMillis + WAIT_MILLIS - time.millis();
        }
        sinceMillis = time.millis();
        if (!log.settle()) {
            return isNew ? WAIT_MILLIS / 10 : WAIT_MILLIS;
        }
        // What is still unknown is of a table that has lost its topic.
        settled = unknown;
        return Time.NEVER;
    }
}
