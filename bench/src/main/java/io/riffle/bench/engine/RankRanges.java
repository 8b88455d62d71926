package io.riffle.bench.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Node.TopK.Rank;
import io.riffle.core.type.Type;
import io.riffle.topology.operator.BatchTopK;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Nanoseconds for each sorted row to keep the ranks up to 10: by ranges of rows, and by a rank column and a filter. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(RankRanges.ROWS)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class RankRanges {
    static final int ROWS = 32_768;
    private static final long LIMIT = 10;

    @Param
    public Rank rank = Rank.ROW_NUMBER;

    @Param({"32", "4096"})
    public int groupRows;

    private final Evaluator withinLimit =
            Evaluator.of(Expr.test("<=", new Expr.Ref(3, Type.BIGINT), Expr.Literal.of(LIMIT, Type.BIGINT)));
    private Batch sorted = Batch.EMPTY;

    @Setup
    public void makeRows() {
        Random random = new Random(6);
        List<Column> columns = Stream.<LongUnaryOperator>of(
                        row -> row / groupRows, row -> random.nextInt(groupRows), row -> row)
                .<Column>map(value ->
                        LongColumn.of(LongStream.range(0, ROWS).map(value).toArray()))
                .toList();
        sorted = RowOrder.ASCENDING.consolidate(Batch.inserts(columns, ROWS));
        Rig.check(Arrays.equals(BatchCodec.encode(ranges()), BatchCodec.encode(rankColumnAndFilter())), true);
    }

    @Benchmark
    public Batch ranges() {
        Node.TopK.Bounds bounds = new Node.TopK.Bounds(rank, 0, LIMIT);
        return BatchTopK.topOfSorted(
                new Node.TopK(
                        0,
                        1,
                        List.of(Direction.ASC_NULLS_LAST),
                        bounds,
                        List.of(),
                        Node.TopK.Form.MONOTONIC,
                        Node.TopK.Stage.BUCKET,
                        0),
                sorted);
    }

    @Benchmark
    public Batch rankColumnAndFilter() {
        boolean[] sameGroup = RowOrder.continuesKey(sorted, 1);
        boolean[] tied = rank == Rank.ROW_NUMBER ? new boolean[ROWS] : RowOrder.continuesKey(sorted, 2);
        long[] ranks = new long[ROWS];
        for (int row = 0, start = 0; row < ROWS; row++) {
            start = sameGroup[row] ? start : row;
            ranks[row] = row == start
                    ? 1
                    : tied[row] ? ranks[row - 1] : rank == Rank.DENSE_RANK ? ranks[row - 1] + 1 : row - start + 1;
        }
        List<Column> columns = new ArrayList<>(sorted.columns());
        columns.add(LongColumn.of(ranks));
        LongColumn keep = (LongColumn) withinLimit.evaluate(sorted.withColumns(columns), new RowErrors(ROWS));
        return sorted.filter(row -> keep.get(row) != 0);
    }
}
