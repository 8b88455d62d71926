package io.riffle.core.window;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Node;
import java.util.Collections;
import java.util.List;

/** A rank. The state of {@code rank} also has the row's number, which is the rank of the next row that does not tie. */
record RankFunction(Node.Window node, Node.TopK.Rank rank) implements WindowFunction {

    @Override
    public List<Column> empty() {
        return Collections.nCopies(rank == Node.TopK.Rank.RANK ? 2 : 1, LongColumn.of(0));
    }

    @Override
    public List<Column> states(Batch rows, Spans spans, List<Column> seeds) {
        long[] ranks = new long[spans.size()];
        long[] numbers = new long[spans.size()];
        for (int index = 0; index < ranks.length; index++) {
            int row = spans.rows()[index];
            int seed = spans.seeds()[index];
            int passed = row - spans.from()[index];
            long before = passed == 0 ? ((LongColumn) seeds.get(0)).get(seed) : ranks[index - 1];
            boolean ties =
                    rank != Node.TopK.Rank.ROW_NUMBER && before > 0 && Reach.arePeers(node, rows, row - 1, rows, row);
            numbers[index] = ((LongColumn) seeds.get(seeds.size() - 1)).get(seed) + passed + 1;
            ranks[index] = ties ? before : rank == Node.TopK.Rank.DENSE_RANK ? before + 1 : numbers[index];
        }
        return List.<Column>of(LongColumn.of(ranks), LongColumn.of(numbers)).subList(0, seeds.size());
    }
}
