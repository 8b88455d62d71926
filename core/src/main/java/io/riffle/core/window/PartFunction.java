package io.riffle.core.window;

import io.riffle.core.aggregate.StoredSums;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.RowErrors;
import java.util.List;

/** One part of a frame from which EXCLUDE has cut rows. It gives its counts as bytes, for {@link Forms#SUM_OF_PARTS}. */
record PartFunction(SumFunction sums) implements WindowFunction {
    @Override
    public List<Column> empty() {
        return sums.empty();
    }

    @Override
    public List<Column> states(Batch rows, Spans spans, List<Column> seeds) {
        return sums.states(rows, spans, seeds);
    }

    @Override
    public boolean agree(List<Column> left, List<Column> right) {
        return sums.agree(left, right);
    }

    @Override
    public Column values(List<Column> states, RowErrors errors) {
        return StoredSums.toBytes(states);
    }
}
