package io.riffle.topology.pool;

import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.read.ViewState;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The views of a pool, as the catalog had them at one moment. An id that it merely lacks may be of a view that this
 * instance has not heard of yet.
 *
 * @param wasDropped says of the id of a view or a sink whether what is kept for it may go
 */
public record Roster(Map<String, Member> members, Predicate<String> wasDropped) {
    public static final Roster EMPTY = new Roster(Map.of(), id -> false);

    public record Member(ViewSpec spec, ViewState state) {}
}
