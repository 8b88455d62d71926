package io.riffle.core.window;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.RowErrors;
import java.util.List;

/** Computes a call. A row's <em>state</em> is a few columns, which give its value and from which the next row's can go on. */
interface WindowFunction {
    /** The state of a frame with no rows. */
    List<Column> empty();

    /** The states of the rows that are to be computed. */
    List<Column> states(Batch rows, Spans spans, List<Column> seeds);

    default Column values(List<Column> states, RowErrors errors) {
        return states.get(0);
    }

    /** Whether two states, of one row each, lead to the same values. */
    default boolean agree(List<Column> left, List<Column> right) {
        return RowOrder.ASCENDING.compare(Batch.inserts(left, 1), 0, Batch.inserts(right, 1), 0) == 0;
    }
}
