package io.riffle.core.plan;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/** The rows of its partition that a window function sees from one row. The end is never unbounded. */
public record Frame(Edge start, Edge end) {
    /** What an edge is measured in. */
    public enum Unit {
        UNBOUNDED,
        /** The amount is a number of rows after the current one, or before it if negative. */
        ROWS,
        /** The edge lies at the rows that tie with the current one. */
        PEERS,
        /** The amount is a number of groups of such rows after the current one's, or before it if negative. */
        GROUPS,
        /** The amount is a column, which holds the sort value at the edge. */
        VALUE
    }

    /**
     * One end of a frame.
     *
     * @param limit another edge that holds too: the frame starts at the later of the two, or ends at the earlier
     */
    public record Edge(
            Unit unit,
            long amount,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Edge limit) {
        public Edge(Unit unit, long amount) {
            this(unit, amount, null);
        }
    }

    /** Whether a row's frame is that of the row before it and then some, so that its value carries on from that one's. */
    public boolean carries() {
        return start.unit() == Unit.UNBOUNDED;
    }
}
