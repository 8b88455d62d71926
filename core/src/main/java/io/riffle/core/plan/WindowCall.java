package io.riffle.core.plan;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.expr.Expr;
import java.util.Objects;

/** A window function on columns of its operator's input. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "is")
public sealed interface WindowCall {
    Frame frame();

    /** A rank, which depends on all the rows before it. */
    record Ranking(Node.TopK.Rank rank) implements WindowCall {
        @Override
        public Frame frame() {
            return new Frame(new Frame.Edge(Frame.Unit.UNBOUNDED, 0), new Frame.Edge(Frame.Unit.ROWS, 0));
        }
    }

    record Summed(Aggregate aggregate, Frame frame) implements WindowCall {}

    /** The counts behind an aggregate as bytes, for a frame that is one part of another. */
    record Tallied(Aggregate aggregate, Frame frame) implements WindowCall {}

    record Extreme(Expr.Ref value, boolean greatest, Frame frame) implements WindowCall {}

    /** Whether the rows count in which a value is null. */
    enum Nulls {
        RESPECTED,
        IGNORED
    }

    /** The value in one row of the frame, which is counted from 1 or back from {@link #LAST}. */
    record Picked(Expr.Ref value, long number, Frame frame, Nulls nulls) implements WindowCall {
        public static final long LAST = -1;

        public Picked {
            nulls = Objects.requireNonNullElse(nulls, Nulls.RESPECTED);
        }

        public Picked(Expr.Ref value, long number, Frame frame) {
            this(value, number, frame, Nulls.RESPECTED);
        }
    }

    /** An array of the values in the rows in which a column is true, or null if there are none. */
    record Collected(Expr.Ref value, int filter, boolean backwards, Frame frame) implements WindowCall {}
}
