package io.riffle.topology.pool;

import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.read.ViewState;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The views of a pool, as the catalog had them at one moment. An id that it merely lacks may be of a view that this
 * instance has not heard of yet.
 *
 * @param wasDropped says of the id of a view or a sink whether what is kept for it may go
 * @param released by the topic of their markers, the transactions that an operator has let through
 */
public record Roster(Map<String, Member> members, Predicate<String> wasDropped, Map<String, Set<String>> released) {
    public static final Roster EMPTY = new Roster(Map.of(), id -> false, Map.of());

    public record Member(ViewSpec spec, ViewState state) {}
}
