package io.riffle.bench.engine;

import io.riffle.core.aggregate.Accumulators;
import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.type.Type;
import io.riffle.state.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Nanoseconds for each input row to merge four runs of accumulators that hold the same keys. The comparison is the
 * plainest row form: fixed slots, a wrapping bigint sum and a rounded float sum, merged by one comparison a row.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(MergeAccumulators.RUNS * MergeAccumulators.GROUPS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(1)
public class MergeAccumulators {
    static final int RUNS = 4;
    static final int GROUPS = 8192;

    private record Row(long key, long count, long a, long b, long c, double d) {
        Row plus(Row other) {
            return new Row(key, count + other.count, a + other.a, b + other.b, c + other.c, d + other.d);
        }
    }

    private final List<Batch> runs = new ArrayList<>();
    private final List<List<byte[]>> chunks = new ArrayList<>();
    private final List<List<Row>> rowRuns = new ArrayList<>();

    @Setup
    public void makeRuns() {
        Accumulators accumulators = new Accumulators(List.of(
                Aggregate.COUNT_ROWS,
                new Aggregate(Aggregate.Function.SUM, 1, Type.INTEGER),
                new Aggregate(Aggregate.Function.SUM, 2, Type.BIGINT),
                new Aggregate(Aggregate.Function.SUM, 3, Type.INTEGER),
                new Aggregate(Aggregate.Function.SUM, 4, Type.DOUBLE)));
        Random random = new Random(5);
        for (int run = 0; run < RUNS; run++) {
            List<Row> rows = LongStream.range(0, GROUPS)
                    .mapToObj(key -> new Row(
                            key * 7, 1, random.nextInt(), random.nextLong(), random.nextInt(), random.nextGaussian()))
                    .toList();
            List<Column> columns = Stream.<ToLongFunction<Row>>of(
                            Row::key, Row::a, Row::b, Row::c, row -> Floats.encode(row.d()))
                    .<Column>map(value ->
                            LongColumn.of(rows.stream().mapToLong(value).toArray()))
                    .toList();
            rowRuns.add(rows);
            runs.add(accumulators.accumulate(Batch.inserts(columns, GROUPS), 1));
            chunks.add(encode(runs.get(run)));
        }
    }

    private static List<byte[]> encode(Batch run) {
        return run.split(Sizes.DEFAULT.chunkRows(), Sizes.DEFAULT.chunkBytes()).stream()
                .map(BatchCodec::encode)
                .toList();
    }

    @Benchmark
    public Batch columns() {
        return RowOrder.ASCENDING.merge(runs);
    }

    @Benchmark
    public List<byte[]> columnsFromAndToBytes() {
        return encode(RowOrder.ASCENDING.merge(
                chunks.stream().flatMap(List::stream).map(BatchCodec::decode).toList()));
    }

    @Benchmark
    public int inexactRows() {
        return merge(merge(rowRuns.get(0), rowRuns.get(1)), merge(rowRuns.get(2), rowRuns.get(3)))
                .size();
    }

    private static List<Row> merge(List<Row> left, List<Row> right) {
        List<Row> merged = new ArrayList<>(left.size());
        int i = 0;
        int j = 0;
        while (i < left.size() && j < right.size()) {
            int order = Long.compare(left.get(i).key(), right.get(j).key());
            merged.add(order == 0 ? left.get(i++).plus(right.get(j++)) : order < 0 ? left.get(i++) : right.get(j++));
        }
        merged.addAll(left.subList(i, left.size()));
        merged.addAll(right.subList(j, right.size()));
        return merged;
    }
}
