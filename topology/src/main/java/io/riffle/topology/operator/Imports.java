package io.riffle.topology.operator;

import io.riffle.core.plan.Node;
import io.riffle.state.Runs;
import org.jspecify.annotations.Nullable;

/** The arrangements that a bucket imports, as they are for the epoch that it is stepping. */
@FunctionalInterface
public interface Imports {
    Imports NONE = from -> new Change(null, null);

    /** What one definition held at one of its epochs. */
    record Version(String id, Node.View view, long epoch, Runs rows, Runs errors) {}

    /** What the epoch before saw of an import, and what this one sees. Null is nothing, as where it has no bucket in this slot. */
    record Change(@Nullable Version before, @Nullable Version now) {}

    /** Takes a place among the {@link Plan#imports}. */
    Change of(int from);
}
